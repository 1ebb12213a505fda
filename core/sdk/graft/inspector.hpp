// Turns ordinary classes into inspectors, as plugin.hpp does for the other kinds.
#pragma once

#include "abi_inspector.h"
#include "plugin.hpp"

namespace graft {

// std::span<const Record> describe(Call, Text& cursor);
template <class T>
const graft_plugin* source_inspector() {
  auto table = detail::empty_table<graft_source_inspector>();
  detail::bind<T>(table.describe, [](T& self, Call call, Text* cursor, graft_records* page) {
    const std::span<const Record> found = self.describe(call, *cursor);
    *page = {found.data(), found.size()};
  });
  return detail::describe<T>(GRAFT_SOURCE_INSPECTOR, table);
}

// Change predict(Call, const Change&);
template <class T>
const graft_plugin* sink_inspector() {
  auto table = detail::empty_table<graft_sink_inspector>();
  detail::bind<T>(table.predict, [](T& self, Call call, const Change* changes, size_t count, Change* stored) {
    call.for_each_input(count, [&](size_t index) { stored[index] = self.predict(call, changes[index]); });
  });
  return detail::describe<T>(GRAFT_SINK_INSPECTOR, table);
}

}  // namespace graft
