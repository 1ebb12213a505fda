#include "tests/unit/host/simulation/plugins.hpp"

#include <graft/plugin.hpp>

#include "tests/unit/host/simulation/world.hpp"

namespace graft::test {
namespace {

struct TextConverter {
  static constexpr const char* name = "text";
  static constexpr const char* doc = "";

  Value read(Call /*call*/, const graft_encoded& input) {
    if (is_absent(input.bytes)) return null_value;
    if (World::current().fault(0.005)) throw retry("the registry is down");
    if (view(input.bytes).starts_with("garbled")) throw bad_record("garbled");
    return make_string(view(input.bytes));
  }
};

struct Prune {
  static constexpr const char* name = "prune";
  static constexpr const char* doc = "";

  void apply(Call /*call*/, const Record& record, Output<Record> output) {
    if (!view(record.value).starts_with("weed")) output.add(record);
    if (view(record.value).starts_with("twin")) output.add(record);
  }
};

struct Odd {
  static constexpr const char* name = "odd";
  static constexpr const char* doc = "";

  bool test(const Record& record) { return number_in(view(record.value)) % 2 == 1; }
};

struct Numbered {
  static constexpr const char* name = "numbered";
  static constexpr const char* doc = "";
  static Options options() { return {Option::text("label", "").required()}; }

  Numbered(const Settings& settings, Host /*host*/) {
    if (settings.text("label") == "?") settings.complain("label", "it is no label.");
  }

  uint32_t traits() { return GRAFT_SOURCE_ORDER; }

  graft_order decode(Call /*call*/, const Record& record, Output<Change> output) {
    output.add(node_change(GRAFT_CREATE, by_id(GRAFT_BY_SOURCE_ID, view(record.value))));
    return {0, 0, number_in(view(record.value)), 1};
  }
};

class Ledger {
 public:
  static constexpr const char* name = "ledger";
  static constexpr const char* doc = "";
  static constexpr uint32_t flags = GRAFT_TAKES_RECORDS | GRAFT_TAKES_CHANGES;
  static Options options() {
    return {Option::text("place", "").address().fallback("here"), Option::text("pin", "").secret(),
            Option::duration("timeout", "").fallback("30s"), Option::text("page", "").per_topic()};
  }

  void load(Call /*call*/, std::span<Position> positions) {
    maybe_down();
    for (Position& position : positions) {
      const Position& stored = world().positions[position.partition];
      position = {position.topic, position.partition, stored.epoch, stored.offset, text("topic-id"), stored.stored_at};
    }
    world().let_others_run();
  }

  void claim(Call /*call*/, std::span<const Position> seen, std::span<const Position> wanted) {
    maybe_down();
    for (const Position& position : seen) require(position.partition, position.epoch, position.offset);
    for (const Position& position : wanted) {
      world().check_position(position.partition, position.offset);
      world().positions[position.partition] = position;
    }
    maybe_down();
  }

  void write(Call call, const Batch& batch) {
    world().let_others_run();
    maybe_down();
    if (world().fault(0.05) && items(batch).size() > 2) throw too_large("out of memory");
    for (const Span& span : spans(batch)) require(span.partition, span.epoch, span.expected);
    for (const Item& item : items(batch)) {
      if (value_of(item).starts_with("slow")) world().stall(std::chrono::seconds(number_in(value_of(item))));
      if (!value_of(item).starts_with("rotten")) continue;
      if (world().chance(0.5)) throw bad_record("rotten");
      call.reject(&item - batch.items, bad_record("rotten"));
      return;
    }
    for (uint32_t index = 0; index < batch.span_count; ++index) {
      // Side-by-side lanes, of which only the first commits.
      if (index == 1 && !world().is_ordered && world().fault(0.1)) throw retry("a deadlock");
      commit(batch, index);
    }
    // The reply is lost.
    if (world().fault(0.05)) {
      for (Span& span : spans(batch)) span.reached = 0;
      throw retry("the connection closed");
    }
    world().maybe_crash();
  }

 private:
  static World& world() { return World::current(); }

  static std::string_view value_of(const Item& item) {
    return item.record != nullptr ? view(item.record->value) : view(item.changes->identity.id);
  }

  static void maybe_down() {
    world().maybe_crash();
    if (world().fault(0.05)) throw retry("the database is down");
  }

  static void require(int32_t partition, int64_t epoch, int64_t offset) {
    const Position& stored = world().positions[partition];
    if (stored.epoch != epoch || stored.offset != offset) throw fenced("another task has written");
  }

  static void commit(const Batch& batch, uint32_t index) {
    Span& span = spans(batch)[index];
    for (const Item& item : items(batch)) {
      if (world().is_ordered ? index == 0 : item.span == index) world().written.emplace_back(value_of(item));
    }
    world().check_position(span.partition, span.next);
    world().positions[span.partition].offset = span.reached = span.next;
  }
};

struct LedgerPreset {
  static constexpr const char* name = "org.example.LedgerConnector";
  static constexpr const char* doc = "";
  static Options options() {
    return {Option::text("ledger.place", "").required(), Option::text("ledger.wait", ""),
            Option::text("ledger.topic.page.*", "")};
  }

  static void translate(const Settings& own, const Settings& /*common*/, Translation& native) {
    native.set("sink", "ledger");
    native.set("sink.place", own.text("ledger.place"), "ledger.place");
    if (own.is_set("ledger.wait")) native.set("sink.timeout", own.text("ledger.wait"), "ledger.wait");
  }
};

}  // namespace

const core::Registry& test_plugins() {
  static const std::array plugins{converter<TextConverter>(), transform<Prune>(), predicate<Odd>(),
                                  decoder<Numbered>(),        sink<Ledger>(),     preset<LedgerPreset>()};
  static const core::Registry registry = [] {
    core::Registry made;
    made.add({sizeof(graft_library), GRAFT_ABI_MAJOR, GRAFT_ABI_MINOR, plugins.data(), plugins.size()});
    return made;
  }();
  return registry;
}

}  // namespace graft::test
