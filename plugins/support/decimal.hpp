// Decimals, which values hold as plain digits such as -12.50. Past the limit, these functions throw bad_record.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace graft {

// Of the digits and of the scale. Changing base takes quadratic time, and a scale is paid for in zeros.
inline constexpr int64_t max_decimal_digits = 2000;

// From the big-endian two's complement of the unscaled value.
std::string decimal_from_bytes(std::string_view bytes, int64_t scale);

// The reverse, in the fewest bytes. Throws bad_record if the scale would cut off a digit that is not zero.
std::string decimal_to_bytes(std::string_view decimal, int64_t scale);

// A JSON number without its exponent.
std::string plain_decimal(std::string_view number);

int64_t decimal_scale(std::string_view decimal);

// The float whose shortest text is this number, if there is one: 0.10 has one, and 9007199254740993 has none.
std::optional<double> exact_float(std::string_view decimal);

}  // namespace graft
