// A namespace of its own keeps this build of RapidJSON apart from any other in the program.
#define RAPIDJSON_NAMESPACE vectorised_json
#ifdef __SSE2__
#define RAPIDJSON_SSE2
#endif

#include <fmt/format.h>
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <charconv>
#include <cstring>
#include <vector>

#include "graft/error.hpp"
#include "json.hpp"
#include "utf8.hpp"

namespace graft {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

// Finished values wait on a stack until their container closes and its size is known.
class ValueBuilder : public vectorised_json::BaseReaderHandler<vectorised_json::UTF8<>, ValueBuilder> {
 public:
  ValueBuilder(Arena arena, JsonNumbers numbers, std::vector<Member>& stack)
      : arena_(arena), numbers_(numbers), stack_(stack), top_(stack.data()), end_(stack.data() + stack.size()) {}

  const Value& root() const { return stack_.front().value; }
  std::string_view refusal() const { return refusal_; }

  bool Null() { return push({}); }
  bool Bool(bool truth) { return push(make_bool(truth)); }
  bool String(const char* data, vectorised_json::SizeType size, bool /*copy*/) {
    return push({GRAFT_STRING, size, {.bytes = data}, nullptr});
  }
  bool Key(const char* data, vectorised_json::SizeType size, bool /*copy*/) {
    name_ = {data, size};
    return true;
  }

  // RapidJSON's own conversion turns a wide integer into a float, and does not always round correctly.
  bool RawNumber(const char* data, vectorised_json::SizeType size, bool /*copy*/) {
    const char* end = data + size;
    int64_t integer = 0;
    const auto whole = std::from_chars(data, end, integer);
    if (whole.ptr == end && whole.ec == std::errc()) return push(make_int(integer));
    if (numbers_ == JsonNumbers::as_written) return push(make_decimal({data, size}));
    if (whole.ptr == end) return refuse("an integer does not fit in 64 bits");
    double real = 0;
    if (std::from_chars(data, end, real).ec != std::errc()) return refuse("a number is out of a 64-bit float's range");
    return push(make_float(real));
  }

  bool StartObject() { return open(); }
  bool StartArray() { return open(); }

  bool EndObject(vectorised_json::SizeType count) {
    top_ -= count;
    return close(make_map(arena_.copy(std::span(top_, count))));
  }

  bool EndArray(vectorised_json::SizeType count) {
    top_ -= count;
    const auto list = arena_.allocate<Value>(count);
    for (size_t index = 0; index < count; ++index) list[index] = top_[index].value;
    return close(make_list(list));
  }

 private:
  bool push(const Value& value) {
    if (top_ == end_) [[unlikely]] {
      if (!grow()) return refuse("a list or map has more than 5 million items, with those of the ones around it");
    }
    *top_++ = {name_, value};
    return true;
  }

  // Two bytes of text can take 64 here, so a record of a lawful size could ask for gigabytes.
  [[gnu::noinline]] bool grow() {
    constexpr size_t most = 5'000'000 + GRAFT_MAX_DEPTH;
    const size_t used = stack_.size();
    stack_.resize(std::min(used * 2 + 64, most));
    top_ = stack_.data() + used;
    end_ = stack_.data() + stack_.size();
    return top_ != end_;
  }

  bool open() {
    static_assert(GRAFT_MAX_DEPTH == 128);
    return ++depth_ <= GRAFT_MAX_DEPTH ? push({}) : refuse("lists and maps nest deeper than 128 levels");
  }

  bool close(const Value& container) {
    --depth_;
    top_[-1].value = container;
    return true;
  }

  bool refuse(std::string_view reason) {
    refusal_ = reason;
    return false;
  }

