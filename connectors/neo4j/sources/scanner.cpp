#include "scanner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <stdexcept>

namespace graft::neo4j {
namespace {

constexpr std::string_view blanks = " \t\r\n";

bool is_in_word(unsigned char letter) {
  return std::isalnum(letter) != 0 || letter == '_' || letter == '$' || letter > 127;
}

}  // namespace

void Scanner::skip_blanks() { at_ = std::min(text_.find_first_not_of(blanks, at_), text_.size()); }

bool Scanner::take(std::string_view token) {
  skip_blanks();
  if (!text_.substr(at_).starts_with(token)) return false;
  at_ += token.size();
  return true;
}

void Scanner::expect(std::string_view token) {
  if (!take(token)) refuse(token);
}

bool Scanner::is_at_end() {
  skip_blanks();
  return at_ == text_.size();
}

bool Scanner::is_at_name() { return !is_at_end() && (text_[at_] == '`' || is_in_word(text_[at_])); }

std::string Scanner::name() {
  if (!is_at_name()) refuse("a name");
  if (take("`")) return quoted('`');
  const size_t start = at_;
  while (at_ < text_.size() && is_in_word(text_[at_])) ++at_;
  return std::string(text_.substr(start, at_ - start));
}

// As in Cypher, a backtick is doubled and other quotes take a backslash.
std::string Scanner::quoted(char quote) {
  const char escape = quote == '`' ? '`' : '\\';
  std::string content;
  for (; at_ < text_.size(); ++at_) {
    const char next = at_ + 1 < text_.size() ? text_[at_ + 1] : '\0';
    if (text_[at_] == escape && (next == quote || next == escape)) {
      ++at_;
    } else if (text_[at_] == quote) {
      ++at_;
      return content;
    }
    content += text_[at_];
  }
  refuse(fmt::format("a closing {}", quote));
}

std::string_view Scanner::until(std::string_view stops) {
  skip_blanks();
  const std::string_view rest = text_.substr(at_);
  const std::string_view taken = rest.substr(0, rest.find_first_of(stops));
  at_ += taken.size();
  return taken.substr(0, taken.find_last_not_of(blanks) + 1);
}

void Scanner::refuse(std::string_view expected) const {
  throw std::invalid_argument(at_ == text_.size() ? fmt::format("expected {} at the end", expected)
                                                  : fmt::format("expected {} at character {}", expected, at_ + 1));
}

void check_topic_name(std::string_view topic) {
  const auto is_allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '.' || letter == '_' || letter == '-';
  };
  if (topic.empty() || topic.size() > 249 || topic == "." || topic == ".." || !std::ranges::all_of(topic, is_allowed)) {
    throw std::invalid_argument("a topic's name has 1 to 249 letters, digits, dots, underscores and hyphens");
  }
}

}  // namespace graft::neo4j
