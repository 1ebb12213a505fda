#include "field.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "graft/error.hpp"
#include "graft/outputs.hpp"
#include "plugins/support/utf8.hpp"

namespace graft::neo4j {
namespace {

std::string_view shortened(std::string_view name) {
  constexpr size_t longest = 64;
  return name.substr(0, valid_utf8_prefix(name.substr(0, longest)));
}

// Puts the steps from `from` down to `target` in front of `path`.
bool trace(const Value& from, const Value* target, std::string& path) {
  if (&from == target) return true;
  for (const Member& each : members(from)) {
    if (!trace(each.value, target, path)) continue;
    path.insert(0, fmt::format(".{}", shortened(view(each.name))));
    return true;
  }
  for (const Value& item : items(from)) {
    if (!trace(item, target, path)) continue;
    path.insert(0, fmt::format("[{}]", &item - from.as.items));
    return true;
  }
  return false;
}

char lower(char letter) { return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter; }

std::string_view name_of(const Member* member) { return view(member->name); }

}  // namespace

size_t Field::one_of(std::initializer_list<std::string_view> choices) const {
  if (value_->kind == GRAFT_STRING) {
    for (const std::string_view& choice : choices) {
      if (std::ranges::equal(view(*value_), choice, {}, lower)) return static_cast<size_t>(&choice - choices.begin());
    }
    refuse(fmt::format("must be one of {}", fmt::join(choices, ", ")));
  }
  expected(fmt::format("one of {}", fmt::join(choices, ", ")));
}

std::span<const Value> Field::short_list() const {
  if (value_->kind != GRAFT_LIST && !is_null()) expected("a list");
  if (items(*value_).size() > max_names) refuse(fmt::format("has more than {} items", max_names));
  return items(*value_);
}

std::span<const Text> Field::names(Arena arena) const {
  const auto list = short_list();
  ArenaVector<Text> names(arena, list.size());
  for (const Value& each : list) {
    const std::string_view name = item(each).text();
    if (!contains(names.span(), name)) names.push_back(graft::text(name));
  }
  return names.span();
}

std::span<const Member> Field::keys(Arena arena) const {
  const auto all = map();
  if (all.size() > max_names) refuse(fmt::format("has more than {} members", max_names));
  ArenaVector<Member> keys(arena, all.size());
  for (const Member& key : all) {
    if (find(all, view(key.name)) != &key.value) continue;
    if (graft::is_null(key.value)) child(view(key.name), key.value).refuse("is null, which a key cannot be");
    keys.push_back(key);
  }
  return keys.span();
}

void Field::expected(std::string_view what) const {
  if (value_ == &null_value) refuse(fmt::format("is missing: expected {}", what));
  const bool is_empty = value_->kind == GRAFT_STRING && value_->size == 0;
  refuse(fmt::format("is {}: expected {}", is_empty ? "empty" : kind_name(*value_), what));
}

void Field::refuse(std::string_view predicate) const { throw bad_record(fmt::format("{} {}", path(), predicate)); }

std::string Field::path() const {
  if (parent_ == nullptr) return fmt::format("the record's {}", root_name_);
  std::string path = name_.empty() ? "" : fmt::format(".{}", shortened(name_));
  trace(*root_, name_.empty() ? value_ : parent_, path);
  return fmt::format("{}{}", root_name_, path);
}

MemberIndex::MemberIndex(std::span<const Member> members, Arena arena) : members_(members) {
  constexpr size_t worth_sorting = 128;
  if (members.size() < worth_sorting) return;
  sorted_ = arena.allocate<const Member*>(members.size());
  std::ranges::transform(members, sorted_.begin(), [](const Member& each) { return &each; });
  // Of two members of one name the last counts, so it goes first.
  std::ranges::sort(sorted_, [](const Member* left, const Member* right) {
    return name_of(left) != name_of(right) ? name_of(left) < name_of(right) : left > right;
  });
}

const Value& MemberIndex::operator[](std::string_view name) const {
  if (sorted_.empty()) return get(make_map(members_), name);
  const auto found = std::ranges::lower_bound(sorted_, name, {}, name_of);
  return found != sorted_.end() && name_of(*found) == name ? (*found)->value : null_value;
}

}  // namespace graft::neo4j
