// Appends a line for each record to a file.
#include <sys/file.h>
#include <unistd.h>

#include "file.hpp"
#include "graft/plugin.hpp"
#include "place.hpp"
#include "plugins/support/java_text.hpp"
#include "plugins/support/json.hpp"

namespace graft::file {
namespace {

constexpr Option format_option =
    Option::text("format", "A line is the value in Java's text form, the value as JSON, or the whole record as JSON.")
        .choices("text,json,json-record")
        .fallback("text");

void append_record(std::string& out, const Record& record) {
  const std::array parts{member("topic", make_string(view(record.topic))),
                         member("partition", make_int(record.partition)),
                         member("offset", make_int(record.offset)),
                         member("timestamp", record.timestamp < 0 ? null_value : make_int(record.timestamp)),
                         member("key", record.key),
                         member("value", record.value),
                         member("headers", make_map(members(record.headers)))};
  append_json(out, make_map(parts));
}

void append_durably(const OpenFile& file, std::string_view content) {
  while (!content.empty()) {
    content.remove_prefix(file.checked(::write(file.descriptor(), content.data(), content.size()), "write"));
  }
  file.checked(::fdatasync(file.descriptor()), "write");
}

class FileSink {
 public:
  static constexpr const char* name = "file";
  static constexpr const char* doc = "Appends a line for each record to a file.";
  static constexpr uint32_t flags = GRAFT_TAKES_RECORDS;
  static Options options() { return {Place::file_option, format_option, Place::root_option}; }

  FileSink(const Settings& settings, Host /*host*/) : place_(settings), format_(settings.text("format")) {}

  void open(Call /*call*/, uint32_t /*traits*/) const { place_.open_to_append(); }

  // The file is opened for each batch, so that it can be moved away at any time.
  void write(Call call, const Batch& batch) {
    render(batch);
    if (lines_.empty()) return;
    const OpenFile file = place_.open_to_append();
    while (::flock(file.descriptor(), LOCK_EX | LOCK_NB) != 0) {
      if (errno != EWOULDBLOCK) file.checked(-1, "lock");
      if (call.is_cancelled()) throw cancelled();
      ::usleep(1000);
    }
    const int64_t size = file.status().st_size;
    // What a crash has cut short must not run into the next line.
    if (size > 0 && file.read(size - 1, 1, call.arena()) != "\n") lines_.insert(0, 1, '\n');
    try {
      append_durably(file, lines_);
    } catch (const Error&) {
      file.checked(::ftruncate(file.descriptor(), size), "take back a failed write to");
      throw;
    }
  }

  std::string explain(Call /*call*/, const Batch& batch) {
    render(batch);
    return lines_;
  }

 private:
  void render(const Batch& batch) {
    lines_.clear();
    for (const Item& item : items(batch)) {
      if (format_ == "text") {
        append_java_text(lines_, item.record->value);
      } else if (format_ == "json") {
        append_json(lines_, item.record->value);
      } else {
        append_record(lines_, *item.record);
      }
      lines_ += '\n';
    }
  }

  Place place_;
  std::string_view format_;
  std::string lines_;
};

struct SinkPreset {
  static constexpr const char* name = "org.apache.kafka.connect.file.FileStreamSinkConnector";
  static constexpr const char* doc = "The file sink, under the keys of Kafka Connect's.";
  static Options options() { return {Place::file_option, format_option}; }

  static void translate(const Settings& own, const Settings& /*common*/, Translation& native) {
    translate_to("sink", own, native);
  }
};

}  // namespace

const graft_plugin* file_sink() { return sink<FileSink>(); }
const graft_plugin* sink_preset() { return preset<SinkPreset>(); }

}  // namespace graft::file
