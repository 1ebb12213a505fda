// What the writer needs of a query language: reading elements, and writing edits by id.
#pragma once

#include <map>
#include <utility>

#include "connectors/graph/plan.hpp"
#include "graft/call.hpp"
#include "graft/outputs.hpp"

namespace graft::neptune {

// The key under which the planner sees an id.
inline constexpr std::string_view id_key = "~id";

struct Element {
  std::string_view id;
  std::string_view label;  // a vertex's labels, joined
  std::string_view from;   // empty for a vertex
  std::string_view to;
  std::span<const Member> properties;
};

// The edges from one vertex to another. An empty part stands for any.
struct Between {
  std::string_view type;
  std::string_view from;
  std::string_view to;

  auto operator<=>(const Between&) const = default;
};

// Of each label in `Lookups::samples`.
inline constexpr int64_t sample_size = 20;

struct Lookups {
  std::vector<std::string_view> vertices;
  bool wants_values = false;  // otherwise only the names of the vertices' properties are needed
  std::vector<std::string_view> edges;
  std::vector<Between> between;
  std::map<size_t, std::vector<std::string_view>> holders;  // vertices, by how many edges that hold each are enough
  std::vector<std::string_view> samples;                    // labels, of which any few vertices are wanted
};

// A change of one element, which its id names. A merge makes a new element, an update changes one that exists, and a
// delete detaches. If a vertex's labels change, `added_labels` are all that it then has.
struct Edit {
  Change change;
  std::span<const Text> labels_before;
  bool frees_id = false;  // a delete of an edge that was there before its record, which goes on to use the id again
};

// Whether the edit is the delete that goes before an edge whose id another has had.
inline bool clears_id(const Change& change) {
  return change.entity == GRAFT_RELATIONSHIP && change.identity.label_count == 0;
}

// Which changes of labels a store makes by dropping the vertex and its edges, and adding them again.
enum class Rebuilding : uint8_t { never, to_remove_labels, always };

constexpr bool rebuilds(Rebuilding when, bool removes_labels) {
  return when == Rebuilding::always || (when == Rebuilding::to_remove_labels && removes_labels);
}

struct Abilities {
  size_t lanes = 1;           // requests that may be under way at once
  size_t request_weight = 0;  // what one should hold, in about a property's worth
  Rebuilding rebuilding = Rebuilding::never;
};

// A position vertex, and what it must hold for a request to take effect.
struct Guard {
  std::string_view id;
  int64_t epoch;
  int64_t offset;
};

inline Error guard_failed() { return fenced("a stored position is not the one that this task left"); }

// One transaction.
struct Request {
  std::span<const Guard> guards;
  std::span<const Edit> edits;  // a row's `item` is an index into these
  const graph::Plan& plan;
  std::span<const Item> undecoded;  // records for templates
  size_t record_count;
};

class Store {
 public:
  virtual ~Store() = default;

  virtual Abilities abilities() const = 0;

  // May give more edges than were asked for, and some twice.
  virtual std::vector<Element> read(Call call, const Lookups& lookups, Arena arena) = 0;

  // Rises with each connection that is made.
  virtual size_t connection_count() const = 0;

  // All vertices or all edges but the first `skipped`, a part at a time. Any other use of the store ends it.
  virtual void open_scan(Call call, uint8_t entity, int64_t skipped) = 0;
  // False if these were the last.
  virtual bool scan_on(Call call, std::vector<Element>& elements) = 0;

  // `finish` waits for the commit. Either throws what went wrong: `fenced` if a guard did not hold.
  virtual void start(Call call, size_t lane, const Request& request) = 0;
  virtual void finish(Call call, size_t lane) = 0;

  virtual std::string explain(Call call, const Request& request) = 0;
};

}  // namespace graft::neptune
