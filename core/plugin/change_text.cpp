#include "core/plugin/change_text.hpp"

#include <fmt/format.h>

#include <array>

#include "core/base/text.hpp"
#include "core/plugin/value_text.hpp"

namespace graft::core {
namespace {

std::string labels_text(std::span<const Text> labels) {
  std::string out;
  for (const Text label : labels) (out += ':') += view(label);
  return out;
}

std::string members_text(std::span<const Member> members) {
  std::string out;
  append_value(out, make_map(members));
  return out;
}

std::string identity_text(const Identity& identity) {
  constexpr std::array ids{"", "source id", "element id", "internal id"};
  std::string out = labels_text(labels(identity));
  if (identity.by != GRAFT_BY_KEYS) out += fmt::format(" {} {}", ids.at(identity.by), in_quotes(view(identity.id)));
  if (identity.key_count > 0) out += ' ' + members_text(keys(identity));
  return std::string(trim(out));
}

std::string end_text(const End& end) {
  constexpr std::array modes{"match", "merge", "create"};
  return end.mode == GRAFT_END_ANY ? "()" : fmt::format("({} {})", modes.at(end.mode), identity_text(end.node));
}

}  // namespace

std::string change_text(const Change& change) {
  constexpr std::array operations{"create", "merge", "update", "delete"};
  const auto has = [&](int flag) { return (change.flags & flag) != 0; };
  std::string out = fmt::format("{}{}{} ", has(GRAFT_DETACH) ? "detach " : "", operations.at(change.operation),
                                has(GRAFT_ONE_MATCH) ? " one" : "");
  if (change.entity == GRAFT_NODE) {
    out += fmt::format("({})", identity_text(change.identity));
  } else {
    out +=
        fmt::format("{}-[{}]->{}", end_text(change.ends[0]), identity_text(change.identity), end_text(change.ends[1]));
  }
  if (change.property_count > 0 || has(GRAFT_REPLACE_PROPERTIES)) {
    out += (has(GRAFT_REPLACE_PROPERTIES) ? " set only " : " set ") + members_text(properties(change));
  }
  if (change.added_label_count > 0 || has(GRAFT_REPLACE_LABELS)) {
    out += (has(GRAFT_REPLACE_LABELS) ? " label only " : " label ") + labels_text(added_labels(change));
  }
  if (change.removed_label_count > 0) out += " unlabel " + labels_text(removed_labels(change));
  for (const Identity& kept : spared(change)) out += fmt::format(" except ({})", identity_text(kept));
  return out;
}

}  // namespace graft::core
