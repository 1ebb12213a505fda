#include "writer.hpp"

#include <fmt/format.h>

#include <map>

#include "connectors/graph/planner.hpp"
#include "excerpt.hpp"
#include "positions.hpp"
#include "schedule.hpp"

namespace graft::neptune {
namespace {

constexpr size_t window_items_per_lane = 1000;
constexpr size_t most_examples = 3;

// The offsets of one span.
struct Progress {
  int64_t stored = 0;
  int64_t last_item = 0;
};

// Calls `use(request)` with the plan of these edits.
auto with_request(const Moves& moves, std::span<const Item> undecoded, size_t record_count, auto use) {
  static const graph::Target target{.source_property = std::string(id_key)};
  std::vector<Item> items;
  items.reserve(moves.edits.size());
  for (const Edit& edit : moves.edits) items.push_back({.changes = &edit.change, .change_count = 1});
  const graph::Steps steps(items, target);
  const graph::Plan plan = graph::plan(steps, graph::all_items(steps));
  return use(Request{moves.guards, moves.edits, plan, undecoded, record_count});
}

void send_alone(Call call, Store& store, const Moves& moves) {
  with_request(moves, {}, 0, [&](const Request& request) { store.start(call, 0, request); });
  store.finish(call, 0);
}

}  // namespace

class Writer::Window {
 public:
  Window(Writer& writer, Call call, const Batch& batch, std::span<Progress> progress)
      : writer_(writer), call_(call), batch_(batch), progress_(progress) {}

  // Takes records from item `first` on. False if one was rejected.
  bool fill(size_t first, size_t most_items) {
    const auto all = items(batch_);
    bool is_whole = true;
    for (size_t end = first; end < all.size() && end - first < most_items;) {
      if (is_undecoded(all[end]) != is_undecoded(all[first])) break;
      Entry& record = records_.emplace_back(Entry{.first_item = end, .first_change = changes_.size()});
      while (end < all.size() && graph::of_one_record(all[record.first_item], all[end])) ++end;
      record.items = all.subspan(record.first_item, end - record.first_item);
      try {
        map(record);
      } catch (const Error& error) {
        call_.reject(record.first_item, error);
        is_whole = false;
      }
    }
    return is_whole;
  }

  void read() {
    if (!changes_.empty()) excerpt_.load(call_, writer_.store_, changes_, writer_.namings_);
  }

  // Works out the edits, and ends the window before a record that the graph refuses. That may be the fault of an
  // earlier one which fails to be written, so only the first record is ever rejected. False if it was.
  bool resolve(bool is_live) {
    for (size_t number = 0; number < records_.size(); ++number) {
      Entry& record = records_[number];
      const Span& span = span_of(record);
      record.first_edit = excerpt_.edits().size();
      try {
        record.outcome = excerpt_.apply(std::span(changes_).subspan(record.first_change, record.change_count),
                                        {view(span.topic), span.partition, record.items[0].offset, !is_guarded(span)});
      } catch (const Error& error) {
        if (number == 0 && is_live) confirm_position(record.items[0].span);
        if (number == 0) call_.reject(record.first_item, error);
        records_.resize(number);
        return number > 0;
      }
      record.edit_count = excerpt_.edits().size() - record.first_edit;
    }
    return true;
  }

  size_t end() const { return records_.back().first_item + records_.back().items.size(); }

  std::span<const Edit> edits() const {
    return excerpt_.edits().first(records_.back().first_edit + records_.back().edit_count);
  }

  // Requests finish in the order of their start. After a failure those under way are still waited for, so that none
  // can commit behind the next attempt's back.
  void send(size_t lanes) {
    const std::vector<Parcel> parcels = pack(lanes > 1);
    std::vector<bool> is_sent(parcels.size());
    std::exception_ptr failure;
    for (size_t started = 0, finished = 0; finished < (failure ? started : parcels.size());) {
      try {
        if (!failure && started < parcels.size() && started - finished < lanes && parcels[started].after <= finished) {
          is_sent[started] = start(parcels[started], started % lanes);
          ++started;
        } else {
          const size_t oldest = finished++;
          if (is_sent[oldest]) writer_.store_.finish(call_, oldest % lanes);
          note_commit(parcels[oldest]);
        }
      } catch (const Error&) {
        if (!failure) failure = std::current_exception();
      }
    }
    report();
    if (failure) std::rethrow_exception(failure);
  }

