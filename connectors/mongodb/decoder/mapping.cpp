#include "mapping.hpp"

#include <fmt/format.h>

#include <optional>
#include <unordered_set>

#include "extended_json.hpp"
#include "graft/abi_sweep.h"
#include "graft/error.hpp"

namespace graft::mongodb {
namespace {

// A sink's work on one node's relationships grows with their square, and names repeat those of the levels above.
constexpr size_t max_nodes = 20'000;
constexpr size_t max_name_bytes = size_t{8} << 20U;

constexpr std::array document_label{text("Document")};
constexpr std::array held{member(GRAFT_HELD, make_bool(true))};
constexpr std::string_view key_name = "_key";
constexpr std::string_view id_name = "_id";

// The mapping's own names, with any number of underscores: one more then never makes two fields alike.
bool is_reserved(std::string_view name) {
  if (!name.starts_with('_')) return false;
  name.remove_prefix(std::min(name.find_first_not_of('_'), name.size()));
  return name == "id" || name == "key" || name == "held";
}

bool is_of_graft(std::string_view label) {
  return label == "GraftOffset" || label == "GraftOutbox" || label == "GraftReader";
}

bool is_container(const Value& value) { return value.kind == GRAFT_MAP || value.kind == GRAFT_LIST; }
uint32_t storage_kind(const Value& value) { return value.kind == GRAFT_INT ? uint32_t{GRAFT_FLOAT} : value.kind; }

class Mapper {
 public:
  Mapper(const Event& event, Naming naming, Arena arena, Output<Change> output)
      : place_(event.place), naming_(naming), arena_(arena), output_(output), id_(id_of(event.id, arena)) {}

  void put(const Value& document) { add_node(root(), document, true); }

  // What is left is a stub, for as long as another document refers to it.
  void remove(uint8_t operation) {
    const Node node = root();
    write(operation, node, id_only(id_), GRAFT_REPLACE_PROPERTIES);
    let_go(node, {}, GRAFT_SWEEP | GRAFT_SWEEP_FROM);
  }

 private:
  struct Node {
    std::string_view label;
    std::string_view key;
    Identity identity;
  };

  // A node whose fields are being read.
  struct Draft {
    const Node& node;
    ArenaVector<Member> properties;
    ArenaVector<Member> rows;  // of arrays within arrays, whose names are made up
    ArenaVector<Node> below;   // its parts, and the documents that it refers to
  };

  std::span<char> room(size_t size) {
    name_bytes_ += size;
    if (name_bytes_ > max_name_bytes) {
      throw bad_record(
          fmt::format("the document's keys, labels and types take more than {} MiB", max_name_bytes >> 20U));
    }
    return arena_.allocate<char>(size);
  }

  std::string_view joined(std::initializer_list<std::string_view> parts) {
    size_t size = 0;
    for (const std::string_view part : parts) size += part.size();
    const std::span<char> all = room(size);
    for (char* next = all.data(); const std::string_view part : parts) next = std::ranges::copy(part, next).out;
    return {all.data(), size};
  }

  // As in a JSON pointer, so that no two places have one key.
  std::string_view escaped(std::string_view part) {
    constexpr std::string_view special = "~/#";
    const size_t extra =
        std::ranges::count_if(part, [](char each) { return each == '~' || each == '/' || each == '#'; });
    if (extra == 0) return part;
    const std::span<char> all = room(part.size() + extra);
    for (char* next = all.data(); const char each : part) {
      const size_t code = special.find(each);
      *next++ = code == std::string_view::npos ? each : '~';
      if (code != std::string_view::npos) *next++ = static_cast<char>('0' + code);
    }
    return {all.data(), all.size()};
  }

  Node node_of(std::string_view label, std::string_view key) {
    if (++node_count_ > max_nodes) throw bad_record(fmt::format("the document makes more than {} nodes", max_nodes));
    return {is_of_graft(label) ? joined({"_", label}) : label, key,
            by_keys(document_label, arena_.array({member(key_name, make_string(key))}))};
  }

  Node document_node(std::string_view collection, const Id& id) {
    return node_of(collection, joined({escaped(place_.database), "/", escaped(collection), id.is_string ? "/" : "#",
                                       escaped(id.text)}));
  }

  Node root() { return document_node(place_.collection, id_); }
  std::span<const Member> id_only(const Id& id) const { return arena_.array({member(id_name, make_string(id.text))}); }

  void write(uint8_t operation, const Node& node, std::span<const Member> properties, uint16_t flags) {
    Change change = node_change(operation, node.identity);
    change.flags = flags;
    set_added_labels(change, arena_.array({text(node.label)}));
    set_properties(change, properties);
    output_.add(change);
  }

  void hold(const Node& parent, const Node& child) {
    const auto type = arena_.array({text(joined({parent.label, "_", child.label}))});
    output_.add(relationship_change(
        GRAFT_MERGE, by_keys(type, held),
        arena_.array<End>({{GRAFT_END_MATCH, parent.identity}, {GRAFT_END_MATCH, child.identity}})));
  }

  void let_go(const Node& node, std::span<const Identity> kept, uint16_t flags) {
    Change change = relationship_change(GRAFT_DELETE, by_keys({}, held),
                                        arena_.array<End>({{GRAFT_END_MATCH, node.identity}, {GRAFT_END_ANY, {}}}));
    change.flags = flags;
    set_spared(change, kept);
    output_.add(change);
  }

