// Writes batches to a store, a window of records at a time: reads what they touch, then sends requests of whole
// records.
#pragma once

#include "connectors/neptune/mapping/mapping.hpp"
#include "store.hpp"

namespace graft::neptune {

class Writer {
 public:
  // `store` must outlive the writer.
  Writer(Mapping mapping, Host host, Store& store) : mapping_(std::move(mapping)), host_(host), store_(store) {}

  // Chains that converge need no position, so a replica holds nothing but its source's elements.
  void open(uint32_t traits) { stores_positions_ = (traits & GRAFT_CONVERGES) == 0; }

  void load(Call call, std::span<Position> positions);
  void claim(Call call, std::span<const Position> seen, std::span<const Position> wanted);
  void write(Call call, const Batch& batch);

  // As for an empty graph.
  std::string explain(Call call, const Batch& batch);

 private:
  class Window;

  Mapping mapping_;
  Host host_;
  Store& store_;
  bool stores_positions_ = true;
  size_t lanes_ = SIZE_MAX;  // a failure leaves one, and each window that is written adds one
  ArenaStorage memory_;
};

}  // namespace graft::neptune
