// A graph in memory that applies changes one by one. It is the definition of their meaning.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "connectors/graph/target.hpp"
#include "graft/arena.hpp"
#include "graft/change.hpp"

namespace graft::graph {

class MemoryGraph {
 public:
  using Labels = std::set<std::string, std::less<>>;

  explicit MemoryGraph(Target target = {}) : target_(std::move(target)) {}

  // Applies one record's changes, and returns how many matched nothing. Values are copied.
  // If one is refused, this throws bad_record and the graph is as it was.
  size_t apply(std::span<const Change> changes);
  size_t apply(const Change& change) { return apply(std::span(&change, 1)); }

  // Nodes, then relationships, each sorted: (:Plant {tag: 1}) and (:Plant {tag: 1})-[:GROWS_IN]->(:Bed {no: 2}).
  std::vector<std::string> render() const;

  // Nodes, then relationships, each in the order of their creation and known by their element ids.
  std::span<const Change> as_creates(Arena arena) const;

  // One change can take any time and room. The watcher hears of each step with the bytes that it stores, and may throw.
  void watch(std::function<void(size_t stored_bytes)> watcher) { watcher_ = std::move(watcher); }

  // The labels of each node that the identity names.
  std::vector<Labels> labels_of(const Identity& identity) const;

  // How often GRAFT_ONE_MATCH had a choice. This graph takes the oldest; a database may take another.
  size_t choices() const { return choices_; }

 private:
  // Also the target's own id, as a number or as text. Nodes and relationships share them, and none is used twice.
  using Id = int64_t;
  using Ids = std::vector<Id>;

  struct Element {
    uint8_t entity = GRAFT_NODE;
    Labels labels;
    std::map<std::string, Value, std::less<>> properties;
    Id from = -1;
    Id to = -1;
  };

  bool apply_to_nodes(const Change& change);
  bool apply_to_relationships(const Change& change);
  Ids resolve(const End& end);
  Ids relationships_between(const Change& change, const Ids& from, const Ids& to);
  Element edited(Element element, const Change& change);
  void delete_node(Id id, bool detach);
  void sweep();

  Element pattern(uint8_t entity, const Identity& identity) const;
  bool matches(Id id, uint8_t entity, const Identity& identity) const;
  bool is_spared(Id node, const Change& change) const;
  Ids find(uint8_t entity, const Identity& identity) const;
  Ids find(const Element& wanted) const;
  Ids indexed(uint64_t hash) const;

  Id create(Element element);
  void store(Id id, std::optional<Element> element);
  std::optional<Element> exchange(Id id, std::optional<Element> element);
  void check_constraints(const Element& element) const;

  Target target_;
  std::function<void(size_t)> watcher_ = [](size_t) {};
  ArenaStorage values_;
  std::map<Id, Element> elements_;
  std::set<std::pair<uint64_t, Id>> index_;  // by the hash of each property, and of each end
  std::vector<std::pair<Id, std::optional<Element>>> undo_;
  Ids loose_;  // what the record has let go of
  Id next_id_ = 0;
  size_t choices_ = 0;
  size_t watched_bytes_ = 0;
};

}  // namespace graft::graph
