// Writes random samples through the Neo4j sink, for a test that reads the graph back with the official driver.
//
// write_samples <address> <user> <password>. For each seed on standard input it prints the sample's constraints, waits
// for a line, writes the sample, and prints what the sink said beside what the in-memory graph says. Both are JSON.
#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <iostream>
#include <random>
#include <ranges>

#include "connectors/graph/validity.hpp"
#include "plugins/support/json.hpp"
#include "samples.hpp"
#include "tests/unit/support/harness.hpp"

namespace graft::graph::test {
namespace {

using graft::test::Harness;

struct Tally {
  std::vector<int64_t> refused;
  int64_t unmatched = 0;
};

const graft_plugin* load_sink() {
  void* library = dlopen(SINK_LIBRARY, RTLD_NOW);
  if (library == nullptr) throw fatal(dlerror());
  const graft_library* entry = reinterpret_cast<decltype(&graft_plugin_entry)>(dlsym(library, "graft_plugin_entry"))();
  return *std::ranges::find(std::span(entry->plugins, entry->plugin_count), uint32_t{GRAFT_SINK}, &graft_plugin::kind);
}

// The server's ids are not those of the in-memory graph.
bool names_targets_id(const Item& item) {
  const auto is_by_id = [](const Identity& identity) { return is_targets_id(identity.by); };
  return is_by_id(item.changes->identity) || std::ranges::any_of(ends(*item.changes), is_by_id, &End::node) ||
         std::ranges::any_of(spared(*item.changes), is_by_id);
}

// Halves a refused batch, as the host does.
void write(Harness& sink, std::span<const Item> items, Tally& tally) {
  std::array<Span, 3> spans{{{text("t"), 0}, {text("t"), 1}, {text("t"), 2}}};
  const Batch batch{sizeof(Batch), 0, items.data(), items.size(), spans.data(), spans.size()};
  try {
    sink.call(&graft_sink::write, &batch);
  } catch (const Error& error) {
    if (error.status() != GRAFT_BAD_RECORD) throw;
    if (items.size() == 1) return tally.refused.push_back(items[0].offset);
    write(sink, items.first(items.size() / 2), tally);
    write(sink, items.subspan(items.size() / 2), tally);
  }
}

// Leaves out the changes that have a choice of matches.
std::vector<std::string> expect(Sample& sample, Tally& tally) {
  for (size_t index = 0;; sample.items.erase(sample.items.begin() + static_cast<ptrdiff_t>(index))) {
    MemoryGraph graph(sample.target);
    tally = {.unmatched = static_cast<int64_t>(graph.apply(sample.setup))};
    for (index = 0; index < sample.items.size(); ++index) {
      try {
        tally.unmatched += static_cast<int64_t>(graph.apply(changes(sample.items[index])));
      } catch (const Error&) {
        tally.refused.push_back(sample.items[index].offset);
      }
      if (graph.choices() != 0) break;
    }
    if (index == sample.items.size()) return graph.render();
  }
}

constexpr std::string_view merging_template = "MERGE (n:A {k: event.k}) SET n.p = event.p";

// An item that goes through the template, with the change that means the same.
Item templated(int64_t key, int64_t property, Arena arena) {
  const auto fields = arena.array({member("k", make_int(key)), member("p", make_int(property))});
  Change change = node_change(GRAFT_MERGE, by_keys(arena.array({text("A")}), fields.first(1)));
  set_properties(change, fields.last(1));
  return {arena.make(make_record("t", null_value, make_map(fields))), arena.make(change), 1};
}

std::string json(const std::string& content) { return to_json(make_string(content)); }

void run(uint32_t seed, const core::Config& connection) {
  std::mt19937 random(seed);
  Sample sample = random_sample([&](uint32_t below) { return static_cast<uint32_t>(random() % below); }, 24);
  std::erase_if(sample.items, names_targets_id);
  std::erase_if(sample.setup, [](const Change& change) { return names_targets_id({.changes = &change}); });
  for (uint32_t count = seed % 3 == 0 ? 3 : 0; count > 0; --count) {
    const auto place = static_cast<ptrdiff_t>(random() % (sample.items.size() + 1));
    sample.items.insert(sample.items.begin() + place, templated(count % 2, count, sample.memory->arena()));
  }
  for (int64_t offset = 0; Item& item : sample.items) item.offset = offset++;
  // The sink would make the first itself, and Neo4j 4.4 has none for relationships.
  sample.target.constraints.push_back({GRAFT_NODE, sample.target.source_label, {sample.target.source_property}});
  std::erase_if(sample.target.constraints, [](const Constraint& each) { return each.entity != GRAFT_NODE; });
  std::erase_if(sample.setup, [graph = std::make_shared<MemoryGraph>(sample.target)](const Change& change) {
    try {
      graph->apply(change);
      return false;
    } catch (const Error&) {
      return true;
    }
  });
  const auto pair = [](const Constraint& each) { return fmt::format("[{}, {}]", json(each.label), each.properties); };
  std::cout << fmt::format("[{}]", fmt::join(sample.target.constraints | std::views::transform(pair), ", "))
            << std::endl;
  std::string line;
  std::getline(std::cin, line);

  Tally expected;
  Tally got;
  const std::vector<std::string> graph = expect(sample, expected);
  Harness sink(load_sink(), connection);
  const Item setup{nullptr, sample.setup.data(), static_cast<uint32_t>(sample.setup.size()), 0, -1};
  write(sink, std::span(&setup, 1), got);
  const std::string description = describe(sample);
  for (Item& item : sample.items) item.change_count = item.record == nullptr ? 1 : 0;
  write(sink, sample.items, got);
  got.unmatched = sink.report().counters["unmatched_changes"];
  std::cout << fmt::format(R"({{"sample": {}, "graph": [{}], "expected": [{}, {}], "got": [{}, {}]}})",
                           json(description), fmt::join(graph | std::views::transform(json), ", "), expected.refused,
                           expected.unmatched, got.refused, got.unmatched)
            << std::endl;
}

}  // namespace
}  // namespace graft::graph::test

int main(int count, char** arguments) {
  if (count != 4) return 2;
  for (std::string seed; std::getline(std::cin, seed);) {
    graft::graph::test::run(std::stoul(seed), {{"endpoint", arguments[1]},
                                               {"username", arguments[2]},
                                               {"password", arguments[3]},
                                               {"template", std::string(graft::graph::test::merging_template)}});
  }
}
