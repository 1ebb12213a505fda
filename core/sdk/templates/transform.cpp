#include <graft/plugin.hpp>

struct MyPlugin {
  static constexpr const char* name = "my-plugin";
  static constexpr const char* doc = "Gives a record for each item of a list.";

  static graft::Options options() { return {graft::Option::text("field", "The list.").fallback("items")}; }

  MyPlugin(const graft::Settings& settings, graft::Host) : field(settings.text("field")) {}

  void apply(graft::Call, const graft::Record& record, graft::Output<graft::Record> output) const {
    if (graft::is_null(record.value)) return output.add(record);
    const graft::Value& list = graft::get(record.value, field);
    if (list.kind != GRAFT_LIST) throw graft::bad_record("expected a list in " + std::string(field));
    for (const graft::Value& item : graft::items(list)) {
      graft::Record part = record;
      part.value = item;
      output.add(part);
    }
  }

  std::string_view field;
};

GRAFT_PLUGINS(graft::transform<MyPlugin>())
