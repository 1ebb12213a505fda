// Reading and making graph changes. abi_data.h gives their meaning.
#pragma once

#include <span>

#include "value.hpp"

namespace graft {

using Change = graft_change;
using Identity = graft_identity;
using End = graft_end;

constexpr std::span<const Text> labels(const Identity& identity) { return {identity.labels, identity.label_count}; }
constexpr std::span<const Member> keys(const Identity& identity) { return {identity.keys, identity.key_count}; }
constexpr std::span<const Member> properties(const Change& change) {
  return {change.properties, change.property_count};
}
constexpr std::span<const Text> added_labels(const Change& change) {
  return {change.added_labels, change.added_label_count};
}
constexpr std::span<const Text> removed_labels(const Change& change) {
  return {change.removed_labels, change.removed_label_count};
}
constexpr std::span<const Identity> spared(const Change& change) { return {change.spared, change.spared_count}; }

// From and to; empty for a node.
constexpr std::span<const End> ends(const Change& change) {
  return {change.ends, change.entity == GRAFT_RELATIONSHIP ? 2U : 0U};
}

constexpr Identity by_keys(std::span<const Text> labels, std::span<const Member> keys) {
  return {GRAFT_BY_KEYS, static_cast<uint32_t>(labels.size()), labels.data(), keys.size(), keys.data(), {}};
}
constexpr Identity by_id(uint32_t kind, std::string_view id, std::span<const Text> labels = {}) {
  return {kind, static_cast<uint32_t>(labels.size()), labels.data(), 0, nullptr, text(id)};
}

constexpr Change node_change(uint8_t operation, const Identity& identity) {
  Change change{};
  change.operation = operation;
  change.identity = identity;
  return change;
}
constexpr Change relationship_change(uint8_t operation, const Identity& identity, std::span<const End> from_and_to) {
  Change change = node_change(operation, identity);
  change.entity = GRAFT_RELATIONSHIP;
  change.ends = from_and_to.data();
  return change;
}

constexpr void set_properties(Change& change, std::span<const Member> properties) {
  change.properties = properties.data();
  change.property_count = static_cast<uint32_t>(properties.size());
}
constexpr void set_added_labels(Change& change, std::span<const Text> labels) {
  change.added_labels = labels.data();
  change.added_label_count = static_cast<uint32_t>(labels.size());
}
constexpr void set_removed_labels(Change& change, std::span<const Text> labels) {
  change.removed_labels = labels.data();
  change.removed_label_count = static_cast<uint32_t>(labels.size());
}
constexpr void set_spared(Change& change, std::span<const Identity> identities) {
  change.spared = identities.data();
  change.spared_count = static_cast<uint32_t>(identities.size());
}

}  // namespace graft