  std::string explain() {
    std::string explanation;
    for (const Parcel& parcel : pack(false)) {
      Moves moves(writer_.host_.connector(), arena_);
      explanation +=
          with_parcel(parcel, moves, [&](const Request& each) { return writer_.store_.explain(call_, each); });
    }
    return explanation;
  }

 private:
  struct Entry {
    size_t first_item = 0;
    std::span<const Item> items;
    size_t first_change = 0;
    size_t change_count = 0;
    size_t first_edit = 0;
    size_t edit_count = 0;
    Losses losses{};
    Excerpt::Outcome outcome;
    bool is_committed = false;
  };

  static bool is_undecoded(const Item& item) { return item.record != nullptr; }
  Span& span_of(const Entry& record) const { return batch_.spans[record.items[0].span]; }
  bool is_guarded(const Span& span) const { return writer_.stores_positions_ && span.epoch != 0; }
  bool may_overtake(const Entry& record) const {
    return (batch_.traits & GRAFT_CONVERGES) != 0 && !is_guarded(span_of(record));
  }
  std::span<const Edit> edits_of(const Entry& record) const {
    return excerpt_.edits().subspan(record.first_edit, record.edit_count);
  }

  // Records that need no write may follow a span's last item.
  int64_t offset_after(const Entry& record) const {
    const Item& item = record.items[0];
    return item.offset == progress_[item.span].last_item ? span_of(record).next : item.offset + 1;
  }

  void map(Entry& record) {
    for (const Item& item : record.items) {
      if (is_undecoded(item) != is_undecoded(record.items[0])) {
        throw bad_record(
            "a transform gave parts of the record to a template and to a decoder, which this sink cannot "
            "write together");
      }
      std::ranges::copy(writer_.mapping_.map(changes(item), arena_, record.losses), std::back_inserter(changes_));
    }
    record.change_count = changes_.size() - record.first_change;
  }

  void move(Moves& moves, uint32_t index, int64_t offset) const {
    const Span& span = batch_.spans[index];
    if (!is_guarded(span)) return;
    moves.add({span.topic, span.partition, span.epoch, progress_[index].stored},
              {span.topic, span.partition, span.epoch, offset});
  }

  // If a commit's reply was lost, what refuses the record is its own earlier write.
  void confirm_position(uint32_t span) const {
    Moves moves(writer_.host_.connector(), arena_);
    move(moves, span, progress_[span].stored);
    if (!moves.guards.empty()) send_alone(call_, writer_.store_, moves);
  }

  std::vector<Parcel> pack(bool in_lanes) const {
    std::vector<Load> loads;
    loads.reserve(records_.size());
    for (const Entry& record : records_) {
      loads.push_back({edits_of(record), may_overtake(record) ? std::nullopt : std::optional(record.items[0].span)});
    }
    return schedule(loads, writer_.store_.abilities(), in_lanes && !is_undecoded(records_[0].items[0]));
  }

  template <class Use>
  std::invoke_result_t<Use, const Request&> with_parcel(const Parcel& parcel, Moves& moves, Use use) const {
    for (const uint32_t number : parcel.records) {
      std::ranges::copy(edits_of(records_[number]), std::back_inserter(moves.edits));
    }
    const auto last = records_[parcel.records.back()].items;
    std::span<const Item> undecoded;
    if (is_undecoded(last[0])) undecoded = {records_[parcel.records.front()].items.data(), last.data() + last.size()};
    return with_request(moves, undecoded, parcel.records.size(), use);
  }

  // False if there is nothing to send.
  bool start(const Parcel& parcel, size_t lane) const {
    std::map<uint32_t, int64_t> offsets;
    for (const uint32_t number : parcel.records)
      offsets[records_[number].items[0].span] = offset_after(records_[number]);
    Moves moves(writer_.host_.connector(), arena_);
    for (const auto& [span, offset] : offsets) move(moves, span, offset);
    return with_parcel(parcel, moves, [&](const Request& request) {
      if (request.edits.empty() && request.undecoded.empty()) return false;
      writer_.store_.start(call_, lane, request);
      return true;
    });
  }

  void note_commit(const Parcel& parcel) {
    for (const uint32_t number : parcel.records) {
      records_[number].is_committed = true;
      progress_[records_[number].items[0].span].stored = offset_after(records_[number]);
    }
  }

