#include "samples.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>

#include "connectors/graph/validity.hpp"
#include "connectors/graph/values.hpp"
#include "graft/error.hpp"

namespace graft::graph::test {
namespace {

class Generator {
 public:
  Generator(const Dice& dice, Arena arena) : dice_(dice), arena_(arena) {
    value_count_ = 2 + dice(3);
    for (uint32_t count = 1 + dice(3); count > 0; --count) node_kinds_.push_back(node_kind());
    for (uint32_t count = 1 + dice(6); count > 0; --count) kinds_.push_back(change_kind());
  }

  Change change() { return with_new_values(kinds_[dice_(kinds_.size())]); }

  Change setup_change() {
    if (dice_(3) == 2) {
      const Identity identity = rarely() ? by_id(GRAFT_BY_SOURCE_ID, "", type()) : by_keys(type(), members({"k"}));
      const auto ends = arena_.array<End>({{GRAFT_END_MATCH, some_node()}, {GRAFT_END_MATCH, some_node()}});
      return with_new_values(relationship_change(GRAFT_CREATE, identity, ends));
    }
    const Identity like = some_node();
    Change change = node_change(GRAFT_CREATE, is_targets_id(like.by) ? by_keys({}, {}) : like);
    set_properties(change, members({"k", "j", "p"}));
    if (dice_(3) == 2) set_added_labels(change, some_labels());
    return with_new_values(change);
  }

  std::vector<Constraint> constraints() {
    const std::array<Constraint, 8> all{{{GRAFT_NODE, "A", {"k"}},
                                         {GRAFT_NODE, "B", {"k"}},
                                         {GRAFT_NODE, "A", {"p"}},
                                         {GRAFT_NODE, "C", {"j"}},
                                         {GRAFT_NODE, "B", {"k", "p"}},
                                         {GRAFT_NODE, "SourceEvent", {"sourceId"}},
                                         {GRAFT_RELATIONSHIP, "T", {"k"}},
                                         {GRAFT_RELATIONSHIP, "T", {"p"}}}};
    std::vector<Constraint> chosen;
    for (uint32_t count = dice_(3); count > 0; --count) chosen.push_back(all[dice_(all.size())]);
    return chosen;
  }

 private:
  bool rarely() { return dice_(8) == 7; }

  std::string_view one_of(std::initializer_list<std::string_view> names) { return names.begin()[dice_(names.size())]; }

  std::span<const Text> type() { return arena_.array({text(one_of({"T", "T", "T", "U"}))}); }

  std::span<const Text> some_labels() {
    const auto chosen = arena_.allocate<Text>(dice_(4) == 3 ? 2 : 1);
    for (Text& label : chosen) label = text(one_of({"A", "B", "C", "D"}));
    return chosen;
  }

  std::span<const Member> members(std::initializer_list<std::string_view> names) {
    std::vector<Member> chosen;
    for (const std::string_view name : names) {
      if (dice_(2) == 1) chosen.push_back(member(name, null_value));
    }
    return arena_.copy(chosen);
  }

  Identity node_kind() {
    if (rarely()) return by_id(GRAFT_BY_SOURCE_ID, "", some_labels());
    if (rarely() && dice_(2) == 1) return by_id(GRAFT_BY_ELEMENT_ID + dice_(2), "");
    const auto key = arena_.array({member(one_of({"k", "k", "j"}), null_value)});
    return by_keys(rarely() ? std::span<const Text>() : some_labels(), rarely() ? members({"k", "j"}) : key);
  }

  Identity some_node() { return node_kinds_[dice_(node_kinds_.size())]; }

  End end_kind(bool may_be_open, uint32_t usual_mode) {
    if (may_be_open && dice_(4) == 3) return {GRAFT_END_ANY, {}};
    const Identity node = some_node();
    return {is_targets_id(node.by) ? uint32_t{GRAFT_END_MATCH} : rarely() ? dice_(3) : usual_mode, node};
  }

  Change change_kind() {
    constexpr std::array<uint8_t, 7> operations{GRAFT_MERGE,  GRAFT_MERGE,  GRAFT_MERGE, GRAFT_UPDATE,
                                                GRAFT_UPDATE, GRAFT_DELETE, GRAFT_CREATE};
    Change change = node_change(operations[dice_(operations.size())], some_node());
    const bool is_delete = change.operation == GRAFT_DELETE;
    const bool only_finds = is_delete || change.operation == GRAFT_UPDATE;
    if (dice_(5) >= 3) {
      const uint32_t mode = only_finds ? uint32_t{GRAFT_END_MATCH} : dice_(2);
      const auto types = is_delete && rarely() ? std::span<const Text>() : type();
      Identity identity = by_keys(types, dice_(2) == 0 ? std::span<const Member>() : members({"k", "p"}));
      if (rarely()) identity = by_id(GRAFT_BY_SOURCE_ID + (only_finds ? dice_(3) : 0), "", types);
      change = relationship_change(change.operation, identity,
                                   arena_.array({end_kind(only_finds, mode), end_kind(only_finds, mode)}));
    } else if (is_targets_id(change.identity.by) && !only_finds) {
      change.operation = GRAFT_UPDATE;
    }
    if (dice_(4) != 3) change.flags |= GRAFT_DETACH;
    for (const uint16_t flag : {GRAFT_REPLACE_PROPERTIES, GRAFT_REPLACE_LABELS, GRAFT_ONE_MATCH}) {
      if (rarely()) change.flags |= flag;
    }
    // A sink refuses a change that would overwrite the source id that finds its element.
    const char* id_or_other = change.identity.by == GRAFT_BY_SOURCE_ID ? "q" : "sourceId";
    set_properties(change, dice_(3) == 2 ? members({"k", "j", "p", id_or_other}) : members({"p", "q"}));
    if (dice_(5) == 4) set_added_labels(change, some_labels());
    if (dice_(5) == 4) set_removed_labels(change, some_labels());
    if (is_delete && dice_(4) == 3) set_spared(change, arena_.array({some_node(), some_node()}));
    return change;
  }

