#include <graft/plugin.hpp>

struct MyPlugin {
  static constexpr const char* name = "my-plugin";
  static constexpr const char* doc = "Merges a node by its id, and gives it the record's fields.";

  static graft::Options options() { return {graft::Option::text("label", "The nodes' label.").fallback("Item")}; }

  MyPlugin(const graft::Settings& settings, graft::Host) : label(graft::text(settings.text("label"))) {}

  void decode(graft::Call call, const graft::Record& record, graft::Output<graft::Change> output) const {
    const graft::Value& id = graft::get(record.value, "id");
    if (graft::is_null(id)) throw graft::bad_record("expected the field id");
    // Outputs outlive this function, so their arrays are in the call's arena.
    const auto keys = call.arena().array({graft::member("id", id)});
    graft::Change change = graft::node_change(GRAFT_MERGE, graft::by_keys({&label, 1}, keys));
    graft::set_properties(change, graft::members(record.value));
    output.add(change);
  }

  graft::Text label;
};

GRAFT_PLUGINS(graft::decoder<MyPlugin>())
