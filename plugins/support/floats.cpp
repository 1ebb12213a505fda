#include "floats.hpp"

#include <array>
#include <charconv>
#include <cmath>

namespace graft {

double widen(float number) {
  const double exact = number;
  if (!std::isfinite(number)) return exact;
  // Up to 10^12 the product is exact, so the quotient is what parsing those digits would give.
  constexpr double most_exact_power = 1e12;
  constexpr double rounder = 0x1.8p52;
  for (double power = 1; power <= most_exact_power && std::abs(exact) < 0x1p24; power *= 10) {
    const double shorter = std::copysign((exact * power + rounder - rounder) / power, exact);
    if (static_cast<float>(shorter) == number) return shorter;
  }
  std::array<char, 32> digits{};
  double shortest = exact;
  std::from_chars(digits.data(), std::to_chars(digits.begin(), digits.end(), number, std::chars_format::scientific).ptr,
                  shortest);
  return static_cast<float>(shortest) == number ? shortest : exact;
}

}  // namespace graft
