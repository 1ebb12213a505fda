// Follows a text file, and gives a record for each line.
#include <fmt/format.h>

#include <chrono>
#include <thread>

#include "file.hpp"
#include "graft/plugin.hpp"
#include "place.hpp"
#include "plugins/support/schemas.hpp"
#include "plugins/support/utf8.hpp"
#include "rotation.hpp"

namespace graft::file {
namespace {

constexpr int64_t longest_line = int64_t{8} << 20U;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

Options connector_options() {
  return {Place::file_option, Option::text("topic", "The topic to write to.").required(),
          Option::integer("batch.size", "The most lines in one poll.").fallback("2000").minimum("1")};
}

struct Line {
  std::string_view content;
  size_t size_with_end;
};

// A line ends at LF, CRLF or CR. A CR that is the last byte so far may yet become a CRLF.
std::optional<Line> first_line(std::string_view unread, bool is_final) {
  const auto* const found = std::ranges::find_if(unread, [](char byte) { return byte == '\n' || byte == '\r'; });
  const std::string_view content(unread.begin(), found);
  const std::string_view rest(found, unread.end());
  if (unread.empty() || (!is_final && (rest.empty() || rest == "\r"))) return std::nullopt;
  return Line{content, content.size() + (rest.starts_with("\r\n") ? 2 : std::min<size_t>(rest.size(), 1))};
}

// What one read gave on both sides of the position.
struct Window {
  int64_t start;
  std::string_view bytes;
  bool reaches_end;

  std::string_view before(int64_t position) const { return bytes.substr(0, position - start); }
  std::string_view from(int64_t position) const { return bytes.substr(before(position).size()); }
};

class FileSource {
 public:
  static constexpr const char* name = "file";
  static constexpr const char* doc = "Follows a text file, and gives a record for each line.";
  static constexpr uint32_t flags = GRAFT_SINGLE_TASK;

  static Options options() {
    Options all = connector_options();
    all.push_back(Place::root_option);
    return all;
  }

  FileSource(const Settings& settings, Host host)
      : host_(host), place_(settings), topic_(settings.text("topic")), most_lines_(settings.integer("batch.size")) {
    if (topic_.contains(',')) settings.complain("topic", "must be a single topic.");
  }

  void open(Call /*call*/, std::span<const graft_source_offset> stored) {
    for (const auto& [partition, offset] : stored) {
      const Value& filename = get(partition, "filename");
      if (filename.kind != GRAFT_STRING || view(filename) != place_.name()) continue;
      const Value& position = get(offset, "position");
      if (position.kind != GRAFT_INT || position.as.integer < 0) {
        throw fatal(fmt::format("the stored position in {} is not a count of bytes", place_.name()));
      }
      position_ = position.as.integer;
      if (const Value& mark = get(offset, "mark"); mark.kind == GRAFT_INT && position_ > 0) mark_ = mark.as.integer;
    }
  }

  void poll(Call call, Poll& poll) {
    const Arena arena = call.arena();
    if (!file_) file_ = place_.open_to_read();
    if (!file_) file_ = rotated_file(arena);
    if (!file_) throw retry(fmt::format("{} does not exist yet", place_.name()));
    // Looked for first, so that all that the old file was given until then is read.
    std::optional<OpenFile> successor = find_successor();
    const Window window = read_window(arena);
    if (std::ssize(window.before(position_)) < position_ - window.start ||
        (mark_ && *mark_ != mark_of(window.before(position_)))) {
      return recover(arena);
    }
    // An editor saves by replacing the file, and what it keeps is not new.
    if (successor && !window.bytes.empty() &&
        successor->read(window.start, std::ssize(window.bytes), arena) == window.bytes) {
      file_ = std::move(successor);
      return;
    }
    add_lines(call, window, successor && window.reaches_end, poll);
    is_caught_up_ = window.reaches_end && window.from(position_).empty();
    if (poll.records.size() > 0) {
      mark_ = mark_of(window.before(position_));
      poll.offsets.push_back(
          {make_map(arena.array({member("filename", make_string(place_.name()))})),
           make_map(arena.array({member("position", make_int(position_)), member("mark", make_int(*mark_))}))});
      note_unended_line(false);
    } else if (successor) {
      require_no_file_between(place_, *file_);
      file_ = std::move(successor);
      start_again("replaced");
    } else {
      note_unended_line(!window.from(position_).empty());
      std::this_thread::sleep_for(std::chrono::milliseconds(std::min(poll.wait_ms, 100)));
    }
  }

 private:
  std::optional<OpenFile> rotated_file(Arena arena) const {
    return mark_ ? find_rotated(place_, position_, *mark_, arena) : std::nullopt;
  }

