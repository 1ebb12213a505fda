// Numbers and booleans as Kafka's serializers write them: big-endian, in a fixed number of bytes.
#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <variant>

#include "advice.hpp"
#include "converters.hpp"
#include "graft/plugin.hpp"
#include "plugins/support/floats.hpp"
#include "plugins/support/schemas.hpp"

namespace graft::converters {
namespace {

struct Kind {
  const char* name;
  const Schema* schema;
};

// In the order of the types below.
constexpr std::array<Kind, 6> kinds{{
    {"org.apache.kafka.connect.converters.ShortConverter", &optional_schema<GRAFT_SCHEMA_INT16>},
    {"org.apache.kafka.connect.converters.IntegerConverter", &optional_schema<GRAFT_SCHEMA_INT32>},
    {"org.apache.kafka.connect.converters.LongConverter", &optional_schema<GRAFT_SCHEMA_INT64>},
    {"org.apache.kafka.connect.converters.FloatConverter", &optional_schema<GRAFT_SCHEMA_FLOAT32>},
    {"org.apache.kafka.connect.converters.DoubleConverter", &optional_schema<GRAFT_SCHEMA_FLOAT64>},
    {"org.apache.kafka.connect.converters.BooleanConverter", &optional_schema<GRAFT_SCHEMA_BOOLEAN>},
}};

template <class T>
constexpr Kind kind_of = kinds[std::variant<int16_t, int32_t, int64_t, float, double, bool>(T{}).index()];

Value to_value(bool truth) { return make_bool(truth); }
Value to_value(float number) { return make_float(widen(number)); }
Value to_value(double number) { return make_float(number); }
Value to_value(std::signed_integral auto number) { return make_int(number); }

// Nothing if the value is of another kind, or would be changed.
template <class T>
std::optional<T> from_value(const Value& value) {
  if (value.kind != to_value(T{}).kind) return std::nullopt;
  if constexpr (std::is_floating_point_v<T>) {
    const auto number = static_cast<T>(value.as.real);
    const bool is_meant =
        value.schema != nullptr && value.schema->type == GRAFT_SCHEMA_FLOAT32 && std::isfinite(number);
    const bool is_kept = std::isnan(number) || number == value.as.real || to_value(number).as.real == value.as.real;
    return is_meant || is_kept ? std::optional(number) : std::nullopt;
  } else {
    const auto number = static_cast<T>(value.as.integer);
    return number == value.as.integer ? std::optional(number) : std::nullopt;
  }
}

template <class T>
class NumberConverter {
 public:
  static constexpr const char* name = kind_of<T>.name;
  static constexpr const char* doc = "The big-endian form of Kafka's serializer for this type.";

  NumberConverter(const Settings& /*settings*/, Host host) : role_(role_name(host.role())) {}

  Value read(Call /*call*/, const graft_encoded& input) const {
    if (is_absent(input.bytes)) return null_value;
    if (input.bytes.size != sizeof(T)) {
      throw bad_record(
          fmt::format("the {} has {} bytes, and {} reads {}", role_, input.bytes.size, short_name(), sizeof(T)));
    }
    Bytes bytes{};
    std::ranges::reverse_copy(view(input.bytes), bytes.begin());
    if (std::is_same_v<T, bool> && bytes[0] != 0 && bytes[0] != 1) {
      throw bad_record(fmt::format("the {} is a byte that is neither 0 nor 1", role_));
    }
    return with_schema(to_value(std::bit_cast<T>(bytes)), kind_of<T>.schema);
  }

  void write(Call call, const Value& value, graft_encoded& output) const {
    output.bytes = {};
    if (is_null(value)) return;
    const std::optional<T> number = from_value<T>(value);
    if (!number)
      throw bad_record(fmt::format("the {} is {} that {} cannot hold", role_, kind_name(value), short_name()));
    Bytes& bytes = *call.arena().make(std::bit_cast<Bytes>(*number));
    std::ranges::reverse(bytes);
    output.bytes = {bytes.data(), bytes.size()};
  }

 private:
  static_assert(std::endian::native == std::endian::little);
  using Bytes = std::array<char, sizeof(T)>;

  static std::string_view short_name() { return std::strrchr(name, '.') + 1; }

  std::string_view role_;
};

}  // namespace

template <class T>
const graft_plugin* number_converter() {
  return converter<NumberConverter<T>>();
}

template const graft_plugin* number_converter<int16_t>();
template const graft_plugin* number_converter<int32_t>();
template const graft_plugin* number_converter<int64_t>();
template const graft_plugin* number_converter<float>();
template const graft_plugin* number_converter<double>();
template const graft_plugin* number_converter<bool>();

}  // namespace graft::converters
