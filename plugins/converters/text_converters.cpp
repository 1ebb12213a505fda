// The converters of text, of raw bytes and of headers.
#include <fmt/format.h>
#include <iconv.h>

#include <optional>
#include <utility>

#include "advice.hpp"
#include "converters.hpp"
#include "graft/plugin.hpp"
#include "plugins/support/header_text.hpp"
#include "plugins/support/java_text.hpp"
#include "plugins/support/json.hpp"
#include "plugins/support/schemas.hpp"
#include "plugins/support/temporal.hpp"
#include "plugins/support/utf8.hpp"

namespace graft::converters {
namespace {

Value optional_string(std::string_view content) {
  return with_schema(make_string(content), &optional_schema<GRAFT_SCHEMA_STRING>);
}
Value optional_bytes(std::string_view content) {
  return with_schema(make_bytes(content), &optional_schema<GRAFT_SCHEMA_BYTES>);
}

class Recoder {
 public:
  Recoder(const std::string& from, const std::string& to) : state_(iconv_open(to.c_str(), from.c_str())) {}
  Recoder(const Recoder&) = delete;
  Recoder& operator=(const Recoder&) = delete;
  ~Recoder() {
    if (is_known()) iconv_close(state_);
  }

  bool is_known() const { return reinterpret_cast<intptr_t>(state_) != -1; }

  std::optional<std::string_view> operator()(std::string_view input, Arena arena) const {
    const auto room = arena.allocate<char>(input.size() * 4 + 8);
    char* from = const_cast<char*>(input.data());
    char* to = room.data();
    size_t unread = input.size();
    size_t unused = room.size();
    iconv(state_, nullptr, nullptr, nullptr, nullptr);
    if (iconv(state_, &from, &unread, &to, &unused) != 0) return std::nullopt;
    iconv(state_, nullptr, nullptr, &to, &unused);
    return std::string_view(room.data(), to);
  }

 private:
  iconv_t state_;
};

class StringConverter {
 public:
  static constexpr const char* name = "org.apache.kafka.connect.storage.StringConverter";
  static constexpr const char* doc = "Text. Other values are written in Java's text form.";

  static Options options() { return {Option::text("converter.encoding", "The character encoding.").fallback("UTF-8")}; }

  StringConverter(const Settings& settings, Host host) : host_(host), encoding_(settings.text("converter.encoding")) {
    if (encoding_ == "UTF-8") return;
    encoder_.emplace("UTF-8", encoding_);
    if (!decoder_.emplace(encoding_, "UTF-8").is_known()) {
      settings.complain("converter.encoding", "is not an encoding that this system knows; `iconv -l` lists them");
    }
  }

  Value read(Call call, const graft_encoded& input) {
    if (is_absent(input.bytes)) return null_value;
    const std::string_view bytes = view(input.bytes);
    const auto content = decoder_ ? (*decoder_)(bytes, call.arena()) : bytes;
    if (content && is_utf8(*content)) return optional_string(*content);

    const std::string_view role = role_name(host_.role());
    const auto problem = [&] {
      return fmt::format("{} is not {} text{}", role, encoding_, advice_on(bytes, host_.role()));
    };
    if (host_.role() == GRAFT_ROLE_VALUE) throw bad_record("the " + problem());
    // Many configs name this converter for keys that they never look at.
    if (!std::exchange(noticed_binary_, true)) {
      host_.notice(fmt::format("{}-not-text", role), fmt::format("A {}. It is passed on as bytes.", problem()));
    }
    return optional_bytes(bytes);
  }

  void write(Call call, const Value& value, graft_encoded& output) {
    output.bytes = {};
    if (is_null(value)) return;
    buffer_.clear();
    append_java_text(buffer_, value);
    const auto bytes = encoder_ ? (*encoder_)(buffer_, call.arena()) : call.arena().copy(buffer_);
    if (!bytes)
      throw bad_record(fmt::format("the {} has a character that {} lacks", role_name(host_.role()), encoding_));
    output.bytes = text(*bytes);
  }

 private:
  Host host_;
  std::string encoding_;
  std::optional<Recoder> decoder_;
  std::optional<Recoder> encoder_;
  bool noticed_binary_ = false;
  std::string buffer_;
};

class ByteArrayConverter {
 public:
  static constexpr const char* name = "org.apache.kafka.connect.converters.ByteArrayConverter";
  static constexpr const char* doc = "Bytes, untouched.";

  ByteArrayConverter(const Settings& /*settings*/, Host host) : role_(role_name(host.role())) {}

  static Value read(Call /*call*/, const graft_encoded& input) {
    return is_absent(input.bytes) ? null_value : optional_bytes(view(input.bytes));
  }

  void write(Call /*call*/, const Value& value, graft_encoded& output) const {
    if (value.kind != GRAFT_BYTES && !is_null(value)) {
      throw bad_record(
          fmt::format("the {0} is {1}, and ByteArrayConverter writes only bytes: set {0}.converter to JsonConverter or "
                      "StringConverter",
                      role_, kind_name(value)));
    }
    output.bytes = is_null(value) ? Text{} : text(view(value));
  }

 private:
  std::string_view role_;
};

class HeaderConverter {
 public:
  static constexpr const char* name = "org.apache.kafka.connect.storage.SimpleHeaderConverter";
  static constexpr const char* doc = "Headers as text, whose type is guessed when they are read.";
  static constexpr uint32_t flags = GRAFT_FOR_HEADERS;

  static Value read(Call call, const graft_encoded& input) {
    if (is_absent(input.bytes)) return null_value;
    const std::string_view content = view(input.bytes);
    if (!is_utf8(content)) return optional_bytes(content);
    return guess_header(content, call.arena());
  }

  void write(Call call, const Value& value, graft_encoded& output) {
    output.bytes = {};
    if (is_null(value)) return;
    buffer_.clear();
    append_unquoted(buffer_, value);
    if (value.kind == GRAFT_LOCAL_TIME || value.kind == GRAFT_LOCAL_DATE_TIME)
      buffer_ += buffer_.contains('.') ? "Z" : ".000Z";
    output.bytes = text(call.arena().copy(buffer_));
  }

 private:
  std::string buffer_;
};

}  // namespace

const graft_plugin* string_converter() { return converter<StringConverter>(); }
const graft_plugin* byte_array_converter() { return converter<ByteArrayConverter>(); }
const graft_plugin* header_converter() { return converter<HeaderConverter>(); }

}  // namespace graft::converters
