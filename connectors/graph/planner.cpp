#include "connectors/graph/planner.hpp"

#include <map>
#include <numeric>
#include <utility>

#include "connectors/graph/name_sets.hpp"
#include "connectors/graph/row_order.hpp"
#include "connectors/graph/values.hpp"

namespace graft::graph {
namespace {

constexpr uint32_t none = UINT32_MAX;

// A step, and the later ones that were folded into it.
struct Fold {
  const Step* first;
  uint32_t last_link = none;
  uint32_t change_count = 1;
};

struct Link {
  const Step* step;
  uint32_t previous;
};

template <class Time>
Time latest_conflict(const Steps& steps, const AccessTimes<Time>& times, const Step& step, const Footprint& footprint) {
  Time latest = 0;
  steps.for_each_access(
      step, footprint, [&](const Access& access) { latest = std::max(latest, times.latest_conflict(access)); },
      [&](uint32_t slot, Mode mode) { latest = std::max(latest, times.latest_conflict(slot, mode)); });
  return latest;
}

template <class Time>
void note(const Steps& steps, AccessTimes<Time>& times, const Step& step, const Footprint& footprint, Time time) {
  steps.for_each_access(
      step, footprint, [&](const Access& access) { times.note(access, time); },
      [&](uint32_t slot, Mode mode) { times.note(slot, mode, time); });
}

bool is_foldable(const Step& step) {
  const Shape& shape = step.form->shape;
  return (shape.operation == GRAFT_MERGE || shape.operation == GRAFT_UPDATE) && !step.moves &&
         std::ranges::all_of(
             shape.ends, [](const EndShape& end) { return end.mode == GRAFT_END_MATCH || end.mode == GRAFT_END_ANY; });
}

bool can_fold(const Step& earlier, const Step& later) {
  const Shape &first = earlier.form->shape, &second = later.form->shape;
  if (!is_foldable(earlier)) return false;
  if (earlier.form != later.form &&
      ((first.operation == GRAFT_UPDATE && second.operation == GRAFT_MERGE) || first.entity != second.entity ||
       first.has(GRAFT_ONE_MATCH) != second.has(GRAFT_ONE_MATCH) || first.identity != second.identity ||
       first.ends != second.ends)) {
    return false;
  }
  return have_same_keys(earlier, later, same_key);
}

// Statements that do not depend on each other run in this order, in which most dependencies point forward.
int rank(const Shape& shape) {
  if (shape.entity == GRAFT_RELATIONSHIP) return GRAFT_DELETE + shape.operation;
  return shape.operation == GRAFT_DELETE ? 2 * GRAFT_DELETE + 1 : shape.operation;
}

class Planner {
 public:
  explicit Planner(const Steps& steps)
      : steps_(steps), kinds_of_forms_(steps.forms().size()), seen_in_fold_(steps.forms().size()) {}

  Plan run(const ItemList& items) && {
    fold(items);
    rows_.reserve(folds_.size());
    for (const Fold& each : folds_) make_row(each);
    choose_statement_shapes();
    schedule();
    for (Statement& statement : plan_.statements) arrange_rows(statement, steps_.target());
    return std::move(plan_);
  }

 private:
  // The rows of one shape.
  struct Kind {
    const Shape* shape = nullptr;
    size_t row_count = 0;
    size_t shared_rows = 0;  // of the kinds that are written as this one
    Kind* written_as = nullptr;
    uint32_t order = 0;
  };

  struct ByShape {
    bool operator()(const Shape* left, const Shape* right) const { return *left < *right; }
  };

  // A fold's time is its index plus one.
  void fold(const ItemList& items) {
    AccessTimes<uint32_t> times(steps_.layout().area_count, steps_.slot_count());
    for (const uint32_t item : items) {
      for (const Step& step : steps_.of_item(item)) {
        if (try_fold(step, times)) continue;
        folds_.push_back({&step});
        note(steps_, times, step, step.form->footprint, static_cast<uint32_t>(folds_.size()));
      }
    }
  }

