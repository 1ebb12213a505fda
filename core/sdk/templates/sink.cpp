#include <fstream>
#include <graft/plugin.hpp>
#include <iomanip>
#include <sstream>

struct MyPlugin {
  static constexpr const char* name = "my-plugin";
  static constexpr const char* doc = "Appends fields of each record to a CSV file.";
  static constexpr uint32_t flags = GRAFT_TAKES_RECORDS;

  static graft::Options options() {
    return {graft::Option::text("path", "The file.").required(),
            graft::Option::list("fields", "The fields that become its columns.").required()};
  }

  MyPlugin(const graft::Settings& settings, graft::Host)
      : path(settings.text("path")), fields(settings.list("fields")) {}

  void write(graft::Call, const graft::Batch& batch) const {
    std::ostringstream rows;  // a bad record must leave nothing written
    for (const graft::Item& item : graft::items(batch)) {
      for (const auto& field : fields) {
        const graft::Value& value = graft::get(item.record->value, field);
        if (value.kind == GRAFT_STRING) {
          rows << std::quoted(graft::view(value), '"', '"');
        } else if (value.kind == GRAFT_INT) {
          rows << value.as.integer;
        } else if (!graft::is_null(value)) {
          throw graft::bad_record(std::string(field) + " is " + std::string(graft::kind_name(value)));
        }
        rows << (&field == &fields.back() ? '\n' : ',');
      }
    }
    std::ofstream file(path, std::ios::app);
    if (!(file << rows.view() << std::flush)) throw graft::retry("cannot write to " + path);
  }

  std::string path;
  std::vector<std::string_view> fields;
};

GRAFT_PLUGINS(graft::sink<MyPlugin>())
