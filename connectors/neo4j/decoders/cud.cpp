// Records that spell out a create, merge, update or delete.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "connectors/values/value_reader.hpp"
#include "decoders.hpp"
#include "field.hpp"
#include "graft/plugin.hpp"

namespace graft::neo4j {
namespace {

class Cud {
 public:
  static constexpr const char* name = "cud";
  static constexpr const char* doc = "Reads records that spell out a create, merge, update or delete.";

  static Options options() {
    return ValueReader::options_after({
        Option::boolean("detach", "Whether a node's delete that does not say takes its relationships with it.")
            .fallback("false"),
        Option::boolean("strict", "Refuse a member that is unknown or would have no effect.").fallback("true"),
        Option::text("relationship.ids", "Whether a relationship's ids are matched or ignored.")
            .choices("match,ignore")
            .fallback("match"),
        Option::text("relationship.matches", "How many relationships an operation without ids changes.")
            .choices("all,one")
            .fallback("all"),
        Option::boolean("element.ids", "Read _elementId as the target's own id, and not as an ordinary key.")
            .fallback("true"),
    });
  }

  Cud(const Settings& settings, Host /*host*/)
      : reader_(settings),
        detach_(settings.boolean("detach")),
        strict_(settings.boolean("strict")),
        relationship_ids_(settings.text("relationship.ids") == "match"),
        one_match_(settings.text("relationship.matches") == "one"),
        element_ids_(settings.boolean("element.ids")) {}

  void decode(Call call, const Record& record, Output<Change> output) const {
    const Value value = reader_.value(record.value, call.arena());
    const Field root(value, "value");
    if (value.kind == GRAFT_MAP) return output.add(change(root, call.arena()));
    if (value.kind != GRAFT_LIST) root.expected("a CUD operation or a list of them");
    for (const Value& item : items(value)) output.add(change(root.item(item), call.arena()));
  }

 private:
  static_assert(GRAFT_NODE == 0 && GRAFT_CREATE == 0 && GRAFT_MERGE == 1 && GRAFT_UPDATE == 2 && GRAFT_END_MATCH == 0 &&
                    GRAFT_END_MERGE == 1,
                "choices are listed in the order of the constants");

  Change change(const Field& message, Arena arena) const {
    Change change{};
    change.entity = static_cast<uint8_t>(message["type"].one_of({"node", "relationship"}));
    change.operation = static_cast<uint8_t>(message["op"].one_of({"create", "merge", "update", "delete"}));
    const Field properties = message["properties"];
    if (change.operation != GRAFT_DELETE) {
      set_properties(change, properties.map());
    } else if (!properties.map().empty() && (strict_ || change.entity == GRAFT_NODE)) {
      // Even without `strict`: whoever sent them may think that they narrow the delete.
      properties.refuse("has no effect on a delete, which matches on ids alone");
    }
    if (change.entity == GRAFT_NODE) {
      read_node(message, change, arena);
    } else {
      read_relationship(message, change, arena);
    }
    return change;
  }

  void read_node(const Field& message, Change& change, Arena arena) const {
    check_members(message, {"type", "op", "labels", "ids", "properties", "detach"});
    const auto labels = message["labels"].names(arena);
    change.identity = change.operation == GRAFT_CREATE ? identity_of_new(message["ids"], labels)
                                                       : node_identity(message["ids"], labels, arena);
    never_merge_by_id(message, change);

    const Field detach = message["detach"];
    if (!detach.is_null() && detach.value().kind != GRAFT_BOOL) detach.expected("a boolean");
    const bool asked = !detach.is_null() && detach.value().as.integer != 0;
    if (change.operation != GRAFT_DELETE) {
      if (asked && strict_) detach.refuse("has no effect unless op is delete");
    } else if (detach.is_null() ? detach_ : asked) {
      change.flags = GRAFT_DETACH;
    }
  }

