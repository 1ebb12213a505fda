// What the previews of sinks and of sources share.
#pragma once

#include "core/pipeline/kafka_ports.hpp"
#include "core/pipeline/pass.hpp"
#include "core/preview/preview.hpp"

namespace graft::core::preview {

struct Session {
  // A bundled plugin, with its defaults and those of `settings` that it declares.
  PluginConfig bundled(uint32_t kind, const std::string& name, const Config& settings) const;
  PluginConfig plain_json() const;

  // Puts plain JSON in the place of a converter that would ask a server, unless it is allowed to.
  void spare_servers(ChainPlan& chain, bool is_reading);

  // For a chain that reads it.
  Message message_of(const SampleRecord& sample, const ChainPlan& chain, Arena arena) const;

  void add_bad(size_t sample, std::string_view topic, const Failure& failure);
  void note(std::string sentence);
  void check_time() const;

  const Registry& registry;
  std::span<const SampleRecord> samples;
  const Limits& limits;
  Monitor monitor;
  Outcome outcome;
  // Those that stand in for another, and so take a sample's text as a string rather than as their input.
  std::set<const PluginConfig*> stand_ins;
};

void preview_sink(Session& session, ConnectorPlan& plan);
void preview_source(Session& session, SourcePlan& plan);

}  // namespace graft::core::preview
