#include "cursor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "graft/error.hpp"
#include "plugins/support/base64.hpp"

namespace graft::neo4j {
namespace {

using Row = RowMemory::Row;
using Words = std::vector<uint64_t>;

constexpr size_t bucket_count = 4096;

int64_t minus(int64_t stamp, int64_t amount) { return stamp < INT64_MIN + amount ? INT64_MIN : stamp - amount; }

// By its size as a time since 1970; 0 for what is too small to be one. Seconds pass for milliseconds, which is safe.
int64_t units_per_milli(int64_t stamp) {
  if (stamp >= 100'000'000'000'000'000) return 1'000'000;
  if (stamp >= 100'000'000'000'000) return 1000;
  return stamp >= 1'000'000'000 ? 1 : 0;
}

// The year 9999 in milliseconds is as large as 1978 in microseconds, so the finer units count only from 2001.
bool is_future(int64_t stamp, int64_t wall_clock) {
  const int64_t rate = units_per_milli(stamp);
  return rate > 0 && (stamp / rate > wall_clock || (rate > 1 && stamp / rate < 1'000'000'000'000));
}

std::string encoded(const Words& words) {
  std::string out;
  append_base64(out, {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint64_t)});
  return out;
}

Error unreadable_offset() { return fatal("the stored offset is not one of a query source"); }

Words decoded(std::string_view base64, Arena scratch) {
  const auto bytes = decode_base64(base64, scratch);
  if (!bytes || bytes->size() % sizeof(uint64_t) != 0) throw unreadable_offset();
  Words words(bytes->size() / sizeof(uint64_t));
  std::ranges::copy(*bytes, reinterpret_cast<char*>(words.data()));
  return words;
}

std::string text_in(const Value& offset, std::string_view name) {
  const Value& found = get(offset, name);
  return std::string(found.kind == GRAFT_STRING ? view(found) : "");
}

}  // namespace

void Cursor::start_at(int64_t last_check) {
  position_ = {last_check, last_check};
  largest_ = last_check;
}

void Cursor::restore(const Value& offset, Arena scratch) {
  const Value& value = get(offset, "value");
  const Value& behind = get(offset, "behind");
  if (value.kind != GRAFT_INT || (behind.kind != GRAFT_INT && !is_null(behind)) || behind.as.integer < 0) {
    throw unreadable_offset();
  }
  largest_ = value.as.integer;
  position_ = {largest_, minus(largest_, behind.as.integer), decoded(text_in(offset, "seen"), scratch),
               decoded(text_in(offset, "sums"), scratch)};
  for (const uint64_t print : position_.listed) rounds_.meet({print, no_stamp});
  rounds_.turn_unfinished();
  is_checking_ = !position_.summed.empty();
  if (is_checking_ && position_.summed.size() != bucket_count) throw unreadable_offset();
  is_stored_ = true;
}

std::optional<std::array<Member, 4>> Cursor::take_offset(Arena arena) {
  if (std::exchange(is_stored_, true)) return std::nullopt;
  const uint64_t behind = static_cast<uint64_t>(position_.cursor) - static_cast<uint64_t>(position_.floor);
  return std::array{member("value", make_int(position_.cursor)),
                    member("behind", make_int(static_cast<int64_t>(std::min<uint64_t>(behind, INT64_MAX)))),
                    member("seen", make_string(arena.copy(encoded(position_.listed)))),
                    member("sums", make_string(arena.copy(encoded(position_.summed))))};
}

int64_t Cursor::begin_run(int64_t now, int64_t wall_clock) {
  wall_clock_ = wall_clock;
  if (!round_start_) {
    has_met_future_ = false;
    probed_stamp_.reset();
    round_start_ = now;
    last_check_ = position_.floor;
    has_passed_ties_ = false;
    pages_.turn([](Row /*row*/) { return false; });
  }
  page_largest_ = no_stamp;
  return probed_stamp_ ? *probed_stamp_ - 1 : last_check_;
}

void Cursor::reach(int64_t stamp) {
  if (!is_checking_) largest_ = std::max(largest_, stamp);
}

bool Cursor::is_new(Row row) {
  if (rules_.is_paged) {
    page_largest_ = std::max(page_largest_, row.stamp);
    if (probed_stamp_ || pages_.meet(row)) return false;
  }
  if (is_checking_) {
    if (row.stamp <= position_.cursor) rounds_.meet(row);
    return false;
  }
  // One row dated in the future would carry the cursor past all that are still to be written.
  if (!rules_.window && is_future(row.stamp, wall_clock_)) {
    // Rows that are written during the run are a little ahead too.
    constexpr int64_t hour = 3'600'000;
    has_met_future_ = has_met_future_ || is_future(row.stamp, std::min(wall_clock_, INT64_MAX - hour) + hour);
  } else {
    reach(row.stamp);
  }
  if (rounds_.meet(row)) return false;
  if (position_.summed.empty() && position_.listed.size() < rules_.most_listed) {
    position_.listed.push_back(row.print);
    is_stored_ = false;
  }
  return true;
}

// The next page starts before the last stamp, whose rows the LIMIT may have parted. Only if that brings nothing
// further does it start after it.
bool Cursor::turn_page() {
  if (page_largest_ <= last_check_) return false;
  if (has_passed_ties_) probed_stamp_ = last_check_;
  has_passed_ties_ = page_largest_ - 1 == last_check_;
  last_check_ = has_passed_ties_ ? page_largest_ : page_largest_ - 1;
  pages_.turn([&](Row row) { return row.stamp >= last_check_ || row.stamp == no_stamp; });
  return true;
}

// There are rows after the stamp. If a run from before it does not reach them, its own rows fill the page.
void Cursor::end_probe() {
  const int64_t stamp = std::exchange(probed_stamp_, std::nullopt).value();
  if (page_largest_ != stamp) return;
  throw fatal(fmt::format(
      "the rows whose streaming property is {} fill the query's LIMIT, so more of them cannot be reached. Remove the "
      "LIMIT, since results are streamed, and start the edited query from {}",
      stamp, stamp - 1));
}

bool Cursor::end_run(int64_t now) {
  if (probed_stamp_) {
    end_probe();
    return false;
  }
  if (rules_.is_paged && turn_page()) return false;
  const bool was_check = std::exchange(is_checking_, false);
  was_check ? end_check() : end_round(now);
  round_start_.reset();
  return !was_check;
}

void Cursor::abandon_run() {
  round_start_.reset();
  if (is_checking_) {
    rounds_.turn([](Row /*row*/) { return false; });
  } else {
    rounds_.turn_unfinished();
  }
}

// A scan can miss a row that commits while it runs and yet see a later one. So the window is counted from where the
// stamps stood when the round began: that is known of a clock, and of a counter only from the round before.
int64_t Cursor::next_floor(int64_t now) const {
  const int64_t rate = units_per_milli(largest_);
  const int64_t at_start = rate == 0 ? position_.cursor : minus(largest_, (now - *round_start_) * rate);
  const int64_t window = rules_.window.value_or(10'000 * std::max<int64_t>(rate, 1));
  return std::max(position_.floor, minus(minus(std::max(at_start, position_.cursor), window), 1));
}

void Cursor::end_round(int64_t now) {
  Position next{largest_, next_floor(now)};
  // A row that came although it is below $lastCheck is chosen by something else, and may well come again.
  const auto comes_again = [&](Row row) { return row.stamp >= next.floor || row.stamp <= position_.floor; };
  Words prints;
  Words sums(bucket_count);
  rounds_.for_each_met([&](Row row) {
    if (!comes_again(row)) return;
    if (prints.size() <= rules_.most_listed) prints.push_back(row.print);
    if (row.stamp > next.floor || row.stamp == no_stamp) sums[row.print % bucket_count] += row.print;
  });
  rounds_.turn(comes_again);
  if (prints.size() > rules_.most_listed) {
    next.summed = std::move(sums);
  } else {
    std::ranges::sort(prints);
    next.listed = std::move(prints);
  }
  is_stored_ = is_stored_ && next == position_;
  position_ = std::move(next);
}

// A bucket whose sum has changed may hold a new row, so all of its rows count as new.
void Cursor::end_check() {
  Words differences = position_.summed;
  rounds_.for_each_met([&](Row row) {
    if (row.stamp > position_.floor || row.stamp == no_stamp) differences[row.print % bucket_count] -= row.print;
  });
  rounds_.turn([&](Row row) { return differences[row.print % bucket_count] == 0; });
}

}  // namespace graft::neo4j
