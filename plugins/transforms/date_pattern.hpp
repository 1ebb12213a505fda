// The patterns of Java's SimpleDateFormat, in UTC and American English, with its Julian calendar before 1582.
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

  struct Parsed {
    int64_t millis;
    bool is_exact;  // false if a field rolled over into the next, or text was left
  };
  // Throws bad_record.
  Parsed parse(std::string_view text) const;

  struct Element {
    char letter = 0;  // 0 for a literal
    size_t count = 0;
    std::string literal;
  };

 private:
  std::string pattern_;
  std::vector<Element> elements_;
  bool is_by_week_ = false;
};

}  // namespace graft::transforms
