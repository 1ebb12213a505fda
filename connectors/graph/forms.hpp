// Changes that differ only in their values share a form, so that names are studied once for a batch.
#pragma once

#include <deque>
#include <string>
#include <unordered_map>

#include "connectors/graph/conflicts.hpp"
#include "connectors/graph/plan.hpp"
#include "connectors/graph/target.hpp"

namespace graft::graph {

// What a change can touch, apart from its ends.
struct Footprint {
  Mode mode = Mode::look;  // on its slot
  std::vector<Access> accesses;
};

struct Form {
  uint32_t index = 0;
  Change example{};
  Shape shape;
  std::array<const Form*, 2> ends{};  // each as a change to a node; null if open

  // A *source* is an index into the identity's sorted keys, or past them into the change's properties.
  std::vector<uint32_t> key_order;  // where each sorted key is among the identity's own
  std::vector<uint32_t> property_sources;
  std::vector<std::pair<uint32_t, uint32_t>> rewritten_keys;  // a key, and the source of its new value

  // The rest depends on the batch's other forms; see footprints.hpp.
  Footprint footprint;
  Footprint once_merged;               // when an earlier merge has made sure of a match
  std::vector<Access> when_moving;     // also, when it changes its own identity
  uint32_t group = no_slot;            // the slot is made of this,
  std::vector<uint32_t> slot_sources;  // these values,
  std::array<bool, 2> slot_ends{};     // and the slots of these ends
  bool is_constrained = false;         // may be refused for what it writes, so it is never folded away
  bool reports_labels = false;

  bool is_bare_merge() const { return shape.entity == GRAFT_NODE && shape.operation == GRAFT_MERGE && !shape.edits(); }
};

class Forms {
 public:
  explicit Forms(const Target& target) : target_(target) {}

  // `ends` are the forms of a relationship's ends.
  const Form& of(const Change& change, const std::array<const Form*, 2>& ends = {});

  std::deque<Form>& all() { return forms_; }
  const std::deque<Form>& all() const { return forms_; }

 private:
  const Form& by_signature(const Change& change, const std::array<const Form*, 2>& ends);

  const Target& target_;
  // Comparing with a change that is likely to be alike takes far less than to spell and hash all names.
  std::array<const Form*, 256> likely_{};
  std::deque<Form> forms_;
  std::unordered_map<std::string, const Form*> by_signature_;
  std::string signature_;
};

// The identity's selector in this target.
Selector selector_of(uint8_t entity, const Identity& identity, const Target& target);

}  // namespace graft::graph
