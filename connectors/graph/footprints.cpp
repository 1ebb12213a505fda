#include "connectors/graph/footprints.hpp"

#include <map>
#include <numeric>
#include <set>
#include <unordered_set>

#include "connectors/graph/name_sets.hpp"
#include "connectors/graph/validity.hpp"
#include "graft/abi_sweep.h"

namespace graft::graph {
namespace {

enum FixedArea : uint32_t { all_nodes, all_relationships, reach_of_deletes, fixed_area_count };

// Groups are parties too, and are numbered after these.
enum FixedParty : uint32_t {
  labelled,
  unlabelled,
  detaches,
  needs_no_relationships,
  reaches_unnamed_nodes,
  takes_values,
  frees_values,
  fixed_party_count
};

struct Rule {
  std::string_view label;
  NameSet properties;
  bool is_unique;
};

using GroupKey = std::pair<uint32_t, NameSet>;

// A family of nodes, or a type of relationships.
struct Kin {
  uint32_t area = 0;
  uint32_t values_area = 0;
  std::vector<const Rule*> rules;
  std::map<GroupKey, uint32_t> groups;
  std::array<bool, 2> has_open_end{};
  std::map<std::array<uint32_t, 2>, uint32_t> pair_areas;

  bool has_unique_rule() const { return std::ranges::any_of(rules, &Rule::is_unique); }
};

GroupKey group_key(const Selector& selector) {
  return {is_targets_id(selector.by) ? selector.by : uint32_t{GRAFT_BY_KEYS}, selector.keys};
}

std::vector<uint32_t> key_sources(const Shape& shape) {
  std::vector<uint32_t> sources(shape.identity.keys.size());
  std::iota(sources.begin(), sources.end(), 0);
  return sources;
}

// Leaves out a key that is written again: if its value changes, the change is treated as moving.
bool writes(const Shape& shape, std::string_view property) {
  if (shape.operation != GRAFT_CREATE && contains(shape.identity.keys, property)) return false;
  return shape.has(GRAFT_REPLACE_PROPERTIES) || contains(shape.properties, property);
}

bool edits_under(const Shape& shape, const Rule& rule) {
  return contains(shape.added_labels, rule.label) || contains(shape.removed_labels, rule.label) ||
         (shape.has(GRAFT_REPLACE_LABELS) && !contains(shape.identity.labels, rule.label)) ||
         std::ranges::any_of(rule.properties, [&](std::string_view name) { return writes(shape, name); });
}

// Whether changes that compete for a value under the rule are in one slot anyway.
bool covers(const NameSet& slot_keys, const Rule& rule) {
  return !slot_keys.empty() && includes(rule.properties, slot_keys);
}

void add(Form& form, const Access& access) {
  form.footprint.accesses.push_back(access);
  form.once_merged.accesses.push_back(access);
}

// One change may free a unique value that another takes, and nothing in them shows it.
void apply_rules(Form& form, const Kin& kin, const NameSet& slot_keys) {
  const Shape& shape = form.shape;
  bool edits = false;
  bool takes = false;
  bool frees = false;
  for (const Rule* rule : kin.rules) {
    const bool edits_here = edits_under(shape, *rule);
    form.is_constrained |= edits_here;
    if (!rule->is_unique || covers(slot_keys, *rule)) continue;
    edits |= edits_here;
    takes |= shape.may_create() && includes(shape.identity.keys, rule->properties);
    frees |= shape.operation == GRAFT_DELETE;
  }
  if (edits && shape.operation != GRAFT_CREATE) return add(form, {kin.values_area, no_party, Mode::alter});
  if (edits || takes || frees) {
    form.footprint.accesses.push_back({kin.values_area, frees ? frees_values : takes_values, Mode::alter});
  }
}

class Surveyor {
 public:
  Surveyor(const Families& families, const Target& target) : families_(families) {
    for (const Constraint& constraint : target.constraints) {
      const Rule* rule = &rules_.emplace_back(constraint.label, name_set(constraint.properties), constraint.is_unique);
      const bool is_node = constraint.entity == GRAFT_NODE;
      (is_node ? family(families.of(constraint.label)) : type(constraint.label)).rules.push_back(rule);
      (is_node ? family(Families::wild) : type("")).rules.push_back(rule);
    }
  }

