#include <graft/plugin.hpp>

struct MyPlugin {
  static constexpr const char* name = "my-plugin";
  static constexpr const char* doc = "Holds for records whose value has a field.";

  static graft::Options options() { return {graft::Option::text("field", "The field.").required()}; }

  MyPlugin(const graft::Settings& settings, graft::Host) : field(settings.text("field")) {}

  bool test(const graft::Record& record) const { return graft::find(record.value, field) != nullptr; }

  std::string_view field;
};

GRAFT_PLUGINS(graft::predicate<MyPlugin>())
