#include "core/config/jaas.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <stdexcept>

#include "core/base/text.hpp"

namespace graft::core {
namespace {

// Quoting, escapes and comments are those of Java's StreamTokenizer.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : size_(text.size()), rest_(text) {}

  bool at_end() {
    skip_blanks();
    return rest_.empty();
  }

  bool accept(char sign) {
    if (at_end() || rest_.front() != sign) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string word(std::string_view expected, std::string_view ends = " \t\r\n;=\"'") {
    skip_blanks();
    const std::string_view found = rest_.substr(0, rest_.find_first_of(ends));
    if (found.empty()) refuse(expected);
    rest_.remove_prefix(found.size());
    return std::string(found);
  }

  std::string value() {
    for (const char quote : {'"', '\''}) {
      if (accept(quote)) return quoted(quote);
    }
    return word("a value", " \t\r\n;");
  }

  [[noreturn]] void refuse(std::string_view expected) const {
    throw std::invalid_argument(fmt::format("expected {} at character {}.", expected, size_ - rest_.size() + 1));
  }

 private:
  void skip_blanks() {
    while (true) {
      rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(" \t\r\n")));
      if (!rest_.starts_with("//") && !rest_.starts_with("/*")) return;
      const std::string_view end = rest_[1] == '/' ? "\n" : "*/";
      const size_t at = rest_.find(end, 2);
      rest_.remove_prefix(at == std::string_view::npos ? rest_.size() : at + end.size());
    }
  }

  char next_in_quotes() {
    if (rest_.empty()) refuse("a closing quote");
    const char letter = rest_.front();
    rest_.remove_prefix(1);
    return letter;
  }

  char escaped() {
    const std::string_view digits = rest_.substr(0, !rest_.empty() && rest_.front() <= '3' ? 3 : 2);
    uint8_t octal = 0;
    if (const auto [end, error] = std::from_chars(digits.begin(), digits.end(), octal, 8); error == std::errc()) {
      rest_.remove_prefix(end - digits.begin());
      return static_cast<char>(octal);
    }
    constexpr std::string_view letters = "abfnrtv";
    const char letter = next_in_quotes();
    return letters.contains(letter) ? "\a\b\f\n\r\t\v"[letters.find(letter)] : letter;
  }

  std::string quoted(char quote) {
    std::string text;
    for (char letter = next_in_quotes(); letter != quote; letter = next_in_quotes()) {
      text += letter == '\\' ? escaped() : letter;
    }
    return text;
  }

  size_t size_;
  std::string_view rest_;
};

}  // namespace

Login parse_jaas(std::string_view text) {
  Scanner scanner(text);
  const std::string module = scanner.word("the class of a login module");
  Login login{module.substr(module.rfind('.') + 1)};
  constexpr std::array flags{"required", "requisite", "sufficient", "optional"};
  constexpr std::string_view flag = "`required` after the login module";
  if (!std::ranges::contains(flags, lower(scanner.word(flag)))) scanner.refuse(flag);
  while (!scanner.accept(';')) {
    const std::string name = scanner.word("an option or the closing ;");
    if (!scanner.accept('=')) scanner.refuse("=");
    login.options[name] = scanner.value();
  }
  if (!scanner.at_end()) scanner.refuse("the end, after one login module,");
  return login;
}

}  // namespace graft::core