  void add_node(const Node& node, const Value& document, bool is_root) {
    Draft draft{node, ArenaVector<Member>(arena_, document.size + 2), ArenaVector<Member>(arena_),
                ArenaVector<Node>(arena_)};
    draft.properties.push_back(member(id_name, make_string(id_.text)));
    if (is_root) draft.properties.push_back(held[0]);
    for (const Member& field : members(document)) {
      if (!is_root || view(field.name) != id_name) add_field(draft, view(field.name), unwrap(field.value, arena_));
    }
    if (draft.rows.size() > 0) name_rows(draft);
    write(GRAFT_MERGE, node, draft.properties.span(), GRAFT_REPLACE_PROPERTIES);

    const auto kept = arena_.allocate<Identity>(draft.below.size());
    std::ranges::transform(draft.below.span(), kept.begin(), &Node::identity);
    // In this order a sink can tell that a new node has nothing to let go of.
    let_go(node, kept, GRAFT_SWEEP);
    for (const Node& child : draft.below.span()) hold(node, child);
  }

  void add_field(Draft& draft, std::string_view name, const Value& value) {
    if (is_null(value)) return;
    const bool is_own = is_reserved(name);
    if (!is_own && name.size() > id_name.size() && name.ends_with(id_name)) {
      return add_references(draft, name.substr(0, name.size() - id_name.size()), value);
    }
    if (is_own) name = joined({"_", name});
    if (!is_container(value)) {
      draft.properties.push_back(member(name, value));
    } else if (value.kind == GRAFT_MAP) {
      add_part(draft, node_of(name, joined({draft.node.key, "/", escaped(name)})), value);
    } else if (const auto scalars = add_array(draft, {name, name, ""}, value)) {
      draft.properties.push_back(member(name, *scalars));
    }
  }

  void add_part(Draft& draft, const Node& part, const Value& document) {
    add_node(part, document, false);
    draft.below.push_back(part);
  }

  void add_references(Draft& draft, std::string_view collection, const Value& ids) {
    for (const Value& written : ids.kind == GRAFT_LIST ? items(ids) : std::span(&ids, 1)) {
      if (is_null(written)) continue;
      const Id id = id_of(written, arena_);
      write(GRAFT_MERGE, draft.below.push_back(document_node(collection, id)), id_only(id), 0);
    }
  }

  // For lines[1][2]: lines, lines1_2 and #1#2.
  struct Position {
    std::string_view field;
    std::string_view name;
    std::string_view indexes;
  };

  // Returns the items that are neither documents nor arrays, unless all are.
  std::optional<Value> add_array(Draft& draft, const Position& array, const Value& list) {
    ArenaVector<Value> scalars(arena_, list.size);
    bool has_containers = false;
    for (size_t index = 0; index < list.size; ++index) {
      const Value item = unwrap(list.as.items[index], arena_);
      if (!is_container(item)) {
        if (!is_null(item)) scalars.push_back(item);
        continue;
      }
      has_containers = true;
      const fmt::format_int digits(index);
      const std::string_view number(digits.data(), digits.size());
      const Position at{array.field, joined({array.name, array.indexes.empty() ? "" : "_", number}),
                        joined({array.indexes, "#", number})};
      if (item.kind == GRAFT_MAP) {
        const std::string_view key = joined({draft.node.key, "/", escaped(at.field), at.indexes});
        add_part(draft, node_of(naming_.numbers_items ? at.name : at.field, key), item);
      } else if (const auto row = add_array(draft, at, item)) {
        draft.rows.push_back(member(at.name, *row));
      }
    }
    if (has_containers && scalars.size() == 0) return {};
    return of_one_kind(scalars.span());
  }

  // A graph's lists cannot mix.
  Value of_one_kind(std::span<Value> all) const {
    if (std::ranges::adjacent_find(all, std::not_equal_to(), storage_kind) != all.end()) {
      for (Value& item : all) item = make_string(text_of(item, arena_));
    }
    return make_list(all);
  }

  // A made-up name gives way to a field's own.
  void name_rows(Draft& draft) {
    std::unordered_set<std::string_view> taken;
    for (const Member& property : draft.properties.span()) taken.insert(view(property.name));
    for (Member row : draft.rows.span()) {
      while (!taken.insert(view(row.name)).second) row.name = text(joined({view(row.name), "_"}));
      draft.properties.push_back(row);
    }
  }

  Namespace place_;
  Naming naming_;
  Arena arena_;
  Output<Change> output_;
  Id id_;
  size_t node_count_ = 0;
  size_t name_bytes_ = 0;
};

}  // namespace

void map_event(const Event& event, Naming naming, Arena arena, Output<Change> output) {
  Mapper mapper(event, naming, arena, output);
  if (event.kind == Event::put) return mapper.put(event.document);
  // After its delete a tombstone finds nothing, which is not worth a warning.
  mapper.remove(event.kind == Event::tombstone ? GRAFT_MERGE : GRAFT_UPDATE);
  if (!is_null(event.other_id)) map_event({event.kind, event.place, event.other_id}, naming, arena, output);
}

}  // namespace graft::mongodb
