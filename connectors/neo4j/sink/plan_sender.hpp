// Sends one plan in one transaction, and reads from the replies whether it may be committed.
#pragma once

#include <map>

#include "connectors/cypher/statement.hpp"
#include "connectors/graph/new_nodes.hpp"
#include "connectors/graph/planner.hpp"
#include "schema.hpp"
#include "transaction.hpp"

namespace graft::neo4j {

// What the server's replies showed.
struct Findings {
  struct Miss {
    const Item* item;
    std::string change;
  };

  int64_t unmatched_count = 0;
  std::vector<Miss> unmatched_examples;
  std::vector<graph::Names> labels_together;  // that the plan took to be apart
  // For the Cypher of each large merge of nodes: whether all of them were new.
  std::vector<std::pair<std::string, bool>> merges;
  bool is_plan_void = false;

  void add(const Findings& other);
};

// A create takes the server a quarter less time than a merge. Where a merge has found nothing of late, as in a first
// load, it is sent as a create, and the key's constraint tells if that was wrong. Each mistake doubles the wait.
class Forecast {
 public:
  bool expects_no_match(const std::string& merge) const;
  void learn(const Findings& findings);

 private:
  struct History {
    int64_t streak = 0;
    int64_t needed = 1;
  };

  std::map<std::string, History> histories_;
};

class PlanSender {
 public:
  PlanSender(const graph::Steps& steps, const graph::ItemList& items, const ServerSchema& schema,
             const Forecast& forecast, Findings& findings);

  enum class Ending : uint8_t { commit, leave_open };

  // False if the plan rested on something untrue. The transaction is then rolled back, and the findings say what.
  bool send(Transaction& transaction, Ending ending);

  // Each statement and its parameters, for people.
  std::string explain(Arena arena);

 private:
  struct Sent {
    const graph::Statement* statement;
    size_t first_row;
    size_t end_row;
    size_t place;
    std::string merge;  // its Cypher as a merge, if it could be sent as a create
    bool expects_no_match;
  };

  bool send_statement(Transaction& transaction, graph::Statement& statement);
  bool could_be_create(const graph::Statement& statement) const;
  size_t encode(const graph::Statement& statement, size_t first_row);
  bool settle(Transaction& transaction);
  bool review(std::span<const bolt::Result> results);
  void sweep(Transaction& transaction);
  void count_unmatched(const Sent& sent, const Value& matched);

  const graph::Steps& steps_;
  const ServerSchema& schema_;
  const Forecast& forecast_;
  Findings& findings_;
  graph::Plan plan_;
  graph::NewNodes new_nodes_;
  size_t record_count_;
  bolt::Writer parameters_;
  std::vector<Sent> pending_;
  std::vector<int64_t> loose_;  // the ids of nodes that sweeping deletes have let go of
  bool needs_review_ = false;
  bool may_learn_of_new_nodes_ = false;  // from the pending replies
  bool finds_held_nodes_ = false;
};

}  // namespace graft::neo4j