  // The file no longer holds what was read of it.
  void recover(Arena arena) {
    if (std::optional<OpenFile> rotated = rotated_file(arena)) {
      file_ = std::move(rotated);
    } else if (is_caught_up_) {
      start_again("truncated or rewritten");
    } else {
      throw fatal(fmt::format(
          "{0} was replaced or truncated, and the old file may have had unread lines after byte {1}. Put that file "
          "beside it, unpacked and with a name such as {0}.1, and restart the task. Or stop the connector and use "
          "`graft offsets reset` to go on with the new file alone",
          place_.name(), position_));
    }
  }

  // While a new file is empty, its writer may still be at the old one.
  std::optional<OpenFile> find_successor() const {
    std::optional<OpenFile> named = place_.open_to_read();
    if (!named) return std::nullopt;
    if (named->status().st_size == 0 || is_same_file(*named, *file_)) return std::nullopt;
    return named;
  }

  // Holds a whole line after the position, or else reaches the end of the file.
  Window read_window(Arena arena) const {
    const int64_t start = std::max<int64_t>(position_ - context_bytes, 0);
    for (const int64_t ahead : {std::min<int64_t>(most_lines_, 4096) * 256, longest_line / 8, longest_line + 2}) {
      const int64_t wanted = position_ - start + ahead;
      const std::string_view bytes = file_->read(start, wanted, arena);
      const Window window{start, bytes, std::ssize(bytes) < wanted};
      if (window.reaches_end || first_line(window.from(position_), false)) return window;
    }
    throw fatal(fmt::format("the line at byte {} of {} is longer than 8 MiB", position_, place_.name()));
  }

  void add_lines(Call call, const Window& window, bool is_final, Poll& poll) {
    if (window.start == 0 && (window.bytes.starts_with("\xFF\xFE") || window.bytes.starts_with("\xFE\xFF"))) {
      throw fatal(fmt::format("{} starts as UTF-16 does, and only UTF-8 is read", place_.name()));
    }
    while (std::cmp_less(poll.records.size(), most_lines_)) {
      auto line = first_line(window.from(position_), is_final);
      if (!line) return;
      if (position_ == 0 && line->content.starts_with(byte_order_mark)) {
        line->content.remove_prefix(byte_order_mark.size());
      }
      Value value = with_schema(make_string(line->content), &required_schema<GRAFT_SCHEMA_STRING>);
      if (!is_utf8(line->content)) {
        // It may fail the task, so the lines before it go first.
        if (poll.records.size() > 0) return;
        call.reject(0, bad_record(fmt::format("the line at byte {} of {} is not UTF-8", position_, place_.name())));
        value = null_value;
      }
      poll.records.push_back(make_record(topic_, null_value, value));
      position_ += static_cast<int64_t>(line->size_with_end);
    }
  }

  void start_again(std::string_view cause) {
    host_.log(GRAFT_LOG_WARNING, fmt::format("{} was {}, and is read from its start", place_.name(), cause));
    host_.count("files_started_again");
    position_ = 0;
    mark_.reset();
  }

  // Only once it has been so for a second, since a busy writer is often in the middle of a line.
  void note_unended_line(bool is_there) {
    const auto now = std::chrono::steady_clock::now();
    if (!is_there) whole_at_ = now;
    const bool is_due = now - whole_at_ > std::chrono::seconds(1);
    if (std::exchange(shows_notice_, is_due) == is_due) return;
    host_.notice("unended-line",
                 is_due ? fmt::format("The last line of {} waits for its line end", place_.name()) : "");
  }

  Host host_;
  Place place_;
  std::string_view topic_;
  int64_t most_lines_;
  std::optional<OpenFile> file_;
  int64_t position_ = 0;
  // Absent at the start, and for a position that an operator has set.
  std::optional<int64_t> mark_;
  std::chrono::steady_clock::time_point whole_at_ = std::chrono::steady_clock::now();
  bool is_caught_up_ = false;  // at the last poll
  bool shows_notice_ = false;
};

struct SourcePreset {
  static constexpr const char* name = "org.apache.kafka.connect.file.FileStreamSourceConnector";
  static constexpr const char* doc = "The file source, under the keys of Kafka Connect's.";
  static constexpr uint32_t flags = GRAFT_FOR_SOURCE;
  static Options options() { return connector_options(); }

  static void translate(const Settings& own, const Settings& /*common*/, Translation& native) {
    translate_to("source", own, native);
  }
};

}  // namespace

const graft_plugin* file_source() { return source<FileSource>(); }
const graft_plugin* source_preset() { return preset<SourcePreset>(); }

}  // namespace graft::file
