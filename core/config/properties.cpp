#include "core/config/properties.hpp"

#include <fmt/format.h>

#include <boost/locale/encoding_utf.hpp>
#include <charconv>
#include <stdexcept>

#include "core/base/text.hpp"

namespace graft::core {
namespace {

namespace conv = boost::locale::conv;

class LineReader {
 public:
  explicit LineReader(std::string_view text) : rest_(text) {}

  bool at_end() const { return rest_.empty(); }
  KeyPlace next_place() const {
    return {"", number_ + 1, static_cast<int>(std::min(rest_.size(), rest_.find_first_not_of(" \t\f"))) + 1};
  }

  // With its continuations. Unlike in Java, blanks after the backslash are forgiven: nobody can see them.
  std::string next_entry() {
    std::string entry(next_line());
    if (entry.starts_with('#') || entry.starts_with('!')) return "";
    while ((entry.size() - (entry.find_last_not_of('\\') + 1)) % 2 == 1) {
      entry.pop_back();
      entry += next_line();
    }
    return entry;
  }

 private:
  std::string_view next_line() {
    const std::string_view line = rest_.substr(0, rest_.find_first_of("\r\n"));
    rest_.remove_prefix(line.size());
    rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<size_t>(1, rest_.size()));
    ++number_;
    return trim(line);
  }

  std::string_view rest_;
  int number_ = 0;
};

// A run of \uXXXX, so that surrogate pairs stay together.
std::string take_unicode_escapes(std::string_view& text) {
  std::u16string units;
  while (text.starts_with("\\u")) {
    const std::string_view digits = text.substr(2, 4);
    uint16_t unit = 0;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), unit, 16).ptr - digits.data() != 4) {
      throw std::invalid_argument(R"(\u needs four hexadecimal digits; write \\ for a backslash)");
    }
    units += unit;
    text.remove_prefix(6);
  }
  return conv::utf_to_utf<char>(units, conv::stop);
}

std::string unescaped(std::string_view text) {
  constexpr std::string_view letters = "tnrf";
  constexpr std::string_view controls = "\t\n\r\f";
  std::string plain;
  while (!text.empty()) {
    if (text.starts_with("\\u")) {
      plain += take_unicode_escapes(text);
    } else if (text.size() > 1 && text[0] == '\\') {
      plain += letters.contains(text[1]) ? controls[letters.find(text[1])] : text[1];
      text.remove_prefix(2);
    } else {
      plain += text[0];
      text.remove_prefix(1);
    }
  }
  return plain;
}

// Gives its key.
std::string add_entry(std::string_view entry, Config& config) {
  size_t key_size = 0;
  while (key_size < entry.size() && !std::string_view("=: \t\f").contains(entry[key_size])) {
    key_size = std::min(entry.size(), key_size + (entry[key_size] == '\\' ? 2 : 1));
  }
  std::string_view value = trim(entry.substr(key_size));
  if (value.starts_with('=') || value.starts_with(':')) value = trim(value.substr(1));
  return config.insert_or_assign(unescaped(entry.substr(0, key_size)), unescaped(value)).first->first;
}

}  // namespace

ConfigDocument parse_properties(std::string_view text) {
  ConfigDocument document;
  for (LineReader lines(text); !lines.at_end();) {
    const auto [unused, line, column] = lines.next_place();
    try {
      const std::string entry = conv::utf_to_utf<char>(lines.next_entry(), conv::stop);
      if (!entry.empty()) document.places.push_back({add_entry(entry, document.config), line, column});
    } catch (const conv::conversion_error&) {
      throw std::invalid_argument(fmt::format("line {} is not valid Unicode; save the file as UTF-8", line));
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(fmt::format("line {}: {}", line, error.what()));
    }
  }
  return document;
}

}  // namespace graft::core
