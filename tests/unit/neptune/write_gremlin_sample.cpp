// Writes seeded random changes through the Gremlin sink, for a test that reads the graph back with the official client.
//
// write_gremlin_sample <endpoint> <seed>. Prints, as JSON, what the in-memory graph says beside what the sink said.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <random>

#include "connectors/graph/memory_graph.hpp"
#include "connectors/neptune/gremlin/sink.hpp"
#include "graft/plugin.hpp"
#include "tests/unit/support/harness.hpp"

namespace graft::test {
namespace {

// All that the id rule can express, over so few names and values that changes keep meeting.
class Sampler {
 public:
  Sampler(uint32_t seed, Arena arena) : random_(seed), arena_(arena) {}

  Change change() {
    const bool is_node = below(5) < 2;
    const auto operation = static_cast<uint8_t>(is_node || below(3) > 0 ? 1 + below(3) : 0);
    Change made = is_node ? node_change(operation, node()) : relationship(operation);
    if (operation == GRAFT_DELETE) {
      if (is_node && below(2) == 0) made.flags = GRAFT_DETACH;
      return made;
    }
    const Value value = below(4) == 0 ? null_value : make_int(below(1000));
    set_properties(made, arena_.array({member(below(2) == 0 ? "p" : "q", value)}));
    if (below(4) == 0) made.flags = GRAFT_REPLACE_PROPERTIES;
    if (is_node && below(3) == 0) {
      const auto label = arena_.array({text(below(2) == 0 ? "X" : "Y")});
      below(2) == 0 ? set_added_labels(made, label) : set_removed_labels(made, label);
    }
    return made;
  }

  uint32_t below(uint32_t limit) { return random_() % limit; }

 private:
  Identity node() {
    const auto label = arena_.array({text(below(2) == 0 ? "A" : "B")});
    return by_keys(label, arena_.array({member("k", make_int(below(3)))}));
  }

  Change relationship(uint8_t operation) {
    const auto type = arena_.array({text(below(2) == 0 ? "R" : "S")});
    const auto keys = arena_.array({member("k", make_int(below(2)))}).first(below(2));
    const auto ends = arena_.allocate<End>(2);
    for (End& end : ends) end = {operation <= GRAFT_MERGE ? below(2) : 0, node()};
    if (operation > GRAFT_MERGE && below(3) == 0) ends[below(2)] = {GRAFT_END_ANY, {}};
    Change made = relationship_change(operation, by_keys(type, keys), ends);
    if (operation == GRAFT_DELETE && below(2) == 0) set_spared(made, arena_.array({node()}));
    return made;
  }

  std::mt19937 random_;
  Arena arena_;
};

// As the host does, without each record that is rejected.
std::vector<int64_t> write(Harness& sink, std::vector<Item> items) {
  std::vector<int64_t> refused;
  while (!items.empty()) {
    Span span{.topic = text("t"), .next = items.back().offset + 1};
    const Batch batch{sizeof(Batch), 0, items.data(), items.size(), &span, 1};
    sink.call(&graft_sink::write, &batch);
    if (sink.rejections().empty()) break;
    refused.push_back(items[sink.rejections()[0].index].offset);
    std::erase_if(items, [&](const Item& item) { return item.offset < span.reached || item.offset == refused.back(); });
  }
  return refused;
}

// The graph that a scan's creates make.
std::vector<std::string> scanned(Harness& sink) {
  graph::MemoryGraph copy;
  std::map<std::string_view, Identity> nodes;
  Text cursor{};
  do {
    graft_changes page{};
    sink.call(&graft_sink::scan, &cursor, &page);
    for (Change change : std::span(page.items, page.count)) {
      if (change.entity == GRAFT_NODE)
        nodes[view(change.identity.id)] = by_keys(labels(change.identity).first(1),
                                                  sink.arena().array({member("k", *find(properties(change), "k"))}));
      const auto found = sink.arena().copy(ends(change));
      for (End& end : found) end.node = nodes.at(view(end.node.id));
      change.ends = found.data();
      change.identity = by_keys(labels(change.identity), {});
      copy.apply(change);
    }
  } while (!is_absent(cursor));
  return copy.render();
}

void run(const std::string& endpoint, uint32_t seed) {
  Harness sink(graft::sink<gremlin::Sink>(), {{"endpoint", endpoint}});
  Sampler sampler(seed, sink.arena());
  graph::MemoryGraph expected;
  std::vector<Item> items;
  std::vector<int64_t> refused;
  size_t unmatched = 0;
  for (int64_t offset = 0; offset < 150; ++offset) {
    items.push_back({nullptr, sink.arena().make(sampler.change()), 1, 0, offset});
    try {
      unmatched += expected.apply(changes(items.back()));
    } catch (const Error&) {
      refused.push_back(offset);
    }
  }
  sink.call(&graft_sink::open, 0U);
  const std::vector<int64_t> rejected = write(sink, items);
  fmt::println(R"({{"graph": {}, "scanned": {}, "expected": [{}, {}], "got": [{}, {}]}})", expected.render(),
               scanned(sink), refused, unmatched, rejected, sink.report().counters["unmatched_changes"]);
}

}  // namespace
}  // namespace graft::test

int main(int count, char** arguments) {
  if (count != 3) return 2;
  graft::test::run(arguments[1], std::stoul(arguments[2]));
}
