// Writes batches to a store, a window of records at a time: reads what they touch, then sends requests of whole
// records.
#pragma once

#include "namings.hpp"
#include "witnesses.hpp"

namespace graft::neptune {

class Writer {
 public:
  // With those of the mapping.
  static Options options();

  // `store` must outlive the writer.
  Writer(const Settings& settings, Mapping mapping, Host host, Store& store);

  const Mapping& mapping() const { return mapping_; }

  // Chains that converge need no position, so a replica holds nothing but its source's elements.
  void open(uint32_t traits) { stores_positions_ = always_stores_positions_ || (traits & GRAFT_CONVERGES) == 0; }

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
  bool always_stores_positions_;
  bool stores_positions_ = true;
  Witnesses witnesses_;  // only without positions
  KnownNamings namings_;
  size_t lanes_ = SIZE_MAX;  // a failure leaves one, and each window that is written adds one
  ArenaStorage memory_;
};

}  // namespace graft::neptune