  Value value() {
    const uint32_t number = dice_(value_count_);
    return rarely() ? make_float(number) : make_int(number);
  }

  std::string_view id() { return std::string_view("0123").substr(dice_(value_count_), 1); }

  Identity with_new_values(Identity identity) {
    const auto filled = arena_.copy(keys(identity));
    for (Member& key : filled) key.value = value();
    identity.keys = filled.data();
    if (identity.by != GRAFT_BY_KEYS) identity.id = text(id());
    return identity;
  }

  Change with_new_values(Change change) {
    change.identity = with_new_values(change.identity);
    const auto new_ends = arena_.copy(ends(change));
    for (End& end : new_ends) end.node = with_new_values(end.node);
    change.ends = new_ends.data();
    const auto new_spared = arena_.copy(spared(change));
    for (Identity& node : new_spared) node = with_new_values(node);
    set_spared(change, new_spared);
    const auto filled = arena_.copy(properties(change));
    for (auto& [name, content] : filled) {
      const Value* key = find(keys(change.identity), view(name));
      content = view(name) == "sourceId" ? make_string(id()) : value();
      if (key != nullptr && dice_(4) != 3) content = *key;
      if (rarely()) content = null_value;
    }
    set_properties(change, filled);
    return change;
  }

  const Dice& dice_;
  Arena arena_;
  uint32_t value_count_;
  std::vector<Identity> node_kinds_;
  std::vector<Change> kinds_;
};

std::string describe(const Identity& identity) {
  std::string text;
  for (const Text label : labels(identity)) text += fmt::format(":{}", view(label));
  if (identity.by != GRAFT_BY_KEYS) return fmt::format("{} id{} {}", text, identity.by, view(identity.id));
  return text + render(make_map(keys(identity)));
}

}  // namespace

Sample random_sample(const Dice& dice, uint32_t max_changes) {
  Sample sample;
  const Arena arena = sample.memory->arena();
  Generator generator(dice, arena);
  sample.target.constraints = generator.constraints();
  sample.target.rows_for_columns = 1 + dice(4);
  MemoryGraph graph(sample.target);
  for (uint32_t count = dice(10); count > 0; --count) {
    const Change change = generator.setup_change();
    try {
      graph.apply(change);
      sample.setup.push_back(change);
    } catch (const Error&) {
      continue;
    }
  }
  // The ids of new elements depend on the order in which they are made, so those that changes name are used up here.
  sample.setup.insert(sample.setup.end(), 4, node_change(GRAFT_CREATE, by_keys({}, {})));
  for (uint32_t count = 1 + dice(max_changes); count > 0; --count) {
    sample.items.push_back({nullptr, arena.make(generator.change()), 1, dice(3), std::ssize(sample.items)});
  }
  return sample;
}

std::string describe(const Change& change) {
  constexpr std::array<std::string_view, 4> verbs{"create", "merge", "update", "delete"};
  const auto names = [](std::span<const Text> labels) {
    return labels | std::views::transform([](Text label) { return view(label); });
  };
  std::string text = fmt::format("{} {}", verbs[change.operation], describe(change.identity));
  for (const End& end : ends(change)) text += fmt::format(" end{}({})", end.mode, describe(end.node));
  for (const Identity& node : spared(change)) text += fmt::format(" spare({})", describe(node));
  return fmt::format("{} flags {} set {} add {} remove {}", text, change.flags, render(make_map(properties(change))),
                     names(added_labels(change)), names(removed_labels(change)));
}

std::string describe(const Sample& sample) {
  std::string text;
  for (const Constraint& constraint : sample.target.constraints) {
    text += fmt::format("unique {} {}\n", constraint.label, constraint.properties);
  }
  for (const Change& change : sample.setup) text += "setup " + describe(change) + "\n";
  for (const Item& item : sample.items) text += fmt::format("span {}: {}\n", item.span, describe(*item.changes));
  return text;
}

}  // namespace graft::graph::test
