// The tokens of the patterns that choose what a source publishes.
#pragma once

#include <string>
#include <string_view>

namespace graft::neo4j {

// Skips blanks between tokens. A fault is a std::invalid_argument that says where it is.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  bool take(std::string_view token);
  void expect(std::string_view token);
  bool is_at_end();
  bool is_at_name();

  // A word, or any text in backticks.
  std::string name();

  // The rest of a quoted text whose opening quote was taken.
  std::string quoted(char quote);

  // The characters up to the next of these, without blanks at its end.
  std::string_view until(std::string_view stops);

  [[noreturn]] void refuse(std::string_view expected) const;

 private:
  void skip_blanks();

  std::string_view text_;
  size_t at_ = 0;
};

// Throws std::invalid_argument unless Kafka would take the name.
void check_topic_name(std::string_view topic);

}  // namespace graft::neo4j
