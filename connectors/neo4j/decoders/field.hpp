// Reading a message member by member, with errors that say which one is at fault.
#pragma once

#include <initializer_list>
#include <string>

#include "graft/arena.hpp"

namespace graft::neo4j {

// Of an element's labels, keys or constraints, which are compared each with each.
inline constexpr size_t max_names = 256;

// A part of a key or value, which may be absent. Its path is worked out only for an error.
class Field {
 public:
  // `name` is "key" or "value".
  Field(const Value& root, std::string_view name) : root_(&root), root_name_(name), value_(&root) {}

  const Value& value() const { return *value_; }
  bool is_null() const { return value_->kind == GRAFT_NULL; }

  Field operator[](std::string_view name) const {
    if (value_->kind != GRAFT_MAP) expected("a map");
    return child(name, get(*value_, name));
  }
  Field child(std::string_view name, const Value& value) const {
    Field field = *this;
    field.parent_ = value_;
    field.name_ = name;
    field.value_ = &value;
    return field;
  }
  Field item(const Value& value) const { return child({}, value); }

  // Not empty.
  std::string_view text() const {
    if (value_->kind != GRAFT_STRING || value_->size == 0) expected("a string that is not empty");
    return view(*value_);
  }

  // The index of the choice, which is given in lower case and matched in any.
  size_t one_of(std::initializer_list<std::string_view> choices) const;

  // These read null as empty.
  std::span<const Member> map() const {
    if (value_->kind != GRAFT_MAP && !is_null()) expected("a map");
    return members(*value_);
  }
  std::span<const Value> short_list() const;
  std::span<const Text> names(Arena arena) const;   // without repeats
  std::span<const Member> keys(Arena arena) const;  // without repeats; none may be null

  [[noreturn]] void expected(std::string_view what) const;
  [[noreturn]] void refuse(std::string_view predicate) const;

 private:
  std::string path() const;

  const Value* root_;
  std::string_view root_name_;
  const Value* parent_ = nullptr;
  std::string_view name_;
  const Value* value_;
};

inline bool contains(std::span<const Text> names, std::string_view name) {
  return std::ranges::any_of(names, [&](Text each) { return view(each) == name; });
}

// Finds members by name, in time that does not grow with the width of the map.
class MemberIndex {
 public:
  MemberIndex(std::span<const Member> members, Arena arena);

  // Null when there is none.
  const Value& operator[](std::string_view name) const;

 private:
  std::span<const Member> members_;
  std::span<const Member*> sorted_;
};

}  // namespace graft::neo4j
