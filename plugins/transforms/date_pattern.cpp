#include "date_pattern.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <array>
#include <charconv>
#include <ctime>
#include <optional>
#include <span>
#include <stdexcept>

#include "graft/error.hpp"
#include "plugins/support/temporal.hpp"

namespace graft::transforms {
namespace {

using Element = DatePattern::Element;
using Names = std::span<const std::string_view>;

constexpr std::array<std::string_view, 12> months{"January",   "February", "March",    "April",
                                                  "May",       "June",     "July",     "August",
                                                  "September", "October",  "November", "December"};
constexpr std::array<std::string_view, 7> weekdays{"Sunday",   "Monday", "Tuesday", "Wednesday",
                                                   "Thursday", "Friday", "Saturday"};
constexpr std::array<std::string_view, 2> eras{"BC", "AD"};
constexpr std::array<std::string_view, 2> halves{"AM", "PM"};
constexpr std::array<std::string_view, 2> utc_names{"UTC", "Coordinated Universal Time"};

// Days since 1970. January is 0, and a month may lie outside its year.
int64_t first_of_month(int64_t year, int64_t month) {
  // From March, so that the leap day comes last.
  year += floor_divide(month - 2, 12);
  const int64_t skipped = floor_divide(year, 100) - floor_divide(year, 400);
  constexpr int64_t days_before_1970 = 719'468;
  return year * 365 + floor_divide(year, 4) - skipped + (floor_remainder(month - 2, 12) * 153 + 2) / 5 -
         days_before_1970;
}

struct Day {
  explicit Day(int64_t days) : weekday(floor_remainder(days + 4, 7)) {
    year = 1971 + floor_divide(days * 400, 146'097);
    while (first_of_month(year, 0) > days) --year;
    of_year = days - first_of_month(year, 0);
    month = of_year / 31;
    if (first_of_month(year, month + 1) <= days) ++month;
    of_month = days - first_of_month(year, month);
  }

  // All but the year count from 0, and a week starts on Sunday.
  int64_t weekday, year, month, of_year, of_month;
};

bool is_numeric(const Element& element) {
  if (element.letter == 'M' || element.letter == 'L') return element.count < 3;
  return std::string_view("yYwWDdFuHkKhmsS").contains(element.letter);
}

int64_t number_for(char letter, const Day& day, int64_t millis) {
  const int64_t time = floor_remainder(millis, millis_per_day);
  const int64_t hour = time / 3'600'000;
  // A week belongs to the year of its last day.
  const auto saturday = [&] { return Day(floor_divide(millis, millis_per_day) + 6 - day.weekday); };
  // clang-format off
  switch (letter) {
    case 'y': return day.year > 0 ? day.year : 1 - day.year;
    case 'Y': return saturday().year;
    case 'w': return saturday().of_year / 7 + 1;
    case 'W': return (day.of_month + 6 - day.weekday) / 7 + 1;
    case 'D': return day.of_year + 1;
    case 'd': return day.of_month + 1;
    case 'F': return day.of_month / 7 + 1;
    case 'u': return (day.weekday + 6) % 7 + 1;
    case 'H': return hour;
    case 'k': return (hour + 23) % 24 + 1;
    case 'K': return hour % 12;
    case 'h': return (hour + 11) % 12 + 1;
    case 'm': return time / 60'000 % 60;
    case 's': return time / 1000 % 60;
    case 'S': return time % 1000;
    default: return day.month + 1;
  }
  // clang-format on
}

std::string_view text_for(const Element& element, const Day& day, int64_t millis) {
  const size_t length = element.count >= 4 ? std::string_view::npos : 3;
  // clang-format off
  switch (element.letter) {
    case 'G': return eras.at(day.year > 0 ? 1 : 0);
    case 'M': case 'L': return months.at(day.month).substr(0, length);
    case 'E': return weekdays.at(day.weekday).substr(0, length);
    case 'a': return halves.at(floor_remainder(millis, millis_per_day) / (millis_per_day / 2));
    case 'z': return utc_names.at(element.count >= 4 ? 1 : 0);
    case 'Z': return "+0000";
    case 'X': return "Z";
    default: return element.literal;
  }
  // clang-format on
}

// Two digits name a year from 80 years ago on.
int64_t in_near_century(int64_t year) {
  const int64_t first = Day(std::time(nullptr) / seconds_per_day).year - 80;
  return first + floor_remainder(year - first, 100);
}

class Reader {
 public:
  explicit Reader(std::string_view text) : rest_(text) {}

