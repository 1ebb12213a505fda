// Chooses each $lastCheck, and tells which rows are new. It does no I/O with the database.
//
// A round asks for all rows after the floor, which trails the largest stamp by the late window, and leaves out those
// that the round before gave. It is one run of the query, or several if that has a LIMIT.
#pragma once

#include <optional>
#include <vector>

#include "graft/arena.hpp"
#include "row_memory.hpp"

namespace graft::neo4j {

class Cursor {
 public:
  struct Rules {
    std::optional<int64_t> window;
    bool is_paged = false;
    size_t most_listed = 10'000;  // an offset names up to that many rows, and sums up more
  };
  // Of a row that has no value in the streaming property.
  static constexpr int64_t no_stamp = INT64_MIN;

  explicit Cursor(Rules rules) : rules_(rules) {}

  void start_at(int64_t last_check);
  // Throws a fatal error for what is no offset of this source.
  void restore(const Value& offset, Arena scratch);

  // Gives the run's $lastCheck. Times are milliseconds: of a steady clock, and since 1970.
  int64_t begin_run(int64_t now, int64_t wall_clock = INT64_MAX);
  // For a query whose rows have no stamps.
  void reach(int64_t stamp);
  bool is_new(RowMemory::Row row);
  // Whether the next run should wait for the poll interval. Throws a fatal error if a LIMIT hides rows.
  bool end_run(int64_t now);
  void abandon_run();

  // The members of the offset, once after each change. It is to be stored once all rows that were new
  // until now are in Kafka.
  std::optional<std::array<Member, 4>> take_offset(Arena arena);
  // Whether the last round had a stamp that is far ahead of the clock, and so did not move the cursor.
  bool has_met_future() const { return has_met_future_; }

 private:
  struct Position {
    int64_t cursor = 0;
    int64_t floor = 0;
    std::vector<uint64_t> listed;  // the prints of the rows that the next round will meet again,
    std::vector<uint64_t> summed;  // or their sums in buckets

    bool operator==(const Position&) const = default;
  };

  bool turn_page();
  void end_probe();
  int64_t next_floor(int64_t now) const;
  void end_round(int64_t now);
  void end_check();

  Rules rules_;
  Position position_;
  bool is_stored_ = false;
  // A restored position that has only sums takes a round that gives nothing, to learn which rows they stand for.
  bool is_checking_ = false;
  RowMemory rounds_;
  int64_t largest_ = 0;
  std::optional<int64_t> round_start_;
  int64_t wall_clock_ = INT64_MAX;
  bool has_met_future_ = false;

  RowMemory pages_;
  int64_t last_check_ = 0;
  int64_t page_largest_ = no_stamp;
  bool has_passed_ties_ = false;
  // A stamp whose rows may have filled a page. The next run only finds that out.
  std::optional<int64_t> probed_stamp_;
};

}  // namespace graft::neo4j
