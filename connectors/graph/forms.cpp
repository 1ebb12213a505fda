#include "connectors/graph/forms.hpp"

#include <cstring>
#include <ranges>

#include "connectors/graph/hints.hpp"
#include "connectors/graph/name_sets.hpp"
#include "connectors/graph/values.hpp"
#include "graft/abi_sweep.h"

namespace graft::graph {
namespace {

// Names are never empty and hold no NUL, so one NUL ends a name and another a list.
template <class Put>
void spell(const Change& change, Put put) {
  const auto put_labels = [&](std::span<const Text> names) {
    for (const Text name : names) put(name);
    put(text(""));
  };
  const auto put_members = [&](std::span<const Member> members) {
    for (const Member& each : members) put(each.name);
    put(text(""));
  };
  put_labels(labels(change.identity));
  put_members(keys(change.identity));
  put_members(properties(change));
  put_labels(added_labels(change));
  put_labels(removed_labels(change));
}

// All that tells forms apart but the names and the ends.
uint64_t manner_of(const Change& change) {
  const uint64_t kind =
      change.entity | change.operation << 8U | static_cast<uint64_t>(change.flags & ~hint::all) << 16U;
  return kind | uint64_t{change.identity.by} << 33U | uint64_t{change.spared_count > 0} << 32U;
}

uint64_t indexes_of(const std::array<const Form*, 2>& ends) {
  const auto index = [](const Form* end) -> uint64_t { return end != nullptr ? end->index : no_slot; };
  return index(ends[0]) << 32U | index(ends[1]);
}

uint64_t rough_hash(const Change& change, const std::array<const Form*, 2>& ends) {
  uint64_t hash = change.property_count;
  for (const auto names : {labels(change.identity), added_labels(change)}) {
    if (names.empty()) continue;
    for (const char letter : view(names[0])) hash = hash * 33 + static_cast<uint8_t>(letter);
  }
  return mix(hash + manner_of(change) * 31, indexes_of(ends));
}

bool have_same_names(const Change& one, const Change& other) {
  // Most names of a batch are shared.
  const auto same = [](Text left, Text right) {
    return left.size == right.size && (left.data == right.data || view(left) == view(right));
  };
  const auto same_name = [&](const Member& left, const Member& right) { return same(left.name, right.name); };
  return std::ranges::equal(labels(one.identity), labels(other.identity), same) &&
         std::ranges::equal(keys(one.identity), keys(other.identity), same_name) &&
         std::ranges::equal(properties(one), properties(other), same_name) &&
         std::ranges::equal(added_labels(one), added_labels(other), same) &&
         std::ranges::equal(removed_labels(one), removed_labels(other), same);
}

void write_signature(std::string& signature, const Change& change, const std::array<const Form*, 2>& ends) {
  const std::array head{manner_of(change), indexes_of(ends)};
  size_t size = sizeof(head);
  spell(change, [&](Text name) { size += name.size + 1; });
  signature.resize_and_overwrite(size, [&](char* out, size_t) {
    std::memcpy(out, head.data(), sizeof(head));
    out += sizeof(head);
    spell(change, [&](Text name) {
      out = std::copy_n(name.data, name.size, out);
      *out++ = '\0';
    });
    return size;
  });
}

NameSet names_of(std::span<const Member> members) {
  return name_set(members | std::views::transform([](const Member& each) { return view(each.name); }));
}

// Flags that could have no effect are dropped, so that they part no statements.
uint16_t effective_flags(const Change& change) {
  const bool is_node = change.entity == GRAFT_NODE;
  if (change.operation == GRAFT_CREATE) return change.flags & (is_node ? GRAFT_REPLACE_LABELS : 0);
  if (change.operation == GRAFT_DELETE) {
    return change.flags & ((is_node ? GRAFT_DETACH : GRAFT_ONE_MATCH) | (GRAFT_SWEEP | GRAFT_SWEEP_FROM));
  }
  return change.flags & (GRAFT_REPLACE_PROPERTIES | (is_node ? GRAFT_REPLACE_LABELS : GRAFT_ONE_MATCH));
}

uint32_t end_mode(const Form* end) {
  if (end == nullptr) return GRAFT_END_ANY;
  if (end->shape.operation == GRAFT_UPDATE) return GRAFT_END_MATCH;
  return end->shape.operation == GRAFT_MERGE ? GRAFT_END_MERGE : GRAFT_END_CREATE;
}

void describe_edits(Form& form, const Change& change) {
  Shape& shape = form.shape;
  const NameSet& key_names = shape.identity.keys;
  if (change.entity == GRAFT_NODE) {
    const NameSet added = name_set(added_labels(change));
    shape.removed_labels = without(name_set(removed_labels(change)), added);
    shape.added_labels = without(added, shape.identity.labels);
  }
  shape.properties = names_of(properties(change));
  const bool writes_keys = change.operation == GRAFT_CREATE || shape.has(GRAFT_REPLACE_PROPERTIES);
  if (writes_keys) shape.properties = joined(shape.properties, without(key_names, {""}));
  form.property_sources.resize(shape.properties.size());
  for (uint32_t key = 0; key < key_names.size(); ++key) {
    if (contains(shape.properties, key_names[key]))
      form.property_sources[index_in(shape.properties, key_names[key])] = key;
  }
  auto source = static_cast<uint32_t>(key_names.size());
  for (const Member& each : properties(change)) {
    form.property_sources[index_in(shape.properties, view(each.name))] = source++;
  }
  for (uint32_t key = 0; key < key_names.size(); ++key) {
    if (!contains(shape.properties, key_names[key])) continue;
    source = form.property_sources[index_in(shape.properties, key_names[key])];
    if (source != key) form.rewritten_keys.emplace_back(key, source);
  }
}

Form describe(const Change& change, const std::array<const Form*, 2>& ends, const Target& target) {
  Form form{.example = change, .ends = ends};
  Shape& shape = form.shape;
  shape.entity = change.entity;
  shape.operation = change.operation;
  shape.flags = effective_flags(change);
  shape.identity = selector_of(change.entity, change.identity, target);
  for (size_t side = 0; side < 2; ++side) {
    if (ends[side] != nullptr) shape.ends[side] = {end_mode(ends[side]), ends[side]->shape.identity};
  }
  if (change.identity.by == GRAFT_BY_KEYS) {
    form.key_order.resize(shape.identity.keys.size());
    for (uint32_t given = 0; given < change.identity.key_count; ++given) {
      form.key_order[index_in(shape.identity.keys, view(change.identity.keys[given].name))] = given;
    }
  }
  if (change.operation == GRAFT_DELETE) {
    shape.spares = change.spared_count > 0 && (ends[0] == nullptr || ends[1] == nullptr);
  } else {
    describe_edits(form, change);
  }
  return form;
}

}  // namespace

Selector selector_of(uint8_t entity, const Identity& identity, const Target& target) {
  Selector selector{.by = identity.by};
  if (entity == GRAFT_RELATIONSHIP || identity.by == GRAFT_BY_KEYS) selector.labels = name_set(labels(identity));
  if (identity.by == GRAFT_BY_KEYS) {
    selector.keys = names_of(keys(identity));
  } else if (identity.by == GRAFT_BY_SOURCE_ID) {
    if (entity == GRAFT_NODE) selector.labels = {target.source_label};
    selector.keys = {target.source_property};
  } else {
    selector.keys = {""};
  }
  return selector;
}

const Form& Forms::of(const Change& change, const std::array<const Form*, 2>& ends) {
  const Form*& likely = likely_[rough_hash(change, ends) % likely_.size()];
  if (likely == nullptr || likely->ends != ends || manner_of(likely->example) != manner_of(change) ||
      !have_same_names(likely->example, change)) {
    likely = &by_signature(change, ends);
  }
  return *likely;
}

const Form& Forms::by_signature(const Change& change, const std::array<const Form*, 2>& ends) {
  write_signature(signature_, change, ends);
  const Form*& known = by_signature_[signature_];
  if (known == nullptr) {
    Form& form = forms_.emplace_back(describe(change, ends, target_));
    form.index = static_cast<uint32_t>(forms_.size() - 1);
    known = &form;
  }
  return *known;
}

}  // namespace graft::graph
