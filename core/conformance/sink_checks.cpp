#include <fmt/format.h>

#include <graft/outputs.hpp>

#include "core/conformance/checks.hpp"
#include "core/conformance/samples.hpp"
#include "core/conformance/well_formed.hpp"

namespace graft::core::conformance {
namespace {

using Items = std::vector<Item>;

// An instance of a sink. Its nodes are (:GraftCheck {id: 1}) and (:GraftCheck {id: 2}).
class Session {
 public:
  explicit Session(Subject& subject)
      : subject_(subject), instance_(subject.create()), sink_(instance_.table<graft_sink>()) {}

  const graft_sink& sink() const { return sink_; }

  template <class... Parameters, class... Arguments>
  Outcome call(size_t inputs, graft_status (*slot)(void*, graft_call*, Parameters...), Arguments... arguments) {
    return subject_.call(inputs, [&](graft_call* raw) { return slot(instance_.self(), raw, arguments...); }, cancel);
  }

  Outcome open() {
    subject_.doing("open");
    return sink_.open != nullptr ? call(0, sink_.open, 0U) : Outcome{};
  }

  // For the checks that need a real target.
  void connect() {
    if (!subject_.has_real_settings()) throw Skip("needs --config");
    subject_.require_usable(open());
  }

  Outcome write(Items items, int64_t epoch = 0, int64_t expected = 0) {
    const Batch batch = batch_of(items, epoch, expected);
    Outcome outcome = call(items.size(), sink_.write, &batch);
    require(!outcome.was_fenced_in || !outcome.is_clean() || items.empty(),
            "it said that the batch was written, though its target was out of reach");
    return outcome;
  }

  void must_write(std::string what, const Items& items) {
    subject_.doing(std::move(what));
    const Outcome outcome = write(items);
    if (!outcome.is_clean()) throw std::runtime_error("it was not written: " + outcome.message);
  }

  Outcome explain(Items items) {
    const Batch batch = batch_of(items, 0, 0);
    Text explanation{};
    Outcome outcome = call(items.size(), sink_.explain, &batch, &explanation);
    require(!outcome.was_fenced_in, "`explain` tried to reach the target");
    if (outcome.status == GRAFT_OK) require_readable(explanation);
    return outcome;
  }

  Item item(const Change& change) const { return {.changes = arena().make(change), .change_count = 1}; }
  Item item(const Record& record) const { return {.record = arena().make(record)}; }

  Item node(uint8_t operation, int64_t id, const Value& mark = make_int(1)) const {
    Change change = node_change(operation, identity(id));
    if (operation == GRAFT_DELETE) change.flags = GRAFT_DETACH;
    return marked(change, mark);
  }

  Item edge(uint8_t operation, uint32_t end_mode) const {
    const auto ends = arena().array({End{end_mode, identity(1)}, End{end_mode, identity(2)}});
    return marked(relationship_change(operation, by_keys(arena().array({text("GRAFT_CHECK")}), {}), ends), make_int(1));
  }

  void clear() {
    if (subject_.plugin().has(GRAFT_TAKES_CHANGES)) {
      must_write("deleting its nodes", {node(GRAFT_DELETE, 1), node(GRAFT_DELETE, 2)});
    }
  }

  // Counts the marked elements, if the sink can read its graph back.
  void require_graph(int nodes, int edges) {
    if (sink_.scan == nullptr) return;
    std::array<int, 2> found{};
    Text cursor{};
    do {
      graft_changes page{};
      subject_.require_usable(call(0, sink_.scan, &cursor, &page));
      for (const Change& element : std::span(page.items, page.count)) {
        require_well_formed(element);
        if (find(properties(element), sample_name) != nullptr) ++found.at(element.entity);
      }
    } while (!is_absent(cursor));
    if (found[GRAFT_NODE] == nodes && found[GRAFT_RELATIONSHIP] == edges) return;
    throw std::runtime_error(fmt::format("expected {} nodes and {} relationships, and `scan` shows {} and {}", nodes,
                                         edges, found[GRAFT_NODE], found[GRAFT_RELATIONSHIP]));
  }

  // A graph sink is given changes, since a template may do anything with records.
  Items plain_items() const {
    if (!subject_.plugin().has(GRAFT_TAKES_CHANGES))
      return {item(plain_record(arena(), 1)), item(plain_record(arena(), 2))};
    return {node(GRAFT_MERGE, 1), node(GRAFT_MERGE, 2), edge(GRAFT_MERGE, GRAFT_END_MATCH)};
  }

  Samples<Item> hostile_items() const {
    Samples<Item> all;
    if (subject_.plugin().has(GRAFT_TAKES_CHANGES)) {
      const auto [names, values] = hostile_values(arena());
      for (size_t index = 0; index < names.size(); ++index) {
        all.add("a property that is " + names[index], node(GRAFT_MERGE, 1, values[index]));
      }
    } else {
      const auto [names, records] = hostile_records(arena());
      for (size_t index = 0; index < names.size(); ++index) all.add(names[index], item(records[index]));
    }
    return all;
  }

  std::stop_token cancel;

 private:
  Arena arena() const { return subject_.arena(); }

  Identity identity(int64_t id) const {
    return by_keys(arena().array({text("GraftCheck")}), arena().array({member("id", make_int(id))}));
  }

