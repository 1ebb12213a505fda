// GraphBinary 1.0: traversals as bytecode, and the values that come back. No text of a user's is ever parsed as code.
#pragma once

#include <bit>
#include <string>

#include "graft/arena.hpp"

namespace graft::gremlin {

enum Type : uint8_t {
  int_type = 0x01,
  long_type = 0x02,
  string_type = 0x03,
  date_type = 0x04,
  timestamp_type = 0x05,
  double_type = 0x07,
  float_type = 0x08,
  list_type = 0x09,
  map_type = 0x0A,
  set_type = 0x0B,
  uuid_type = 0x0C,
  bytecode_type = 0x15,
  cardinality_type = 0x16,
  token_type = 0x20,
  traverser_type = 0x21,
  decimal_type = 0x22,
  big_integer_type = 0x23,
  byte_type = 0x24,
  bytes_type = 0x25,
  short_type = 0x26,
  boolean_type = 0x27,
  offset_date_time_type = 0x88,
  null_type = 0xFE
};

// A constant of one of Gremlin's enumerations.
struct Constant {
  Type type;
  std::string_view name;
};

// For a step that takes no long.
struct Int {
  int32_t number;
};

inline constexpr Constant t_id{token_type, "id"};
inline constexpr Constant t_label{token_type, "label"};
inline constexpr Constant single{cardinality_type, "single"};
inline constexpr Constant set{cardinality_type, "set"};

class Encoder {
 public:
  // TinkerPop 3.8 has replaced its type of dates.
  explicit Encoder(bool has_offset_dates = false) : has_offset_dates_(has_offset_dates) {}

  template <class T>
  void number(T value) {
    const auto big_endian = std::bit_cast<std::array<char, sizeof(T)>>(std::byteswap(value));
    bytes.append(big_endian.data(), sizeof(T));
  }
  void count(size_t value) { number(static_cast<uint32_t>(value)); }
  void bare(std::string_view content) {
    count(content.size());
    bytes += content;
  }
  void type(Type code) { bytes += {static_cast<char>(code), '\0'}; }

  // Each of these writes a value with its type. A Value is one that is stored.
  void put(std::string_view content);
  void put(Constant constant);
  void put(const Value& value);
  void put(Int value) {
    type(int_type);
    number(value.number);
  }

  // For a count that is known only later.
  size_t reserve_count() {
    count(0);
    return bytes.size() - sizeof(uint32_t);
  }
  void fill_count(size_t place, size_t value);

  std::string bytes;

 private:
  void put_date(const graft_moment& moment);

  bool has_offset_dates_;
};

// Writes a traversal as its steps are named. An argument is what `Encoder::put` takes, a range of texts, each of which
// is one argument, or a function that is given a child traversal to write.
class Traversal {
 public:
  template <class Steps>
  static void write(Encoder& out, const Steps& steps) {
    out.type(bytecode_type);
    const size_t place = out.reserve_count();
    Traversal traversal(out);
    steps(traversal);
    out.fill_count(place, traversal.step_count_);
    out.count(0);
  }

  template <class... Arguments>
  Traversal& operator()(std::string_view step, const Arguments&... arguments) {
    ++step_count_;
    out_.bare(step);
    const size_t place = out_.reserve_count();
    size_t argument_count = 0;
    ((argument_count += put(arguments)), ...);
    out_.fill_count(place, argument_count);
    return *this;
  }

  bool is_empty() const { return step_count_ == 0; }

 private:
  explicit Traversal(Encoder& out) : out_(out) {}

  template <class Argument>
  size_t put(const Argument& argument) {
    if constexpr (requires { out_.put(argument); }) {
      out_.put(argument);
    } else if constexpr (std::ranges::range<Argument>) {
      for (const auto& each : argument) out_.put(std::string_view(each));
      return std::ranges::size(argument);
    } else {
      write(out_, argument);
    }
    return 1;
  }

  Encoder& out_;
  size_t step_count_ = 0;
};

// Throws a fatal error for what is cut short or of a type that it does not know.
class Decoder {
 public:
  // Values point into `bytes` and the arena.
  Decoder(std::string_view bytes, Arena arena) : rest_(bytes), room_(bytes.size() / 2), arena_(arena) {}

  std::string_view take(size_t count);

  template <class T>
  T number() {
    std::array<char, sizeof(T)> big_endian{};
    take(sizeof(T)).copy(big_endian.data(), sizeof(T));
    return std::byteswap(std::bit_cast<T>(big_endian));
  }
  std::string_view bare() { return take(number<uint32_t>()); }

  // A date is a date-time. A traverser is a list of its bulk and its value. Bytecode is its text, for people.
  Value value(int depth = 0);
  Value bare_map(int depth = 0);

  bool saw_offset_date() const { return saw_offset_date_; }

 private:
  std::span<Value> values(size_t count, int depth);
  Value offset_date_time();
  std::string steps(int depth);

  std::string_view rest_;
  size_t room_;  // for values, each of which takes two bytes: nested lists cannot all claim the same bytes
  Arena arena_;
  bool saw_offset_date_ = false;
};

}  // namespace graft::gremlin
