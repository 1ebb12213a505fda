#include <graft/plugin.hpp>

struct MyPlugin {
  static constexpr const char* name = "my-plugin";
  static constexpr const char* doc = "Integers as decimal digits.";

  graft::Value read(graft::Call, const graft_encoded& input) const {
    if (graft::is_absent(input.bytes)) return graft::null_value;
    const char* end = input.bytes.data + input.bytes.size;
    int64_t number = 0;
    const auto [stop, error] = std::from_chars(input.bytes.data, end, number);
    if (error != std::errc() || stop != end) throw graft::bad_record("expected decimal digits");
    return graft::make_int(number);
  }

  void write(graft::Call call, const graft::Value& value, graft_encoded& output) const {
    if (graft::is_null(value)) return;
    if (value.kind != GRAFT_INT) throw graft::bad_record("expected an integer");
    // Outputs outlive this function, so they are copied into the call's arena.
    output.bytes = graft::text(call.arena().copy(std::to_string(value.as.integer)));
  }
};

GRAFT_PLUGINS(graft::converter<MyPlugin>())
