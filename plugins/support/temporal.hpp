// Dates, times and durations as ISO 8601 text, with Java's habits: seconds left out, signed years, [Zone/Name].
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "graft/arena.hpp"

namespace graft {

inline constexpr int64_t seconds_per_day = 86'400;
inline constexpr int64_t nanos_per_second = 1'000'000'000;
inline constexpr int64_t nanos_per_milli = 1'000'000;

// Rounds down, also below zero.
constexpr int64_t floor_divide(int64_t number, int64_t by) { return number / by - (number % by < 0 ? 1 : 0); }
constexpr int64_t floor_remainder(int64_t number, int64_t by) { return number % by + (number % by < 0 ? by : 0); }

// `kind` is one of GRAFT_DATE to GRAFT_DURATION. A zone's name points into the text.
std::optional<Value> parse_temporal(uint32_t kind, std::string_view iso, Arena arena);

// Seconds are always written, and their fraction in groups of three digits.
std::string temporal_text(const Value& value);

// Nothing if there is no such day.
std::optional<Value> make_date(int64_t year, int64_t month, int64_t day);

// `kind` is GRAFT_LOCAL_DATE_TIME, or GRAFT_DATE_TIME for one in UTC.
Value moment_from_millis(uint32_t kind, int64_t millis, Arena arena);

}  // namespace graft
