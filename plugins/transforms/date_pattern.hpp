// The patterns of Java's SimpleDateFormat, in UTC and American English. As in ISO 8601, the calendar is
// always the Gregorian one, and digits after a decimal point are a fraction.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace graft::transforms {

inline constexpr int64_t millis_per_day = 86'400'000;

class DatePattern {
 public:
  // Throws std::invalid_argument.
  explicit DatePattern(std::string_view pattern);

  std::string format(int64_t millis) const;

  // The whole text, as milliseconds since 1970. Throws bad_record, also for a time that does not exist.
  int64_t parse(std::string_view text) const;

  struct Element {
    char letter = 0;  // 0 for a literal
    size_t count = 0;
    std::string literal;
    bool is_fraction = false;  // an S after a point or a comma
  };

 private:
  std::string pattern_;
  std::vector<Element> elements_;
  bool is_by_week_ = false;
};

}  // namespace graft::transforms
