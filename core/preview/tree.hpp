// JSON or YAML as it was typed: with its lines, and with every digit of its numbers.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace graft::core::preview {

struct Tree {
  enum Kind : uint8_t { null, literal, string, list, map };  // a literal is a number or a boolean

  const Tree* find(std::string_view member) const;
  std::string json() const;

  // These throw std::invalid_argument, with the line.
  [[noreturn]] void refuse(std::string_view fault) const;
  const std::string& scalar() const;
  const std::vector<Tree>& items() const;
  void allow_only(const std::vector<std::string>& names) const;

  Kind kind = null;
  int line = 0;
  std::string name;  // in a map
  std::string text;
  std::vector<Tree> children;
};

enum class Syntax : uint8_t { json, yaml };

// By the ending of the name, and otherwise by the first character.
Syntax syntax_of(std::string_view text, const std::filesystem::path& path = {});

// These throw std::invalid_argument, with the place.
Tree read_tree(std::string_view text, Syntax syntax);
// Each value or document in turn, and of a list each item.
void read_each(std::string_view text, Syntax syntax, const std::function<void(const Tree&)>& use);

}  // namespace graft::core::preview
