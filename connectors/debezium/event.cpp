#include "event.hpp"

#include <fmt/format.h>

#include <charconv>

#include "graft/error.hpp"

namespace graft::debezium {
namespace {

// The numbers in a text, such as 0000002a:00000758:0005 or ["7","9"], counted from its end.
std::array<uint64_t, 3> last_numbers(std::string_view content, int base) {
  std::array<uint64_t, 3> numbers{};
  for (const char* next = content.begin(); next != content.end();) {
    uint64_t number = 0;
    const char* after = std::from_chars(next, content.end(), number, base).ptr;
    if (after != next) numbers = {number, numbers[0], numbers[1]};
    next = std::max(after, next + 1);
  }
  return numbers;
}

uint64_t number_in(const Value& map, std::string_view name) {
  const Value& found = get(map, name);
  return found.kind == GRAFT_INT ? found.as.integer : last_numbers(text_in(map, name), 10)[0];
}

// The transaction, and the change within it.
std::pair<uint64_t, uint64_t> log_position(const Value& source, const Value& envelope) {
  const std::string_view connector = text_in(source, "connector");
  if (connector == "postgresql") {
    // Changes are logged as they are made and sent as they commit. `sequence` starts with the commit before.
    return {last_numbers(text_in(source, "sequence"), 10)[1], number_in(source, "lsn")};
  }
  if (connector == "mysql" || connector == "mariadb") {
    return {number_in(source, "file") << 36U | number_in(source, "pos"), number_in(source, "row")};
  }
  if (connector == "sqlserver") {
    const auto commit = last_numbers(text_in(source, "commit_lsn"), 16);
    const auto change = last_numbers(text_in(source, "change_lsn"), 16);
    return {commit[2] << 32U | commit[1], change[2] << 48U >> 2U | change[1] << 14U | change[0]};
  }
  if (connector == "oracle") return {number_in(source, "commit_scn"), number_in(source, "scn")};
  return {number_in(envelope, "ts_ms"), number_in(envelope, "ts_ns")};
}

}  // namespace

std::string_view text_in(const Value& map, std::string_view name) {
  const Value& found = get(map, name);
  return found.kind == GRAFT_STRING ? view(found) : "";
}

const Value& without_json_envelope(const Value& part) {
  const Value* payload =
      part.size == 2 && find(get(part, "schema"), "type") != nullptr ? find(part, "payload") : nullptr;
  return payload != nullptr ? *payload : part;
}

Event::Event(const Value& value)
    : before(get(value, "before")), after(get(value, "after")), source(get(value, "source")), envelope_(value) {
  if (&without_json_envelope(value) != &value) {
    throw bad_record("the event's types are in a schema that was not read: set value.converter.schemas.enable=true");
  }
  const std::string_view op = text_in(value, "op");
  if (op.size() != 1 || !std::string_view("rcudtm").contains(op) || source.kind != GRAFT_MAP) {
    throw bad_record(fmt::format(
        "the value is {}, and no change event with `op` and `source`. It must not be flattened, nor be a heartbeat, a "
        "schema change or a transaction's mark",
        kind_name(value)));
  }
  operation = op[0];
  if (std::string_view("rcu").contains(op) && after.kind != GRAFT_MAP) {
    throw bad_record(fmt::format("the event's `after` is {}, and must be a row", kind_name(after)));
  }
}

// A changed primary key is a delete and a create at one place in the log, and the delete is first.
graft_order Event::order() const {
  const auto [transaction, change] = log_position(source, envelope_);
  if (transaction == 0 && change == 0) return {};
  return {static_cast<int64_t>(transaction),
          static_cast<int64_t>((change << 1U | (operation == 'd' ? 0U : 1U)) & INT64_MAX)};
}

}  // namespace graft::debezium