  Arena arena_;
  JsonNumbers numbers_;
  std::vector<Member>& stack_;
  Member* top_;
  Member* end_;
  Text name_{};
  int depth_ = 0;
  std::string_view refusal_;
};

// Strings are unescaped where they lie, so one copy of the text serves them all.
char* terminated_copy(std::string_view json, Arena arena) {
  constexpr size_t vector_size = 16;  // how far past the end the scanner may load
  char* copy = arena.allocate<char>(json.size() + vector_size).data();
  *std::ranges::copy(json, copy).out = '\0';
  if (json.starts_with(byte_order_mark)) std::memset(copy, ' ', byte_order_mark.size());
  return copy;
}

// Turns -007 into two blanks and -7, which keeps every offset.
void blank_leading_zeros(std::span<char> json) {
  bool quoted = false;
  bool at_value = true;
  for (size_t at = 0; at + 1 < json.size(); ++at) {
    const size_t digit = json[at] == '-' ? at + 1 : at;
    if (quoted && json[at] == '\\') {
      ++at;
    } else if (json[at] == '"') {
      quoted = !quoted;
    } else if (!quoted && at_value && digit + 1 < json.size() && json[digit] == '0' && is_digit(json[digit + 1])) {
      json[digit] = json[at];
      json[at] = ' ';
    }
    at_value = std::string_view("[:, \t\r\n").contains(json[at]);
  }
}

std::expected<Value, JsonFault> parse_in_place(std::span<char> json, Arena arena, JsonNumbers numbers) {
  constexpr size_t kept_stack = 4096;
  thread_local std::vector<Member> stack;
  ValueBuilder builder(arena, numbers, stack);
  vectorised_json::InsituStringStream stream(json.data());
  const vectorised_json::ParseResult result =
      vectorised_json::Reader().Parse<vectorised_json::kParseInsituFlag | vectorised_json::kParseNumbersAsStringsFlag>(
          stream, builder);
  const Value root = result.IsError() ? null_value : builder.root();
  if (stack.size() > kept_stack) stack = std::vector<Member>();

  if (!builder.refusal().empty()) return std::unexpected(JsonFault{builder.refusal(), result.Offset(), false});
  if (result.IsError()) {
    std::string_view reason = vectorised_json::GetParseError_En(result.Code());
    reason.remove_suffix(1);  // its full stop
    return std::unexpected(
        JsonFault{reason, result.Offset(), result.Code() != vectorised_json::kParseErrorNumberTooBig});
  }
  if (stream.Tell() != json.size()) return std::unexpected(JsonFault{"a zero byte follows the value", stream.Tell()});
  return root;
}

}  // namespace

std::string JsonFault::message() const {
  return fmt::format("{} JSON at byte {}: {}", is_syntax ? "invalid" : "unusable", offset, reason);
}

std::expected<Value, JsonFault> try_parse_json(std::string_view json, Arena arena, JsonNumbers numbers) {
  if (const size_t valid = valid_utf8_prefix(json); valid != json.size()) {
    return std::unexpected(JsonFault{"the text is not UTF-8", valid});
  }
  const std::span<char> copy(terminated_copy(json, arena), json.size());
  auto parsed = parse_in_place(copy, arena, numbers);
  if (parsed) return parsed;

  const size_t at = parsed.error().offset;
  if (at == 0 || at >= json.size() || json[at - 1] != '0' || !is_digit(json[at])) return parsed;
  const std::span<char> repaired(terminated_copy(json, arena), json.size());
  blank_leading_zeros(repaired);
  return parse_in_place(repaired, arena, numbers);
}

std::optional<double> as_float(const Value& value) {
  if (value.kind == GRAFT_FLOAT) return value.as.real;
  if (value.kind == GRAFT_INT) return static_cast<double>(value.as.integer);
  if (value.kind != GRAFT_STRING && value.kind != GRAFT_DECIMAL) return std::nullopt;
  const std::string_view written = view(value);
  if (value.kind == GRAFT_STRING && written != "NaN" && written != "Infinity" && written != "-Infinity")
    return std::nullopt;
  double number = 0;
  const bool fits = std::from_chars(written.data(), written.data() + written.size(), number).ec == std::errc();
  return fits ? std::optional(number) : std::nullopt;
}

Value parse_json(std::string_view json, Arena arena) {
  const auto parsed = try_parse_json(json, arena);
  if (!parsed) throw bad_record(parsed.error().message());
  return *parsed;
}

}  // namespace graft