  // Where records overtake, all that follow the first one that is not committed are written again, in every partition:
  // otherwise an older record could be repeated after a newer one that is not. They are counted then.
  void report() const {
    std::array<int64_t, loss_count> losses{};
    int64_t adopted = 0;
    int64_t unmatched = 0;
    std::string examples;
    for (const Entry& record : records_) {
      if (!record.is_committed && may_overtake(record)) break;
      if (!record.is_committed) continue;
      Span& span = span_of(record);
      span.reached = offset_after(record);
      std::ranges::transform(losses, record.losses, losses.begin(), std::plus());
      adopted += record.outcome.adopted_edges;
      for (const MappedChange* change : record.outcome.unmatched) {
        if (std::cmp_greater_equal(unmatched++, most_examples)) continue;
        examples += fmt::format("{}that of a {} at topic {}, partition {}, offset {}", examples.empty() ? "" : "; ",
                                change->given->entity == GRAFT_NODE ? "node" : "relationship", view(span.topic),
                                span.partition, record.items[0].offset);
      }
    }
    const auto count = [&](std::string_view counter, int64_t amount) {
      if (amount != 0) writer_.host_.count(counter, amount);
    };
    for (size_t loss = 0; loss < loss_count; ++loss) count(loss_counters[loss], losses[loss]);
    count("bulk_edges_adopted", adopted);
    count("unmatched_changes", unmatched);
    if (unmatched == 0) return;
    writer_.host_.log(GRAFT_LOG_WARNING, fmt::format("{} {} matched nothing: {}", unmatched,
                                                     unmatched == 1 ? "change" : "changes", examples));
  }

  Writer& writer_;
  Call call_;
  const Batch& batch_;
  std::span<Progress> progress_;
  Arena arena_ = writer_.memory_.arena();
  std::vector<Entry> records_;
  std::vector<MappedChange> changes_;
  Excerpt excerpt_{writer_.mapping_, arena_};
};

Options Writer::options() {
  Options all = Mapping::options();
  all.push_back(Option::text("positions",
                             "Whether a chain that converges keeps a GraftOffset vertex too, by which it mends a "
                             "restored graph. A partition then has one request under way at a time.")
                    .choices("auto,always")
                    .fallback("auto"));
  return all;
}

Writer::Writer(const Settings& settings, Mapping mapping, Host host, Store& store)
    : mapping_(std::move(mapping)),
      host_(host),
      store_(store),
      // A delete that is repeated would take another loaded edge.
      always_stores_positions_(settings.text("positions") == "always" || mapping_.ids.continues_bulk_load),
      witnesses_(host.task_count() <= 1) {}

void Writer::load(Call call, std::span<Position> positions) {
  witnesses_.note_rebalance();
  for (Position& position : positions) position = {position.topic, position.partition};
  if (stores_positions_) load_positions(call, store_, host_.connector(), positions);
}

void Writer::claim(Call call, std::span<const Position> seen, std::span<const Position> wanted) {
  if (!stores_positions_) return;
  // Each takes a dozen steps, and a traversal may have 1,500.
  constexpr size_t per_request = 50;
  for (size_t first = 0; first < wanted.size(); first += per_request) {
    Moves moves(host_.connector(), call.arena());
    for (size_t index = first; index < std::min(first + per_request, wanted.size()); ++index) {
      moves.add(seen[index], wanted[index]);
    }
    send_alone(call, store_, moves);
  }
}

void Writer::write(Call call, const Batch& batch) {
  std::vector<Progress> progress(batch.span_count);
  for (const Item& item : items(batch)) progress[item.span] = {batch.spans[item.span].expected, item.offset};
  for (size_t first = 0; first < batch.item_count;) {
    const size_t lanes = std::min(lanes_, store_.abilities().lanes);
    memory_.reset();
    Window window(*this, call, batch, progress);
    if (!window.fill(first, lanes * window_items_per_lane)) return;
    window.read();
    witnesses_.check(call, store_);
    if (!window.resolve(true)) return;
    witnesses_.forget(window.edits());
    lanes_ = 1;  // stays so if this throws
    window.send(lanes);
    lanes_ = lanes + 1;
    if (!stores_positions_) witnesses_.note(window.edits());
    first = window.end();
  }
}

std::string Writer::explain(Call call, const Batch& batch) {
  std::string explanation;
  for (size_t first = 0; first < batch.item_count;) {
    memory_.reset();
    Window window(*this, call, batch, {});
    if (!window.fill(first, SIZE_MAX) || !window.resolve(false)) return "";
    explanation += window.explain();
    first = window.end();
  }
  return explanation;
}

}  // namespace graft::neptune