  Item marked(Change change, const Value& mark) const {
    if (change.operation != GRAFT_DELETE) set_properties(change, arena().array({member(sample_name, mark)}));
    return item(change);
  }

  Batch batch_of(Items& items, int64_t epoch, int64_t expected) const {
    int64_t next = expected;
    for (Item& each : items) each.offset = next++;
    Span* span = arena().make(Span{text(sample_name), 0, epoch, expected, next, expected});
    return {sizeof(Batch), 0, items.data(), items.size(), span, 1};
  }

  Subject& subject_;
  Instance instance_;
  const graft_sink& sink_;
};

void check_empty(Subject& subject) {
  Session session(subject);
  subject.require_usable(session.open());
  subject.doing("no items");
  subject.require_usable(session.write({}));
}

// Without a target, a sink that cannot be opened can still explain.
void check_hostile(Subject& subject) {
  Session session(subject);
  const Outcome opened = session.open();
  const bool only_explains =
      opened.status != GRAFT_OK && !subject.has_real_settings() && session.sink().explain != nullptr;
  if (!only_explains) subject.require_usable(opened);
  const auto send = [&](const Items& items) { return only_explains ? session.explain(items) : session.write(items); };

  subject.doing("a plain batch");
  const Outcome plain = send(session.plain_items());
  if (plain.status == GRAFT_FATAL && !plain.was_fenced_in) subject.require_usable(plain);
  const auto [names, items] = session.hostile_items();
  for (size_t index = 0; index < items.size(); ++index) {
    subject.doing(names[index]);
    subject.require_tolerant(send({items[index]}));
  }
  subject.doing("all of them in one batch");
  subject.require_tolerant(send(items));
  if (subject.has_real_settings()) session.clear();
}

void check_cancellation(Subject& subject) {
  Session session(subject);
  session.cancel = Canceller().token();
  const Outcome opened = session.open();
  if (opened.status == GRAFT_CANCELLED) return;
  subject.require_usable(opened);
  subject.doing("a write that is cancelled");
  session.cancel = Canceller().token();
  // It may take effect late, so it names a node that no other check has.
  session.write(subject.plugin().has(GRAFT_TAKES_CHANGES) ? Items{session.node(GRAFT_DELETE, 3)}
                                                          : session.plain_items());
}

void check_replay(Subject& subject) {
  Session session(subject);
  session.connect();
  session.clear();
  session.must_write("a batch", session.plain_items());
  session.must_write("the same batch again", session.plain_items());
  if (subject.plugin().has(GRAFT_TAKES_CHANGES)) session.require_graph(2, 1);
  session.clear();
}

void check_positions(Subject& subject) {
  Session session(subject);
  session.connect();
  const auto load = [&] {
    Position position{text(sample_name), 0};
    subject.require_usable(session.call(0, session.sink().load, &position, size_t{1}));
    return position;
  };
  subject.doing("a claim");
  const Position seen = load();
  const Position wanted{text(sample_name), 0, seen.epoch + 1, 0, text(sample_name)};
  subject.require_usable(session.call(0, session.sink().claim, &seen, &wanted, size_t{1}));
  const Items items = session.plain_items();
  subject.doing("a batch with its position");
  subject.require_usable(session.write(items, wanted.epoch));
  require(load().offset == std::ssize(items), "`load` does not give the offset that was written");
  subject.doing("a replay of that batch");
  require(session.write(items, wanted.epoch).status == GRAFT_FENCED, "it was not GRAFT_FENCED");
  subject.doing("a batch of another owner");
  require(session.write(items, wanted.epoch + 1, std::ssize(items)).status == GRAFT_FENCED, "it was not GRAFT_FENCED");
  session.clear();
}

void check_early_edge(Subject& subject) {
  Session session(subject);
  session.connect();
  session.clear();
  session.must_write("an edge that matches ends which are absent", {session.edge(GRAFT_MERGE, GRAFT_END_MATCH)});
  session.require_graph(0, 0);
  session.must_write("an edge that merges its ends", {session.edge(GRAFT_MERGE, GRAFT_END_MERGE)});
  session.must_write("its nodes, after the edge", {session.node(GRAFT_MERGE, 1), session.node(GRAFT_MERGE, 2)});
  session.require_graph(2, 1);
  session.clear();
}

void check_absent_delete(Subject& subject) {
  Session session(subject);
  session.connect();
  session.clear();
  session.must_write("a delete of an absent node and edge",
                     {session.node(GRAFT_DELETE, 1), session.edge(GRAFT_DELETE, GRAFT_END_MATCH)});
  session.require_graph(0, 0);
}

}  // namespace

std::vector<Check> sink_checks(const Plugin& plugin) {
  if (plugin.declaration.kind != GRAFT_SINK) return {};
  std::vector<Check> checks{{"empty batch", check_empty},
                            {"hostile batches", check_hostile},
                            {"cancellation", check_cancellation},
                            {"replay", check_replay}};
  if (plugin.table<graft_sink>().load != nullptr) checks.push_back({"positions", check_positions});
  if (plugin.has(GRAFT_TAKES_CHANGES)) {
    checks.push_back({"edge before its nodes", check_early_edge});
    checks.push_back({"delete of something absent", check_absent_delete});
  }
  return checks;
}

}  // namespace graft::core::conformance