  bool try_fold(const Step& step, AccessTimes<uint32_t>& times) {
    if (step.form->is_constrained || !is_foldable(step)) return false;
    const Footprint& footprint = step.form->once_merged;
    const uint32_t time = times.latest_conflict(step.slot, std::min(footprint.mode, Mode::edit));
    if (time == 0) return false;
    Fold& into = folds_[time - 1];
    if (!can_fold(*into.first, step) || latest_conflict(steps_, times, step, footprint) > time) return false;
    note(steps_, times, step, footprint, time);
    ++into.change_count;
    if (step.form->shape.edits()) {
      links_.push_back({&step, into.last_link});
      into.last_link = static_cast<uint32_t>(links_.size() - 1);
    }
    return true;
  }

  // The fold's steps, latest first, without those that a later one of their form overwrites.
  const std::vector<const Step*>& steps_of(const Fold& fold) {
    ++visit_;
    folded_.clear();
    const auto add = [&](const Step* step) {
      if (std::exchange(seen_in_fold_[step->form->index], visit_) != visit_) folded_.push_back(step);
    };
    for (uint32_t link = fold.last_link; link != none; link = links_[link].previous) add(links_[link].step);
    add(fold.first);
    return folded_;
  }

  Kind& kind_of(const Shape& shape, bool outlives_plan) {
    auto found = kinds_.find(&shape);
    if (found == kinds_.end()) {
      const Shape* kept = outlives_plan ? &shape : &plan_.shapes.emplace_back(shape);
      found = kinds_.emplace(kept, Kind{.shape = kept}).first;
      kinds_in_order_.push_back(&found->second);
    }
    return found->second;
  }

  void make_row(const Fold& fold) {
    const auto& folded = steps_of(fold);
    const Form& form = *fold.first->form;
    values_.clear();
    Kind* kind = nullptr;
    if (folded.size() == 1) {
      if (kinds_of_forms_[form.index] == nullptr) kinds_of_forms_[form.index] = &kind_of(form.shape, true);
      kind = kinds_of_forms_[form.index];
      for (const uint32_t source : form.property_sources) values_.push_back(&folded[0]->value(source));
    } else {
      combined_ = form.shape;
      combine_labels(folded);
      combine_properties(folded);
      kind = &kind_of(combined_, false);
    }
    ++kind->row_count;
    rows_.emplace_back(Row{fold.first->keys, &kind->shape->properties, plan_.memory->arena().copy(values_).data(),
                           fold.first->change, fold.first->item, fold.change_count, fold.first},
                       kind);
  }

  // Of the writes to a label or property, the latest counts.
  template <class T>
  static void keep_latest(std::vector<std::pair<std::string_view, T>>& latest_first) {
    constexpr auto name = &std::pair<std::string_view, T>::first;
    std::ranges::stable_sort(latest_first, {}, name);
    latest_first.erase(std::ranges::unique(latest_first, {}, name).begin(), latest_first.end());
  }

  void combine_labels(const std::vector<const Step*>& latest_first) {
    std::vector<std::pair<std::string_view, bool>> is_added;
    for (const Step* step : latest_first) {
      const Shape& shape = step->form->shape;
      for (const std::string_view label : shape.added_labels) is_added.emplace_back(label, true);
      for (const std::string_view label : shape.removed_labels) is_added.emplace_back(label, false);
      combined_.flags |= shape.flags & GRAFT_REPLACE_LABELS;
      if (shape.has(GRAFT_REPLACE_LABELS)) break;
    }
    keep_latest(is_added);
    combined_.added_labels.clear();
    combined_.removed_labels.clear();
    for (const auto& [label, added] : is_added) {
      (added ? combined_.added_labels : combined_.removed_labels).push_back(label);
    }
  }

  void combine_properties(const std::vector<const Step*>& latest_first) {
    writes_.clear();
    for (const Step* step : latest_first) {
      const Shape& shape = step->form->shape;
      for (size_t index = 0; index < shape.properties.size(); ++index) {
        writes_.emplace_back(shape.properties[index], &step->value(step->form->property_sources[index]));
      }
      combined_.flags |= shape.flags & GRAFT_REPLACE_PROPERTIES;
      if (shape.has(GRAFT_REPLACE_PROPERTIES)) break;
    }
    keep_latest(writes_);
    combined_.properties.clear();
    for (const auto& [name, value] : writes_) {
      combined_.properties.push_back(name);
      values_.push_back(value);
    }
  }

