#include "temporal.hpp"

#include <fmt/format.h>

#include <chrono>
#include <cstdlib>

namespace graft {
namespace {

// The calendar repeats every 400 years, which carries std::chrono's 16-bit years as far as Java's go.
constexpr int64_t years_per_era = 400;
constexpr int64_t days_per_era = 146'097;
constexpr int64_t max_year = 999'999'999;

// For sums on the way to a duration's parts, which may take all 64 bits.
__extension__ using Wide = __int128;

// Reads from the left. After a mismatch the numbers are meaningless, and `succeeded` is false.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool succeeded() const { return good_ && rest_.empty(); }

  int64_t date() {
    const bool is_signed = rest_.starts_with('+') || rest_.starts_with('-');
    const int64_t direction = sign();
    const int64_t year = direction * digits(4, is_signed ? 9 : 4);
    const int64_t month = field('-', 12);
    const auto days = make_date(year, month, field('-', 31));
    require(days.has_value());
    return days ? days->as.integer : 0;
  }

  graft_moment time() {
    const int64_t hour = digits(2, 2);
    require(hour < 24);
    graft_moment moment{hour * 3600 + field(':', 59) * 60};
    if (rest_.starts_with(':')) {
      moment.seconds += field(':', 59);
      moment.nanos = fraction();
    }
    return moment;
  }

  graft_moment date_time() {
    const int64_t days = date();
    require(take('T'));
    graft_moment moment = time();
    moment.seconds += days * seconds_per_day;
    return moment;
  }

  int32_t offset() {
    if (take('Z')) return 0;
    require(rest_.starts_with('+') || rest_.starts_with('-'));
    const int64_t direction = sign();
    int64_t seconds = digits(2, 2) * 3600;
    if (rest_.starts_with(':')) seconds += field(':', 59) * 60;
    if (rest_.starts_with(':')) seconds += field(':', 59);
    require(seconds <= int64_t{18} * 3600);
    return static_cast<int32_t>(direction * seconds);
  }

  Text zone() {
    if (rest_.size() < 3 || !rest_.ends_with(']') || !take('[')) return {};
    const std::string_view name = rest_.substr(0, rest_.size() - 1);
    rest_ = {};
    return text(name);
  }

  graft_duration duration() {
    graft_duration sum{};
    const int64_t overall = sign();
    require(take('P') && !rest_.empty());
    for (bool in_time = false; good_ && !rest_.empty();) {
      in_time = in_time || take('T');
      const int64_t direction = overall * sign();
      const Wide amount = direction * digits<Wide>(1, 19);
      const int64_t nanos = direction * fraction();
      const auto unit = [&](char letter, int64_t& total, int64_t factor) {
        if (!take(letter)) return false;
        require(!__builtin_add_overflow(total, amount * factor, &total));
        return nanos == 0 || letter == 'S';
      };
      require(in_time ? unit('H', sum.seconds, 3600) || unit('M', sum.seconds, 60) || unit('S', sum.seconds, 1)
                      : unit('Y', sum.months, 12) || unit('M', sum.months, 1) || unit('W', sum.days, 7) ||
                            unit('D', sum.days, 1));
      sum.nanos += nanos;
    }
    require(!__builtin_add_overflow(sum.seconds, floor_divide(sum.nanos, nanos_per_second), &sum.seconds));
    sum.nanos = floor_remainder(sum.nanos, nanos_per_second);
    return sum;
  }

 private:
  void require(bool condition) { good_ = good_ && condition; }

  bool take(char letter) {
    if (!rest_.starts_with(letter)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  int64_t sign() { return !take('+') && take('-') ? -1 : 1; }

  template <class Number = int64_t>
  Number digits(size_t fewest, size_t most) {
    Number number = 0;
    size_t count = 0;
    for (; count < most && count < rest_.size() && rest_[count] >= '0' && rest_[count] <= '9'; ++count) {
      number = number * 10 + (rest_[count] - '0');
    }
    require(count >= fewest);
    rest_.remove_prefix(count);
    return number;
  }

  int64_t field(char separator, int64_t largest) {
    require(take(separator));
    const int64_t number = digits(2, 2);
    require(number <= largest);
    return number;
  }

  int32_t fraction() {
    if (!take('.')) return 0;
    const size_t before = rest_.size();
    int64_t nanos = digits(1, 9);
    for (size_t count = before - rest_.size(); count < 9; ++count) nanos *= 10;
    return static_cast<int32_t>(nanos);
  }

  std::string_view rest_;
  bool good_ = true;
};

std::string date_text(int64_t days) {
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days % days_per_era))};
  const int64_t year = static_cast<int>(date.year()) + days / days_per_era * years_per_era;
  const char* sign = year < 0 ? "-" : year > 9999 ? "+" : "";
  return fmt::format("{}{:04}-{:02}-{:02}", sign, std::abs(year), static_cast<unsigned>(date.month()),
                     static_cast<unsigned>(date.day()));
}