  Layout survey(std::deque<Form>& forms) {
    const auto each = [&](uint8_t entity, void (Surveyor::*visit)(Form&)) {
      for (Form& form : forms) {
        if (form.shape.entity == entity) (this->*visit)(form);
      }
    };
    has_one_type_ = std::ranges::any_of(forms, [](const Form& form) { return form.shape.has(GRAFT_SWEEP); });
    each(GRAFT_NODE, &Surveyor::group_matching_node);
    each(GRAFT_NODE, &Surveyor::group_created_node);
    each(GRAFT_NODE, &Surveyor::place_node);
    each(GRAFT_RELATIONSHIP, &Surveyor::note_open_ends);
    each(GRAFT_RELATIONSHIP, &Surveyor::place_relationship);
    each(GRAFT_RELATIONSHIP, &Surveyor::guard_relationship);
    return layout_;
  }

 private:
  uint32_t new_area() { return static_cast<uint32_t>(layout_.area_count++); }

  Kin& prepared(Kin& kin) {
    if (kin.area == 0) {
      kin.area = new_area();
      kin.values_area = new_area();
    }
    return kin;
  }

  Kin& family(uint32_t index) { return prepared(node_kins_[index]); }
  Kin& type(std::string_view name) { return prepared(types_[name]); }

  bool is_typeless(const Selector& relationship) const { return has_one_type_ || relationship.labels.empty(); }

  Kin& kin_of(const Form& form) {
    const Selector& identity = form.shape.identity;
    if (form.shape.entity == GRAFT_NODE) return family(families_.of(identity));
    return type(is_typeless(identity) ? "" : identity.labels[0]);
  }

  uint32_t group_in(auto& groups, const auto& key) {
    const auto [entry, is_new] = groups.try_emplace(key, next_party_);
    if (is_new) ++next_party_;
    return entry->second;
  }

  void group_matching_node(Form& form) {
    const Selector& identity = form.shape.identity;
    (identity.labels.empty() ? has_unlabelled_ : has_labelled_) = true;
    if (form.shape.operation == GRAFT_CREATE) return;
    form.group = group_in(kin_of(form).groups, group_key(identity));
    form.slot_sources = key_sources(form.shape);
    key_names_.insert(identity.keys.begin(), identity.keys.end());
  }

  // A create names no key, but others will find its node by one of its properties.
  const GroupKey* group_that_finds(const Form& create) {
    for (const auto& [key, group] : kin_of(create).groups) {
      if (!key.second.empty() && includes(create.shape.properties, key.second)) return &key;
    }
    return nullptr;
  }

  void group_created_node(Form& form) {
    if (form.shape.operation != GRAFT_CREATE) return;
    const GroupKey* key = group_that_finds(form);
    if (key == nullptr) {
      group_in(kin_of(form).groups, unfound_);
      return;
    }
    form.group = kin_of(form).groups.at(*key);
    for (const std::string_view name : key->second) {
      form.slot_sources.push_back(form.property_sources[index_in(form.shape.properties, name)]);
    }
  }

  bool changes_watched_labels(const Shape& shape) const {
    const auto is_watched = [&](std::string_view label) { return families_.is_watched(label); };
    return std::ranges::any_of(shape.added_labels, is_watched) ||
           std::ranges::any_of(shape.removed_labels, is_watched) ||
           (shape.has(GRAFT_REPLACE_LABELS) &&
            families_.label_count(families_.of(shape.identity)) > shape.identity.labels.size());
  }

  bool writes_other_keys(const Shape& shape) const {
    return shape.has(GRAFT_REPLACE_PROPERTIES) || std::ranges::any_of(shape.properties, [&](std::string_view name) {
             return key_names_.contains(name) && writes(shape, name);
           });
  }

  void place_node(Form& form) {
    const Shape& shape = form.shape;
    const Kin& kin = kin_of(form);
    const bool is_create = shape.operation == GRAFT_CREATE;
    const GroupKey* finder = is_create ? group_that_finds(form) : nullptr;
    apply_rules(form, kin, !is_create ? shape.identity.keys : (finder != nullptr ? *finder : unfound_).second);

    const bool is_contested = kin.groups.size() > 1 || (has_labelled_ && has_unlabelled_);
    if (is_contested) layout_.slots_tell_nodes_apart = false;
    if (changes_watched_labels(shape) || (is_contested && (form.is_constrained || writes_other_keys(shape)))) {
      form.once_merged.mode = Mode::alter;
    } else if (shape.edits()) {
      form.once_merged.mode = Mode::edit;
    }
    form.footprint.mode = shape.operation == GRAFT_UPDATE ? form.once_merged.mode : Mode::alter;

    const uint32_t side = shape.identity.labels.empty() ? unlabelled : labelled;
    const uint32_t group = form.group != no_slot ? form.group : kin.groups.at(unfound_);
    for (Footprint* footprint : {&form.footprint, &form.once_merged}) {
      if (has_labelled_ && has_unlabelled_) footprint->accesses.push_back({all_nodes, side, footprint->mode});
      footprint->accesses.push_back({kin.area, group, footprint->mode});
    }
    if (!is_create) form.when_moving = {{all_nodes, side, Mode::alter}, {kin.area, no_party, Mode::alter}};
    if (shape.operation == GRAFT_DELETE) {
      add(form, {reach_of_deletes, shape.has(GRAFT_DETACH) ? detaches : needs_no_relationships, Mode::alter});
    }
    form.reports_labels =
        families_.are_several() && side == labelled && !is_create && (shape.edits() || shape.operation == GRAFT_DELETE);
  }

