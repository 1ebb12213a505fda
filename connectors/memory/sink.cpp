// The sink plugin `memory`: the graph that defines what changes mean.
#include "sink.hpp"

#include <fmt/format.h>

#include "connectors/graph/memory_graph.hpp"
#include "connectors/graph/steps.hpp"
#include "graft/plugin.hpp"

namespace graft::memory {
namespace {

class Sink {
 public:
  static constexpr const char* name = "memory";
  static constexpr const char* doc =
      "Applies graph changes to a graph in memory, which is gone when the task ends. Previews and tests use it.";
  static constexpr uint32_t flags = GRAFT_TAKES_CHANGES;

  static Options options() {
    return {Option::text("source.id.label", "The label of nodes that are known by their id in a source.")
                .fallback("SourceEvent"),
            Option::text("source.id.property", "The property that holds that id.").fallback("sourceId"),
            Option::integer("max.bytes", "The task fails once it has written about this much, overwrites included.")
                .fallback("1073741824")
                .minimum("1")};
  }

  Sink(const Settings& settings, Host host)
      : host_(host),
        graph_({std::string(settings.text("source.id.label")), std::string(settings.text("source.id.property"))}),
        most_bytes_(settings.integer("max.bytes")) {}

  void write(Call call, const Batch& batch) {
    graph_.watch([this, call](size_t stored_bytes) {
      if (call.is_cancelled()) throw cancelled();
      bytes_ += stored_bytes;
      if (bytes_ > most_bytes_) throw fatal(fmt::format("the graph in memory has outgrown {} bytes", most_bytes_));
    });
    std::vector<Change> record;
    const auto all = items(batch);
    for (size_t index = 0; index < all.size(); ++index) {
      const Item& item = all[index];
      std::ranges::copy(changes(item), std::back_inserter(record));
      if (index + 1 < all.size() && graph::of_one_record(item, all[index + 1])) continue;
      if (const size_t unmatched = graph_.apply(record))
        host_.count("unmatched_changes", static_cast<int64_t>(unmatched));
      batch.spans[item.span].reached = item.offset + 1;
      record.clear();
    }
  }

  static std::string explain(Call /*call*/, const Batch& batch) {
    size_t count = 0;
    for (const Item& item : items(batch)) count += item.change_count;
    return count == 0 ? "" : fmt::format("Nothing is sent. Changes applied in memory: {}\n", count);
  }

  static void probe(Call /*call*/) {}

  std::span<const Change> scan(Call call, Text& cursor) const {
    cursor = {};
    return graph_.as_creates(call.arena());
  }

 private:
  Host host_;
  graph::MemoryGraph graph_;
  size_t most_bytes_;
  size_t bytes_ = 0;
};

}  // namespace

const graft_plugin* memory_sink() { return sink<Sink>(); }

}  // namespace graft::memory
