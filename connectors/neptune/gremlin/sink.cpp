#include "sink.hpp"

#include <fmt/format.h>

#include "connectors/neptune/writing/positions.hpp"
#include "reads.hpp"

namespace graft::gremlin {

neptune::ValueRule read_value_rule(const Settings& settings) {
  return {settings.text("lists") == "set", settings.text("temporals") == "date"};
}

Change as_create(const neptune::Element& element, Arena arena) {
  const bool is_vertex = element.from.empty();
  ArenaVector<Text> labels(arena);
  for (const std::string_view label :
       is_vertex ? neptune::split_labels(element.label) : graph::NameSet{element.label}) {
    if (!is_vertex || element.label != neptune::no_label) labels.push_back(text(label));
  }
  Change change = node_change(GRAFT_CREATE, by_id(GRAFT_BY_ELEMENT_ID, element.id, labels.span()));
  if (!is_vertex) {
    const auto end = [](std::string_view id) { return End{GRAFT_END_MATCH, by_id(GRAFT_BY_ELEMENT_ID, id)}; };
    change = relationship_change(GRAFT_CREATE, change.identity, arena.array({end(element.from), end(element.to)}));
  }
  set_properties(change, element.properties);
  return change;
}

Options Sink::options() {
  Options all = Server::options();
  std::ranges::copy(neptune::Mapping::options(), std::back_inserter(all));
  all.push_back(Option::text("lists", "How a vertex stores a list. JSON text keeps its order and duplicates.")
                    .choices("set,json")
                    .fallback("set"));
  all.push_back(Option::text("temporals", "How dates and date-times are stored. Text keeps zones and nanoseconds.")
                    .choices("date,text")
                    .fallback("date"));
  return all;
}

Sink::Sink(const Settings& settings, Host host)
    : server_(settings, host), writer_({settings, read_value_rule(settings)}, host, server_) {}

// Gremlin has no order to page by without sorting the graph for each page, so one reply is read as it is needed. The
// cursor is V or E and how many have been given, by which a broken stream is taken up again.
std::span<const Change> Sink::scan(Call call, Text& cursor) {
  const std::string_view from = cursor.size == 0 ? "V0" : view(cursor);
  int64_t given = 0;
  std::from_chars(from.data() + 1, from.data() + from.size(), given);
  if (std::exchange(streamed_to_, "") != from) {
    server_.open_stream(call, scan_traversal(from[0] == 'V' ? GRAFT_NODE : GRAFT_RELATIONSHIP, given));
  }
  const Part part = server_.next_part(call, call.arena());
  ArenaVector<Change> page(call.arena(), part.results.size());
  for (const Value& result : part.results) {
    const neptune::Element element = read_element(result, call.arena());
    if (element.label != neptune::position_label) page.push_back(as_create(element, call.arena()));
  }
  if (part.is_last) {
    cursor = from[0] == 'V' ? text("E0") : Text{};
  } else {
    streamed_to_ = fmt::format("{}{}", from[0], given + part.results.size());
    cursor = text(call.arena().copy(std::string_view(streamed_to_)));
  }
  return page.span();
}

}  // namespace graft::gremlin