  bool read(const Element& element, bool is_before_number) {
    if (element.letter == 0) return take(element.literal);
    if (element.is_fraction) return read_fraction(is_before_number ? element.count : rest_.size());
    if (is_numeric(element)) return read_number(element, is_before_number);
    int64_t ignored = 0;
    // clang-format off
    switch (element.letter) {
      case 'G': return take_name(eras, era_);
      case 'M': case 'L': return take_name(months, month_) || take_name(months, month_, 3);
      case 'E': return take_name(weekdays, ignored) || take_name(weekdays, ignored, 3);
      case 'a': return take_name(halves, half_.emplace());
      case 'X': return skip_blanks(), take("Z") || read_offset(element.count > 1, element.count == 3);
      default: return skip_blanks(), read_zone();
    }
    // clang-format on
  }

  bool is_at_end() { return skip_blanks(), rest_.empty(); }

  int64_t result() const {
    if (is_twelve_ && !half_)
      throw bad_record("the format has h without a, so 12 may be noon or midnight. H counts 24 hours");
    const int64_t year = era_ == 0 ? 1 - year_ : year_;
    const int64_t month = is_day_of_year_ ? 0 : month_;
    const int64_t days = first_of_month(year, month) + day_ - 1;
    const int64_t hour = hour_ + (is_hour_of_half_ ? half_.value_or(0) * 12 : 0);
    int64_t millis = 0;
    if (__builtin_mul_overflow(days, millis_per_day, &millis) ||
        __builtin_add_overflow(millis, ((hour * 60 + minute_ - offset_) * 60 + second_) * 1000 + milli_, &millis)) {
      throw bad_record("the time is beyond 64 bits of milliseconds");
    }
    const Day day(days);
    const auto is_below = [](int64_t number, int64_t limit) { return number >= 0 && number < limit; };
    const bool is_date = day.year == year && (is_day_of_year_ || day.month == month);
    const bool is_time = is_below(hour_, is_hour_of_half_ && half_ ? 12 : 24) && is_below(minute_, 60) &&
                         is_below(second_, 60) && is_below(milli_, 1000);
    if (!is_date || !is_time) throw bad_record("the string names a day or a time that does not exist");
    return millis;
  }

 private:
  bool take(std::string_view expected) {
    if (!rest_.starts_with(expected)) return false;
    rest_.remove_prefix(expected.size());
    return true;
  }

  void skip_blanks() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size())); }

  bool take_name(Names names, int64_t& found, size_t length = std::string_view::npos) {
    for (size_t index = 0; index < names.size(); ++index) {
      const std::string_view name = names[index].substr(0, length);
      if (name.size() > rest_.size() || strncasecmp(name.data(), rest_.data(), name.size()) != 0) continue;
      rest_.remove_prefix(name.size());
      found = static_cast<int64_t>(index);
      return true;
    }
    return false;
  }

  // A field is as wide as its digits, unless another number follows at once.
  bool read_number(const Element& element, bool is_before_number) {
    if (is_before_number && rest_.size() < element.count) return false;
    const char* limit = is_before_number ? rest_.begin() + element.count : rest_.end();
    skip_blanks();
    if (rest_.begin() > limit) return false;
    int32_t number = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), limit, number);
    if (error != std::errc()) return false;
    const bool has_two_digits = end - rest_.begin() == 2 && number >= 0;
    rest_ = {end, rest_.end()};
    const char letter = element.letter;
    if (letter == 'h' || letter == 'H') is_twelve_ = letter == 'h' && number == 12;
    // clang-format off
    switch (letter) {
      case 'y': year_ = element.count <= 2 && has_two_digits ? in_near_century(number) : number; break;
      case 'M': case 'L': month_ = int64_t{number} - 1; break;
      case 'd': case 'D': day_ = number; is_day_of_year_ = letter == 'D'; break;
      case 'H': case 'k': hour_ = letter == 'k' && number == 24 ? 0 : number; is_hour_of_half_ = false; break;
      case 'K': case 'h': hour_ = letter == 'h' && number == 12 ? 0 : number; is_hour_of_half_ = true; break;
      case 'm': minute_ = number; break;
      case 's': second_ = number; break;
      case 'S': milli_ = number; break;
      default: break;
    }
    // clang-format on
    return true;
  }

  // What is finer than a millisecond is dropped, as it is from a Unix time.
  bool read_fraction(size_t most) {
    const std::string_view digits = rest_.substr(0, std::min(most, rest_.find_first_not_of("0123456789")));
    milli_ = 0;
    for (size_t place = 0; place < 3; ++place) milli_ = milli_ * 10 + (place < digits.size() ? digits[place] - '0' : 0);
    return !digits.empty() && take(digits);
  }

  bool take_digits(size_t count, unsigned limit, unsigned& number) {
    const std::string_view digits = rest_.substr(0, count);
    const bool is_whole = std::from_chars(digits.begin(), digits.end(), number).ptr == digits.end();
    return is_whole && digits.size() == count && number < limit && take(digits);
  }

  bool read_offset(bool has_minutes, bool has_colon, size_t hour_digits = 2) {
    const int64_t sign = take("+") ? 1 : take("-") ? -1 : 0;
    unsigned hours = 0;
    unsigned minutes = 0;
    if (sign == 0 || !take_digits(hour_digits, 24, hours)) return false;
    if (has_minutes && ((has_colon && !take(":")) || !take_digits(2, 60, minutes))) return false;
    offset_ = sign * (hours * 60 + minutes);
    return true;
  }

  bool read_zone() {
    int64_t ignored = 0;
    if (take_name(utc_names, ignored)) return true;
    if (!take("GMT")) return read_offset(true, false);
    return rest_.find_first_of("+-") != 0 || read_offset(true, true, rest_.find(':') == 2 ? 1 : 2);
  }

  std::string_view rest_;
  int64_t era_ = 1, year_ = 1970, month_ = 0, day_ = 1;
  std::optional<int64_t> half_;
  int64_t hour_ = 0, minute_ = 0, second_ = 0, milli_ = 0;
  int64_t offset_ = 0;  // in minutes
  bool is_day_of_year_ = false;
  bool is_hour_of_half_ = true;
  bool is_twelve_ = false;
};

}  // namespace