  // The target compiles each new shape, so rare sets of properties share one.
  void choose_statement_shapes() {
    for (size_t index = 0; index < kinds_in_order_.size(); ++index) {
      Kind& kind = *kinds_in_order_[index];
      kind.written_as = &kind;
      if (kind.shape->properties.empty() || kind.row_count >= steps_.target().rows_for_columns) continue;
      combined_ = *kind.shape;
      combined_.properties.clear();
      combined_.has_property_maps = true;
      kind.written_as = &kind_of(combined_, false);
      kind.written_as->shared_rows += kind.row_count;
    }
    // A set that nothing would share a statement with gains nothing from maps, unless it may be a stray.
    for (Kind* kind : kinds_in_order_) {
      const bool is_alone = kind->written_as->shared_rows == kind->row_count;
      if (is_alone && kind->row_count * 10 >= steps_.target().rows_for_columns) kind->written_as = kind;
    }
    std::ranges::stable_sort(kinds_in_order_, {}, [](const Kind* kind) { return rank(*kind->shape); });
    for (uint32_t order = 0; Kind* kind : kinds_in_order_) kind->order = order++;
  }

  // Creates in one slot need not see each other.
  bool only_creates_beside(const AccessTimes<uint64_t>& times, Step step, uint64_t time) const {
    step.slot = no_slot;
    return step.form->shape.operation == GRAFT_CREATE &&
           latest_conflict(steps_, times, step, step.form->footprint) < time;
  }

  // The plan goes through all shapes again and again. A row takes its shape's first turn that is not before anything
  // that it conflicts with; a time is a round and a shape's order within it.
  void schedule() {
    constexpr uint64_t round = uint64_t{1} << 32U;
    AccessTimes<uint64_t> times(steps_.layout().area_count, steps_.slot_count());
    std::map<uint64_t, Statement> statements;
    for (size_t index = 0; index < folds_.size(); ++index) {
      const Step* first = folds_[index].first;
      const auto& folded = steps_of(folds_[index]);
      // A later step of the first one's form may stand in for it: it touches the same.
      const auto footprint = [&](const Step* step) -> const Footprint& {
        return step->form == first->form ? step->form->footprint : step->form->once_merged;
      };
      uint64_t bound = 0;
      for (const Step* step : folded) bound = std::max(bound, latest_conflict(steps_, times, *step, footprint(step)));
      const auto& [row, kind] = rows_[index];
      uint64_t time = std::max(bound / round, uint64_t{1}) * round + kind->written_as->order;
      if (time < bound) time += round;

      Statement& statement = statements[time];
      statement.shape = kind->written_as->shape;
      statement.is_ordered |= time == bound && !only_creates_beside(times, *first, time);
      statement.moves |= first->moves;
      statement.rows.push_back(row);
      for (const Step* step : folded) {
        note(steps_, times, *step, footprint(step), time);
        statement.reports_labels |= step->form->reports_labels;
      }
    }
    for (auto& [time, statement] : statements) plan_.statements.push_back(std::move(statement));
  }

  const Steps& steps_;
  Plan plan_;
  std::vector<Fold> folds_;
  std::vector<Link> links_;
  std::vector<std::pair<Row, Kind*>> rows_;  // one for each fold
  std::map<const Shape*, Kind, ByShape> kinds_;
  std::vector<Kind*> kinds_in_order_;
  std::vector<Kind*> kinds_of_forms_;

  // Kept from row to row for their memory.
  std::vector<uint32_t> seen_in_fold_;
  uint32_t visit_ = 0;
  std::vector<const Step*> folded_;
  std::vector<const Value*> values_;
  std::vector<std::pair<std::string_view, const Value*>> writes_;
  Shape combined_;
};

}  // namespace

ItemList all_items(const Steps& steps) {
  ItemList items(steps.items().size());
  std::iota(items.begin(), items.end(), 0);
  return items;
}

Plan plan(const Steps& steps, const ItemList& items) { return Planner(steps).run(items); }

}  // namespace graft::graph
