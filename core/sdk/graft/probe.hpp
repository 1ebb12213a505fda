// Turns a plugin's own class, with one more method, into its probe.
#pragma once

#include "abi_probe.h"
#include "plugin.hpp"

namespace graft {
namespace detail {

template <class T, class Body>
const graft_plugin* probe(uint32_t kind, Body body) {
  auto table = empty_table<graft_probe>();
  bind<T>(table.probe, body);
  return describe<T>(kind, table);
}

}  // namespace detail

// void probe(Call);
template <class T>
const graft_plugin* converter_probe() {
  return detail::probe<T>(GRAFT_CONVERTER_PROBE, [](T& self, Call call, graft_lookups*) { self.probe(call); });
}

// void probe(Call);
template <class T>
const graft_plugin* source_probe() {
  return detail::probe<T>(GRAFT_SOURCE_PROBE, [](T& self, Call call, graft_lookups*) { self.probe(call); });
}

// std::span<const Identity> lookups(Call);
template <class T>
const graft_plugin* decoder_probe() {
  return detail::probe<T>(GRAFT_DECODER_PROBE, [](T& self, Call call, graft_lookups* lookups) {
    const std::span<const Identity> named = self.lookups(call);
    *lookups = {named.data(), named.size()};
  });
}

// void probe_lookups(Call, std::span<const Identity>);
template <class T>
const graft_plugin* sink_probe() {
  return detail::probe<T>(GRAFT_SINK_PROBE, [](T& self, Call call, graft_lookups* lookups) {
    self.probe_lookups(call, {lookups->items, lookups->count});
  });
}

}  // namespace graft