  static bool is_open(const Form& form) { return form.ends[0] == nullptr || form.ends[1] == nullptr; }

  bool is_told_by_key(const Form& form) {
    const Selector& identity = form.shape.identity;
    if (identity.keys.empty() || form.shape.has(GRAFT_SWEEP)) return false;
    return identity.by != GRAFT_BY_KEYS || is_open(form) ||
           std::ranges::any_of(kin_of(form).rules,
                               [&](const Rule* rule) { return rule->is_unique && covers(identity.keys, *rule); });
  }

  // A type with an open end anywhere in the batch is told apart by its other end alone.
  void note_open_ends(Form& form) {
    if (is_told_by_key(form)) return;
    for (size_t side = 0; side < 2; ++side) kin_of(form).has_open_end[side] |= form.ends[side] == nullptr;
  }

  void place_by_ends(Form& form, Kin& kin) {
    std::array<uint32_t, 2> end_families{no_slot, no_slot};
    std::array<uint32_t, 3> groups{no_slot, no_slot, kin.area};
    bool has_unfound_end = false;
    for (size_t side = 0; side < 2; ++side) {
      if (kin.has_open_end[side]) continue;
      form.slot_ends[side] = true;
      end_families[side] = families_.of(form.ends[side]->shape.identity);
      groups[side] = form.ends[side]->group;
      has_unfound_end |= groups[side] == no_slot;
    }
    form.group = group_in(pair_groups_, groups);
    if (has_unfound_end || std::ranges::contains(end_families, Families::wild)) {
      return add(form, {kin.area, form.group, Mode::alter});
    }
    uint32_t& pair_area = kin.pair_areas[end_families];
    if (pair_area == 0) pair_area = new_area();
    add(form, {kin.area, labelled, Mode::alter});
    add(form, {pair_area, form.group, Mode::alter});
  }

  void place_relationship(Form& form) {
    const Selector& identity = form.shape.identity;
    Kin& kin = kin_of(form);
    const bool by_key = is_told_by_key(form);
    form.footprint.mode = form.once_merged.mode = Mode::alter;
    add(form, {all_relationships, is_typeless(identity) ? unlabelled : labelled, Mode::alter});
    if (by_key) {
      form.group = group_in(kin.groups, group_key(identity));
      form.slot_sources = key_sources(form.shape);
      add(form, {kin.area, form.group, Mode::alter});
    } else {
      place_by_ends(form, kin);
    }
    apply_rules(form, kin, by_key ? identity.keys : NameSet());
    if (by_key || kin.has_unique_rule()) form.when_moving = {{kin.area, no_party, Mode::alter}};
    // Deleting any node may take such a relationship away, or free the value that it needs.
    if (is_open(form) || kin.has_unique_rule()) add(form, {reach_of_deletes, reaches_unnamed_nodes, Mode::alter});
  }

  void guard_relationship(Form& form) { form.reports_labels = kin_of(form).pair_areas.size() > 1; }

  const Families& families_;
  const GroupKey unfound_{no_slot, {}};  // of creates that no key in the batch finds
  std::deque<Rule> rules_;
  std::map<uint32_t, Kin> node_kins_;
  std::map<std::string_view, Kin> types_;  // a delete without a type is of the empty one
  std::map<std::array<uint32_t, 3>, uint32_t> pair_groups_;
  std::unordered_set<std::string_view> key_names_;
  // A sweep meets every type, so its batch tells relationships apart by their ends alone.
  bool has_one_type_ = false;
  bool has_labelled_ = false;
  bool has_unlabelled_ = false;
  uint32_t next_party_ = fixed_party_count;
  Layout layout_{.area_count = fixed_area_count};
};

}  // namespace

Layout assign_footprints(std::deque<Form>& forms, const Families& families, const Target& target) {
  return Surveyor(families, target).survey(forms);
}

}  // namespace graft::graph
