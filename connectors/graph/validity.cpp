#include "connectors/graph/validity.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "graft/abi_sweep.h"
#include "graft/error.hpp"

namespace graft::graph {
namespace {

void check_name(Text name, std::string_view what) {
  if (name.size == 0) throw bad_record(fmt::format("{} is empty", what));
  if (view(name).contains('\0')) throw bad_record(fmt::format("{} holds a NUL character", what));
}

void check_labels(std::span<const Text> labels) {
  for (const Text label : labels) check_name(label, "a label or type");
}

bool is_number(const Value& value) { return value.kind == GRAFT_INT || value.kind == GRAFT_FLOAT; }
bool is_nan(const Value& value) { return value.kind == GRAFT_FLOAT && std::isnan(value.as.real); }

bool is_storable_alone(const Value& value) {
  return value.kind != GRAFT_MAP && value.kind != GRAFT_PAIRS && value.kind != GRAFT_DECIMAL &&
         value.kind <= GRAFT_POINT;
}

void check_property(const Member& property) {
  check_name(property.name, "a property's name");
  const auto refuse = [&](std::string_view reason) {
    throw bad_record(fmt::format("the property '{}' cannot be stored: it is {}", view(property.name), reason));
  };
  if (!is_storable_alone(property.value)) refuse(kind_name(property.value));
  const auto list = items(property.value);
  for (const Value& item : list) {
    if (!is_storable_alone(item) || is_null(item) || item.kind == GRAFT_LIST || item.kind == GRAFT_BYTES) {
      refuse(fmt::format("a list that holds {}", kind_name(item)));
    }
    if (item.kind != list[0].kind && !(is_number(item) && is_number(list[0]))) {
      refuse(fmt::format("a list that holds both {} and {}", kind_name(list[0]), kind_name(item)));
    }
    if (item.kind == GRAFT_POINT && item.as.point->srid != list[0].as.point->srid) {
      refuse("a list of points in different coordinate systems");
    }
  }
}

void check_identity(const Identity& identity, bool may_create) {
  if (identity.by > GRAFT_BY_INTERNAL_ID) throw bad_record("an identity is of an unknown kind");
  check_labels(labels(identity));
  if (identity.by != GRAFT_BY_KEYS) {
    if (may_create && is_targets_id(identity.by)) throw bad_record("nothing can be created with the target's own id");
    id_value(identity);
    return;
  }
  for (const Member& key : keys(identity)) {
    check_property(key);
    if (is_null(key.value) || is_nan(key.value) || std::ranges::any_of(items(key.value), is_nan)) {
      throw bad_record(fmt::format("the key '{}' is {}", view(key.name), is_null(key.value) ? "null" : "NaN"));
    }
  }
}

bool has_form_of_sweep(const Change& change) {
  if (change.entity != GRAFT_RELATIONSHIP || change.operation != GRAFT_DELETE) return false;
  const auto& [mode, from] = change.ends[0];
  const auto is_like_from = [&](const Identity& node) {
    return node.by == GRAFT_BY_KEYS && node.label_count == 1 && node.key_count == 1 &&
           view(node.labels[0]) == view(from.labels[0]) && view(node.keys[0].name) == view(from.keys[0].name);
  };
  const Value* mark = find(keys(change.identity), GRAFT_HELD);
  return (change.flags == GRAFT_SWEEP ||
          (change.flags == (GRAFT_SWEEP | GRAFT_SWEEP_FROM) && spared(change).empty())) &&
         change.identity.by == GRAFT_BY_KEYS && change.identity.label_count == 0 && change.identity.key_count == 1 &&
         mark != nullptr && mark->kind == GRAFT_BOOL && mark->as.integer != 0 && mode == GRAFT_END_MATCH &&
         change.ends[1].mode == GRAFT_END_ANY && is_like_from(from) &&
         std::ranges::all_of(spared(change), is_like_from);
}

}  // namespace

Value id_value(const Identity& identity) {
  const std::string_view id = view(identity.id);
  if (identity.by != GRAFT_BY_INTERNAL_ID) return make_string(id);
  int64_t number = 0;
  const auto [end, error] = std::from_chars(id.data(), id.data() + id.size(), number);
  if (error != std::errc() || end != id.data() + id.size()) throw bad_record("an internal id is not an integer");
  return make_int(number);
}

void check_change(const Change& change) {
  if (change.entity > GRAFT_RELATIONSHIP || change.operation > GRAFT_DELETE) {
    throw bad_record("a change is of an unknown kind");
  }
  const bool may_create = change.operation == GRAFT_CREATE || change.operation == GRAFT_MERGE;
  check_identity(change.identity, may_create);
  if (change.entity == GRAFT_RELATIONSHIP && change.identity.label_count != 1 &&
      (change.identity.label_count > 1 || change.operation != GRAFT_DELETE)) {
    throw bad_record("a relationship needs one type");
  }
  for (const End& end : ends(change)) {
    if (end.mode > GRAFT_END_ANY) throw bad_record("an end is of an unknown kind");
    if (end.mode != GRAFT_END_ANY) {
      check_identity(end.node, end.mode != GRAFT_END_MATCH);
    } else if (may_create) {
      throw bad_record("a relationship cannot be created with an end left open");
    }
  }
  for (const Member& property : properties(change)) check_property(property);
  check_labels(added_labels(change));
  check_labels(removed_labels(change));
  for (const Identity& identity : spared(change)) check_identity(identity, false);
  if ((change.flags & (GRAFT_SWEEP | GRAFT_SWEEP_FROM)) != 0 && !has_form_of_sweep(change)) {
    throw bad_record("a change that sweeps is not of the form that abi_sweep.h gives");
  }
}

}  // namespace graft::graph
