#include <fmt/format.h>
#include <rapidjson/writer.h>

#include <charconv>
#include <cmath>

#include "base64.hpp"
#include "json.hpp"
#include "temporal.hpp"

namespace graft {
namespace {

constexpr size_t longest_number = 32;

struct StringStream {
  using Ch = char;
  void Put(char letter) { out.push_back(letter); }
  void Flush() {}
  std::string& out;
};

bool needs_escape(unsigned char letter) { return letter < ' ' || letter == '"' || letter == '\\'; }

char* write_finite(char* at, double number) {
  char* const end = fmt::format_to_n(at, longest_number, "{}", number).out;
  const bool looks_whole = std::none_of(at, end, [](char letter) { return letter == '.' || letter == 'e'; });
  return looks_whole ? std::ranges::copy(std::string_view(".0"), end).out : end;
}

// Most pieces are a few bytes long, so they are gathered in a buffer and reach the string together.
// The place in the buffer is passed around, since a member would be read again after each byte that is written.
class JsonWriter {
 public:
  explicit JsonWriter(std::string& out) : out_(out) {}

  void append(const Value& value) { flush(write(buffer_.data(), value)); }

 private:
  static constexpr size_t longest_piece = 64;

  char* flush(char* at) {
    out_.append(buffer_.data(), at - buffer_.data());
    return buffer_.data();
  }

  // For a piece and its quotes.
  char* room(char* at) { return at > last_start_ ? flush(at) : at; }

  char* put(char* at, char letter) {
    at = room(at);
    *at = letter;
    return at + 1;
  }

  char* word(char* at, std::string_view spelling) { return std::ranges::copy(spelling, room(at)).out; }

  char* quoted(char* at, std::string_view content) {
    if (content.size() > longest_piece) return quoted_directly(at, content);
    char* const start = at = room(at);
    *at++ = '"';
    for (const char letter : content) {
      if (needs_escape(letter)) [[unlikely]]
        return quoted_directly(start, content);
      *at++ = letter;
    }
    *at++ = '"';
    return at;
  }

  char* quoted_directly(char* at, std::string_view content) {
    at = flush(at);
    if (std::ranges::none_of(content, needs_escape)) {
      out_.append(1, '"').append(content).push_back('"');
    } else {
      StringStream stream{out_};
      rapidjson::Writer<StringStream>(stream).String(content.data(), static_cast<rapidjson::SizeType>(content.size()));
    }
    return at;
  }

  char* list(char* at, std::span<const Value> all, size_t step) {
    at = put(at, '[');
    for (size_t index = 0; index + step <= all.size(); index += step) {
      if (index > 0) at = put(at, ',');
      at = step == 1 ? write(at, all[index]) : list(at, all.subspan(index, step), 1);
    }
    return put(at, ']');
  }

  char* object(char* at, std::span<const Member> all) {
    at = put(at, '{');
    for (const Member& each : all) {
      if (&each != all.data()) at = put(at, ',');
      at = write(put(quoted(at, view(each.name)), ':'), each.value);
    }
    return put(at, '}');
  }

  char* write(char* at, const Value& value) {
    switch (value.kind) {
      case GRAFT_NULL:
        return word(at, "null");
      case GRAFT_BOOL:
        return word(at, value.as.integer != 0 ? "true" : "false");
      case GRAFT_INT:
        at = room(at);
        return std::to_chars(at, at + longest_number, value.as.integer).ptr;
      case GRAFT_STRING:
        return quoted(at, view(value));
      case GRAFT_LIST:
        return list(at, items(value), 1);
      case GRAFT_PAIRS:
        return list(at, items(value), 2);
      case GRAFT_MAP:
        return object(at, members(value));
      default:
        return write_rarer(at, value);
    }
  }

  [[gnu::noinline]] char* write_rarer(char* at, const Value& value) {
    switch (value.kind) {
      case GRAFT_FLOAT:
        if (std::isfinite(value.as.real)) return write_finite(room(at), value.as.real);
        at = flush(put(at, '"'));
        append_float(out_, value.as.real);
        return put(at, '"');
      case GRAFT_BYTES:
        at = flush(put(at, '"'));
        append_base64(out_, view(value));
        return put(at, '"');
      case GRAFT_DECIMAL:
        at = flush(at);
        out_ += view(value);
        return at;
      case GRAFT_POINT: {
        const graft_point& point = *value.as.point;
        const std::array parts{member("srid", make_int(point.srid)), member("x", make_float(point.x)),
                               member("y", make_float(point.y)), member("z", make_float(point.z))};
        return object(at, std::span(parts).first(point.dimensions == 3 ? 4 : 3));
      }
      default:
        return quoted(at, temporal_text(value));
    }
  }

  std::string& out_;
  std::array<char, 1024> buffer_;
  const char* const last_start_ = buffer_.data() + buffer_.size() - longest_piece - 2;
};

}  // namespace

void append_float(std::string& out, double number) {
  if (std::isfinite(number)) {
    std::array<char, longest_number> digits;
    out.append(digits.data(), write_finite(digits.data(), number));
  } else {
    out += std::isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity";
  }
}

void append_json(std::string& out, const Value& value) { JsonWriter(out).append(value); }

std::string to_json(const Value& value) {
  std::string json;
  append_json(json, value);
  return json;
}

}  // namespace graft