DatePattern::DatePattern(std::string_view pattern) : pattern_(pattern) {
  bool is_quoted = false;
  for (size_t at = 0; at < pattern.size();) {
    const char letter = pattern[at];
    const bool is_doubled_quote = pattern.substr(at).starts_with("''");
    if (letter == '\'' && !is_doubled_quote) {
      is_quoted = !is_quoted;
      ++at;
    } else if (is_quoted || std::isalpha(static_cast<unsigned char>(letter)) == 0) {
      if (elements_.empty() || elements_.back().letter != 0) elements_.emplace_back();
      elements_.back().literal += letter;
      at += is_doubled_quote ? 2 : 1;
    } else {
      const size_t count = std::min(pattern.find_first_not_of(letter, at), pattern.size()) - at;
      if (!std::string_view("GyYMLwWDdFEuaHkKhmsSzZX").contains(letter) || (letter == 'X' && count > 3)) {
        throw std::invalid_argument(fmt::format(
            "{} means nothing in a SimpleDateFormat pattern. Text goes in single quotes.", pattern.substr(at, count)));
      }
      const bool follows_point =
          !elements_.empty() && (elements_.back().literal == "." || elements_.back().literal == ",");
      elements_.push_back({letter, count, "", letter == 'S' && follows_point});
      at += count;
    }
  }
  if (is_quoted) throw std::invalid_argument("a single quote is not closed.");
  const auto has = [&](std::string_view letters) {
    return std::ranges::any_of(elements_, [&](const Element& element) { return letters.contains(element.letter); });
  };
  is_by_week_ = has("YwWF") || (has("Eu") && !has("dD"));
}

std::string DatePattern::format(int64_t millis) const {
  const Day day(floor_divide(millis, millis_per_day));
  std::string out;
  for (const Element& element : elements_) {
    if (!is_numeric(element)) {
      out += text_for(element, day, millis);
      continue;
    }
    const int64_t number = number_for(element.letter, day, millis);
    if (element.is_fraction) {
      out += fmt::format("{:0<{}}", fmt::format("{:03}", number), element.count);
      continue;
    }
    const bool is_short_year = element.count == 2 && (element.letter == 'y' || element.letter == 'Y');
    const fmt::format_int digits(std::abs(is_short_year ? number % 100 : number));
    if (number < 0) out += '-';
    out.append(element.count - std::min(element.count, digits.size()), '0').append(digits.data(), digits.size());
  }
  return out;
}

int64_t DatePattern::parse(std::string_view text) const {
  if (is_by_week_) {
    throw bad_record(
        fmt::format("the format {} goes by weeks, which can be written but not read. The year is y, not Y", pattern_));
  }
  Reader reader(text);
  for (size_t index = 0; index < elements_.size(); ++index) {
    if (!reader.read(elements_[index], index + 1 < elements_.size() && is_numeric(elements_[index + 1]))) {
      throw bad_record("the string does not match the format " + pattern_);
    }
  }
  if (!reader.is_at_end()) throw bad_record("the string goes on after the end of the format " + pattern_);
  return reader.result();
}

}  // namespace graft::transforms
