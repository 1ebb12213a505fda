// Tells the rows that one run of a query gives from those of the run before, in bounded memory.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "graft/value.hpp"

namespace graft::neo4j {

// The same for equal values, in whatever order their maps are. Offsets store it, so it can never change.
uint64_t print_of(const Value& value, uint64_t seed);

class ScratchFile;

// Rows are counted: a run that gives three equal rows after one that gave two has a new one.
class RowMemory {
 public:
  struct Row {
    uint64_t print;
    int64_t stamp;
  };

  // Beyond that many rows it works in temporary files.
  explicit RowMemory(size_t most_in_memory = size_t{1} << 19U);
  ~RowMemory();

  // Notes a row of this run, and says whether it is known from the last.
  bool meet(Row row);
  void for_each_met(const std::function<void(Row)>& visit) const;

  // Ends a run. Of its rows, those that `keeps` are known in the next. Returns how many that is.
  size_t turn(const std::function<bool(Row)>& keeps);
  // Ends a run that was cut short, so that what it has not met stays known too.
  void turn_unfinished();

 private:
  struct Slot {
    uint64_t print;
    uint32_t unmet;
    uint32_t is_used;
  };

  void note(Row row);
  Slot slot(size_t index) const;
  void set_slot(size_t index, Slot slot);
  std::pair<size_t, Slot> find(uint64_t print) const;

  size_t most_in_memory_;
  // This run's rows: the older ones in the file.
  std::vector<Row> met_;
  std::unique_ptr<ScratchFile> met_file_;
  size_t met_in_file_ = 0;
  // The last run's, as a hash table that is wholly in one place or the other.
  std::vector<Slot> known_;
  std::unique_ptr<ScratchFile> known_file_;
  size_t slot_count_ = 0;
};

}  // namespace graft::neo4j
