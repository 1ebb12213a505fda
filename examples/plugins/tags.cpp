// A decoder in C++, which works with every graph sink. {"id": 1, "tags": ["a"]} becomes
// (:Item {id: 1})-[:TAGGED]->(:Tag {name: "a"}).
//
//   "decoder": "tags", "decoder.label": "Item"
#include <graft/plugin.hpp>

namespace {

using namespace graft;

class Tags {
 public:
  static constexpr const char* name = "tags";
  static constexpr const char* doc = "Links a node to each of its tags.";

  static Options options() { return {Option::text("label", "The label of the tagged nodes.").fallback("Item")}; }

  Tags(const Settings& settings, Host /*host*/) : label_(text(settings.text("label"))) {}

  void decode(Call call, const Record& record, Output<Change> output) const {
    const Arena arena = call.arena();
    const Value& id = get(record.value, "id");
    if (is_null(id)) throw bad_record("expected the field id");
    const Identity item = by_keys({&label_, 1}, arena.array({member("id", id)}));
    output.add(node_change(GRAFT_MERGE, item));

    for (const Value& name : items(get(record.value, "tags"))) {
      if (name.kind != GRAFT_STRING) throw bad_record("expected text in tags, found " + std::string(kind_name(name)));
      const Identity tag = by_keys(arena.array({text("Tag")}), arena.array({member("name", name)}));
      const auto ends = arena.array({End{GRAFT_END_MERGE, item}, End{GRAFT_END_MERGE, tag}});
      output.add(relationship_change(GRAFT_MERGE, by_keys(arena.array({text("TAGGED")}), {}), ends));
    }
  }

 private:
  Text label_;
};

}  // namespace

GRAFT_PLUGINS(graft::decoder<Tags>())
