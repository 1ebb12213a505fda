#include "source_order.hpp"

#include <fmt/compile.h>

#include <charconv>

namespace graft::neo4j {
namespace {

constexpr std::string_view sequence_name = "graft.sequence";

std::string_view text_of(const Value& value) {
  return value.kind == GRAFT_STRING || value.kind == GRAFT_BYTES ? view(value) : "";
}

int64_t number_in(std::string_view digits) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return end == digits.data() + digits.size() ? number : 0;
}

// Some header converters leave a number as text.
int64_t number_of(const Value& usual, const Value& otherwise) {
  const Value& value = is_null(usual) ? otherwise : usual;
  return value.kind == GRAFT_INT ? value.as.integer : number_in(text_of(value));
}

}  // namespace

Member sequence_header(int64_t stream, int64_t sequence, Arena arena) {
  char* start = arena.allocate<char>(48).data();
  return member(sequence_name, make_string({start, fmt::format_to(start, FMT_COMPILE("{}:{}"), stream, sequence)}));
}

graft_order source_order(const Value& event, const Value& headers) {
  graft_order order{};
  if (const Value* meta = find(event, "meta")) {
    order.transaction = number_of(get(*meta, "txId"), get(*meta, "tx_id"));
    order.position = number_of(get(*meta, "txEventId"), get(*meta, "tx_event_id"));
  } else {
    order.transaction = number_of(get(event, "txId"), get(headers, cdc_transaction_header));
    order.position = number_of(get(event, "seq"), get(headers, cdc_position_header));
  }
  const std::string_view stamp = text_of(get(headers, sequence_name));
  if (const size_t colon = stamp.find(':'); colon != std::string_view::npos) {
    order.stream = static_cast<uint64_t>(number_in(stamp.substr(0, colon)));
    order.sequence = order.stream != 0 ? number_in(stamp.substr(colon + 1)) : 0;
  }
  return order;
}

}  // namespace graft::neo4j