  void read_relationship(const Field& message, Change& change, Arena arena) const {
    check_members(message, {"type", "op", "rel_type", "ids", "properties", "from", "to"});
    const auto type = arena.array({text(message["rel_type"].text())});
    if (!relationship_ids_) {
      change.identity = by_keys(type, {});
    } else if (change.operation == GRAFT_CREATE) {
      change.identity = identity_of_new(message["ids"], type);
    } else {
      change.identity = identity(message["ids"], type, arena);
    }
    const bool may_make_ends = change.operation == GRAFT_CREATE || change.operation == GRAFT_MERGE;
    change.ends =
        arena.array({end(message["from"], may_make_ends, arena), end(message["to"], may_make_ends, arena)}).data();
    never_merge_by_id(message, change);
    const bool is_keyless = change.identity.by == GRAFT_BY_KEYS && change.identity.key_count == 0;
    if (one_match_ && is_keyless && change.operation != GRAFT_CREATE) change.flags = GRAFT_ONE_MATCH;
  }

  End end(const Field& field, bool may_make, Arena arena) const {
    const Field op = field["op"];
    check_members(field, {"labels", "ids", "op"});
    End end{op.is_null() ? uint32_t{GRAFT_END_MATCH} : static_cast<uint32_t>(op.one_of({"match", "merge", "create"})),
            node_identity(field["ids"], field["labels"].names(arena), arena)};
    if (end.mode == GRAFT_END_MATCH) return end;
    if (!may_make || end.node.by != GRAFT_BY_KEYS) {
      if (strict_)
        op.refuse(may_make ? "must be match with the target's own id" : "must be match in an update or delete");
      end.mode = GRAFT_END_MATCH;
    } else if (end.node.label_count == 0) {
      field["labels"].refuse("must name a label for an end that may be created");
    }
    return end;
  }

  Identity identity_of_new(const Field& ids, std::span<const Text> labels) const {
    if (strict_ && !ids.map().empty()) ids.refuse("has no effect on a create: put the keys among the properties");
    return by_keys(labels, {});
  }

  Identity node_identity(const Field& ids, std::span<const Text> labels, Arena arena) const {
    if (ids.map().empty()) ids.refuse("must hold at least one key");
    return identity(ids, labels, arena);
  }

  Identity identity(const Field& ids, std::span<const Text> labels, Arena arena) const {
    const auto keys = ids.keys(arena);
    if (const Value* id = find(keys, "_id")) {
      if (id->kind != GRAFT_INT) ids["_id"].expected("an integer, the target's own id");
      return by_id(GRAFT_BY_INTERNAL_ID, arena.copy(fmt::format_int(id->as.integer).c_str()), labels);
    }
    if (element_ids_ && find(keys, "_elementId") != nullptr) {
      return by_id(GRAFT_BY_ELEMENT_ID, ids["_elementId"].text(), labels);
    }
    return by_keys(labels, keys);
  }

  void never_merge_by_id(const Field& message, Change& change) const {
    if (change.operation != GRAFT_MERGE || change.identity.by == GRAFT_BY_KEYS) return;
    if (strict_ || change.entity == GRAFT_RELATIONSHIP) {
      message["ids"].refuse("holds the target's own id, which cannot be merged: use update");
    }
    change.operation = GRAFT_UPDATE;
  }

  void check_members(const Field& field, std::initializer_list<std::string_view> known) const {
    if (!strict_) return;
    for (const Member& each : field.map()) {
      if (is_null(each.value) || std::ranges::contains(known, view(each.name))) continue;
      field.child(view(each.name), each.value).refuse(fmt::format("is not one of {}", fmt::join(known, ", ")));
    }
  }

  ValueReader reader_;
  bool detach_;
  bool strict_;
  bool relationship_ids_;
  bool one_match_;
  bool element_ids_;
};

}  // namespace

const graft_plugin* cud_decoder() { return decoder<Cud>(); }

}  // namespace graft::neo4j