std::string fraction_text(int64_t nanos) {
  if (nanos == 0) return "";
  std::string digits = fmt::format(".{:09}", nanos);
  while (digits.ends_with("000")) digits.resize(digits.size() - 3);
  return digits;
}

std::string time_text(int64_t seconds, int64_t nanos) {
  return fmt::format("{:02}:{:02}:{:02}{}", seconds / 3600, seconds / 60 % 60, seconds % 60, fraction_text(nanos));
}

std::string date_time_text(int64_t seconds, int64_t nanos) {
  return date_text(floor_divide(seconds, seconds_per_day)) + 'T' +
         time_text(floor_remainder(seconds, seconds_per_day), nanos);
}

std::string offset_text(int32_t seconds) {
  if (seconds == 0) return "Z";
  const std::string clock = time_text(std::abs(seconds), 0);
  return (seconds < 0 ? '-' : '+') + (seconds % 60 == 0 ? clock.substr(0, 5) : clock);
}

std::string duration_text(const graft_duration& duration) {
  Wide seconds = Wide{duration.seconds} + floor_divide(duration.nanos, nanos_per_second);
  int64_t nanos = floor_remainder(duration.nanos, nanos_per_second);
  const char* sign = "";
  if (seconds < 0 && nanos > 0) {
    nanos = nanos_per_second - nanos;
    if (++seconds == 0) sign = "-";
  }
  return fmt::format("P{}M{}DT{}{}{}S", duration.months, duration.days, sign, seconds, fraction_text(nanos));
}

Value scan(uint32_t kind, Scanner& scanner, Arena arena) {
  if (kind == GRAFT_DATE) return make_integral(kind, scanner.date());
  if (kind == GRAFT_DURATION) return make_duration(arena.make(scanner.duration()));
  graft_moment moment = kind == GRAFT_LOCAL_TIME || kind == GRAFT_TIME ? scanner.time() : scanner.date_time();
  if (kind == GRAFT_LOCAL_TIME) return make_integral(kind, moment.seconds * nanos_per_second + moment.nanos);
  if (kind != GRAFT_LOCAL_DATE_TIME) moment.offset_seconds = scanner.offset();
  if (kind == GRAFT_DATE_TIME) {
    moment.seconds -= moment.offset_seconds;
    moment.zone = scanner.zone();
  }
  return make_moment(kind, arena.make(moment));
}

}  // namespace

std::optional<Value> parse_temporal(uint32_t kind, std::string_view iso, Arena arena) {
  Scanner scanner(iso);
  const Value value = scan(kind, scanner, arena);
  return scanner.succeeded() ? std::optional(value) : std::nullopt;
}

std::string temporal_text(const Value& value) {
  if (value.kind == GRAFT_DATE) return date_text(value.as.integer);
  if (value.kind == GRAFT_DURATION) return duration_text(*value.as.duration);
  if (value.kind == GRAFT_LOCAL_TIME) {
    return time_text(value.as.integer / nanos_per_second, value.as.integer % nanos_per_second);
  }
  const graft_moment& moment = *value.as.moment;
  if (value.kind == GRAFT_TIME) return time_text(moment.seconds, moment.nanos) + offset_text(moment.offset_seconds);
  if (value.kind == GRAFT_LOCAL_DATE_TIME) return date_time_text(moment.seconds, moment.nanos);
  const std::string local =
      date_time_text(moment.seconds + moment.offset_seconds, moment.nanos) + offset_text(moment.offset_seconds);
  return moment.zone.size == 0 ? local : fmt::format("{}[{}]", local, view(moment.zone));
}

std::optional<Value> make_date(int64_t year, int64_t month, int64_t day) {
  if (year < -max_year || year > max_year || month < 1 || month > 12 || day < 1 || day > 31) return std::nullopt;
  const auto date =
      std::chrono::year(static_cast<int>(year % years_per_era)) / static_cast<int>(month) / static_cast<int>(day);
  if (!date.ok()) return std::nullopt;
  const int64_t days = std::chrono::sys_days(date).time_since_epoch().count();
  return make_integral(GRAFT_DATE, days + year / years_per_era * days_per_era);
}

Value moment_from_millis(uint32_t kind, int64_t millis, Arena arena) {
  const auto nanos = static_cast<int32_t>(floor_remainder(millis, 1000) * nanos_per_milli);
  return make_moment(kind, arena.make(graft_moment{floor_divide(millis, 1000), nanos}));
}

}  // namespace graft
