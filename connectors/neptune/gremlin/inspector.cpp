#include "inspector.hpp"

#include "connectors/graph/name_sets.hpp"
#include "sink.hpp"

namespace graft::gremlin {

Inspector::Inspector(const Settings& settings, Host /*host*/) : mapping_(settings, read_value_rule(settings)) {
  if (mapping_.ids.continues_bulk_load) {
    throw fatal("cannot verify a graph that continues a bulk load: the loaded edges do not have their source ids");
  }
}

Change Inspector::predict(Call call, const Change& change) const {
  neptune::Losses ignored{};
  const neptune::MappedChange& mapped = mapping_.map({&change, 1}, call.arena(), ignored)[0];
  const auto& [first, second] = mapped.nodes;
  if (change.entity == GRAFT_RELATIONSHIP) {
    return as_create({mapped.edge_id, mapped.type(), first.id, second.id, mapped.properties}, call.arena());
  }
  const std::string label = neptune::joined_labels(graph::name_set(added_labels(change)));
  return as_create({first.id, call.arena().copy(std::string_view(label)), {}, {}, mapped.properties}, call.arena());
}

}  // namespace graft::gremlin
