#include "plan_sender.hpp"

#include <fmt/format.h>

#include <charconv>
#include <ranges>

#include "connectors/bolt/reader.hpp"
#include "connectors/graph/pruning.hpp"
#include "connectors/graph/row_order.hpp"
#include "plugins/support/json.hpp"

namespace graft::neo4j {
namespace {

// Rows go in pieces, so that the server starts at once and neither side holds a second copy of the batch.
constexpr size_t piece_bytes = size_t{256} * 1024;
constexpr size_t max_group_rows = 100;
constexpr size_t ids_per_piece = 20'000;
constexpr size_t max_pending = 256;
constexpr size_t max_examples = 3;
constexpr size_t rows_worth_a_forecast = 500;
constexpr size_t max_histories = 10'000;

// From an agent string such as Neo4j/5.26.0 or Neo4j/5.27-aura.
std::pair<int, int> release_of(std::string_view server) {
  std::pair<int, int> release;
  const char* end = server.data() + server.size();
  const char* dot = std::from_chars(server.data() + server.find('/') + 1, end, release.first).ptr;
  if (dot != end) std::from_chars(dot + 1, end, release.second);
  return release;
}

bool refuses_held_nodes(const graph::Shape& shape) {
  return shape.entity == GRAFT_NODE && shape.operation == GRAFT_DELETE && !shape.has(GRAFT_DETACH);
}

std::string describe(const graph::Shape& shape) {
  constexpr std::array<std::string_view, 4> operations{"create", "merge", "update", "delete"};
  const std::string labels = cypher::labels_text(shape.identity.labels);
  if (shape.entity == GRAFT_NODE) return fmt::format("{} of ({})", operations[shape.operation], labels);
  return fmt::format("{} of ({})-[{}]->({})", operations[shape.operation],
                     cypher::labels_text(shape.ends[0].node.labels), labels,
                     cypher::labels_text(shape.ends[1].node.labels));
}

std::span<const Value> only_row(const bolt::Result& result, size_t column_count) {
  if (result.rows.size() != 1 || items(result.rows[0]).size() != column_count) {
    throw fatal("the server's reply does not fit the statement");
  }
  return items(result.rows[0]);
}

}  // namespace

void Findings::add(const Findings& other) {
  unmatched_count += other.unmatched_count;
  for (const Miss& miss : other.unmatched_examples) {
    if (unmatched_examples.size() < max_examples) unmatched_examples.push_back(miss);
  }
}

bool Forecast::expects_no_match(const std::string& merge) const {
  const auto found = histories_.find(merge);
  return found != histories_.end() && found->second.streak >= found->second.needed;
}

void Forecast::learn(const Findings& findings) {
  if (histories_.size() > max_histories) histories_.clear();
  std::map<std::string_view, bool> verdicts;
  for (const auto& [merge, were_new] : findings.merges) verdicts.try_emplace(merge, true).first->second &= were_new;
  for (const auto& [merge, were_new] : verdicts) {
    History& history = histories_[std::string(merge)];
    if (!were_new && history.streak >= history.needed) history.needed = 2 * history.needed + 2;
    history.streak = were_new ? history.streak + 1 : 0;
  }
}

PlanSender::PlanSender(const graph::Steps& steps, const graph::ItemList& items, const ServerSchema& schema,
                       const Forecast& forecast, Findings& findings)
    : steps_(steps),
      schema_(schema),
      forecast_(forecast),
      findings_(findings),
      plan_(graph::plan(steps, items)),
      new_nodes_(steps),
      record_count_(record_count(steps.items())) {}

bool PlanSender::send(Transaction& transaction, Ending ending) {
  parameters_.reset(transaction.connection().dialect());
  try {
    for (graph::Statement& statement : plan_.statements) {
      if (!send_statement(transaction, statement)) return false;
    }
    if ((needs_review_ || ending == Ending::leave_open) && !settle(transaction)) return false;
    sweep(transaction);
    if (ending == Ending::commit) review(transaction.commit());
    return true;
  } catch (const bolt::Failure& failure) {
    const auto failed = std::ranges::find(pending_, failure.statement(), &Sent::place);
    if (failed == pending_.end() || !failed->expects_no_match || failure.status() != GRAFT_BAD_RECORD) throw;
    findings_.merges.emplace_back(failed->merge, false);
    findings_.is_plan_void = true;
    return false;
  }
}

bool PlanSender::send_statement(Transaction& transaction, graph::Statement& statement) {
  if (statement.shape->entity == GRAFT_RELATIONSHIP && may_learn_of_new_nodes_ && !settle(transaction)) return false;
  const auto release = release_of(transaction.connection().server());
  cypher::Options options{.has_element_ids = release.first >= 5, .expects_no_match = new_nodes_.pass(statement)};
  graph::Names every_label;
  if (statement.shape->has(GRAFT_REPLACE_LABELS) && release < std::pair(5, 26)) {
    if (!settle(transaction)) return false;
    transaction.run("CALL db.labels() YIELD label RETURN collect(label)", bolt::Connection::no_parameters, 0);
    every_label = names_in(only_row(transaction.sync().back(), 1)[0]);
    options.every_label = &every_label;
  }
  std::string text = cypher::statement_text(statement, options);
  const std::string merge = could_be_create(statement) ? text : "";
  if (!merge.empty()) new_nodes_.watch(statement);
  const bool is_forecast = forecast_.expects_no_match(merge);
  if (is_forecast) {
    options.expects_no_match = true;
    text = cypher::statement_text(statement, options);
    // Or else the transaction fails.
    new_nodes_.note_created(statement, statement.rows.size());
  }

  for (size_t first = 0, end = 0; first < statement.rows.size(); first = end) {
    end = encode(statement, first);
    const size_t place = transaction.run(text, parameters_.bytes(), record_count_);
    pending_.push_back({&statement, first, end, place, merge, is_forecast});
    may_learn_of_new_nodes_ |= !merge.empty() && !is_forecast;
    needs_review_ |=
        statement.reports_labels || refuses_held_nodes(*statement.shape) || statement.shape->has(GRAFT_SWEEP);
    if (pending_.size() == max_pending && !settle(transaction)) return false;
  }
  return true;
}

bool PlanSender::could_be_create(const graph::Statement& statement) const {
  const graph::Shape& shape = *statement.shape;
  return shape.entity == GRAFT_NODE && shape.operation == GRAFT_MERGE && !statement.is_ordered && !statement.moves &&
         statement.rows.size() >= rows_worth_a_forecast && schema_.is_unique(shape.identity);
}

// Returns the row that the next piece starts with.
size_t PlanSender::encode(const graph::Statement& statement, size_t first_row) {
  const bool names_labels = statement.shape->has(GRAFT_REPLACE_LABELS);
  parameters_.clear();
  parameters_.map(names_labels ? 2 : 1);
  if (names_labels) {
    parameters_.string("labels");
    cypher::write_names(parameters_, cypher::resulting_labels(*statement.shape));
  }
  parameters_.string("rows");
  const size_t list = parameters_.open_list();
  size_t row = first_row;
  size_t entries = 0;
  do {
    size_t end = row + 1;
    if (statement.shared_end) {
      end = graph::end_of_group(statement, row, std::min(statement.rows.size(), row + max_group_rows));
      parameters_.list(end - row);
    }
    while (row < end) cypher::write_row(parameters_, statement, row++, steps_.target());
    ++entries;
  } while (row < statement.rows.size() && parameters_.size() < piece_bytes);
  parameters_.close_list(list, entries);
  return row;
}

bool PlanSender::settle(Transaction& transaction) {
  if (review(transaction.sync())) return true;
  transaction.roll_back();
  if (findings_.is_plan_void) return false;
  throw bad_record("the node still has relationships, and the delete does not detach them");
}

// Whether the transaction may go on.
bool PlanSender::review(std::span<const bolt::Result> results) {
  for (const Sent& sent : pending_) {
    const bolt::Result& result = results[sent.place];
    const auto columns = only_row(result, cypher::column_count);
    finds_held_nodes_ |= columns[cypher::held_nodes].as.integer != 0;
    for (const Value& found : items(columns[cypher::found_labels])) {
      graph::Names labels = names_in(found);
      if (steps_.families().allow(labels)) continue;
      std::erase_if(labels, [&](const std::string& label) { return !steps_.families().is_watched(label); });
      findings_.labels_together.push_back(std::move(labels));
      findings_.is_plan_void = true;
    }
    if (sent.statement->shape->has(GRAFT_SWEEP)) {
      for (const Value& id : items(columns[cypher::matched_rows])) loose_.push_back(id.as.integer);
    } else if (sent.statement->shape->may_miss()) {
      count_unmatched(sent, columns[cypher::matched_rows]);
    }
    if (!sent.merge.empty()) {
      const int64_t created = get(get(result.summary, "stats"), "nodes-created").as.integer;
      findings_.merges.emplace_back(sent.merge, std::cmp_equal(created, sent.end_row - sent.first_row));
      if (!sent.expects_no_match) new_nodes_.note_created(*sent.statement, created);
    }
  }
  pending_.clear();
  needs_review_ = may_learn_of_new_nodes_ = false;
  return !findings_.is_plan_void && !finds_held_nodes_;
}

// A round for each level of nodes. Taking them in the order of their ids keeps tasks from deadlocking.
void PlanSender::sweep(Transaction& transaction) {
  while (!loose_.empty()) {
    std::vector<int64_t> ids = std::exchange(loose_, {});
    std::ranges::sort(ids);
    ids.erase(std::ranges::unique(ids).begin(), ids.end());
    for (const auto& piece : ids | std::views::chunk(ids_per_piece)) {
      parameters_.clear();
      parameters_.map(1);
      parameters_.string("rows");
      parameters_.list(piece.size());
      for (const int64_t id : piece) parameters_.integer(id);
      const size_t place = transaction.run(cypher::sweep_text(), parameters_.bytes(), record_count_);
      for (const Value& below : items(only_row(transaction.sync()[place], 1)[0])) {
        for (const Value& id : items(below)) loose_.push_back(id.as.integer);
      }
    }
  }
}

void PlanSender::count_unmatched(const Sent& sent, const Value& matched) {
  std::vector<bool> did_match(sent.end_row - sent.first_row);
  for (const Value& number : items(matched)) did_match.at(number.as.integer - sent.first_row) = true;
  for (size_t index = 0; index < did_match.size(); ++index) {
    if (did_match[index]) continue;
    const graph::Row& row = sent.statement->rows[sent.first_row + index];
    if (graph::is_pruning(*row.change)) continue;
    findings_.unmatched_count += row.change_count;
    if (findings_.unmatched_examples.size() < max_examples) {
      findings_.unmatched_examples.push_back({&steps_.items()[row.item], describe(*sent.statement->shape)});
    }
  }
}

std::string PlanSender::explain(Arena arena) {
  std::string text;
  for (const graph::Statement& statement : plan_.statements) {
    for (size_t row = 0; row < statement.rows.size();) {
      row = encode(statement, row);
      text += fmt::format("{}\n{}\n", cypher::statement_text(statement, {}),
                          to_json(bolt::Reader(parameters_.bytes(), arena).value()));
    }
  }
  return text;
}

}  // namespace graft::neo4j
