#include "core/verify/comparison.hpp"

namespace graft::core {
namespace {

constexpr int64_t progress_step = 10'000;

std::vector<Difference> differences(const Element& expected, const Element& found) {
  std::vector<Difference> all;
  for (const auto& [what, value] : expected.facts) {
    const auto other = found.facts.find(what);
    if (other == found.facts.end()) {
      all.emplace_back(what.first, what.second, value, std::nullopt);
    } else if (other->second != value) {
      all.emplace_back(what.first, what.second, value, other->second);
    }
  }
  for (const auto& [what, value] : found.facts) {
    const bool is_allowed = what.first == Aspect::label ? expected.leeway.labels : expected.leeway.properties;
    if (!is_allowed && !expected.facts.contains(what)) all.emplace_back(what.first, what.second, std::nullopt, value);
  }
  return all;
}

void pair_by_content(Sorter& expected, Sorter& found, const std::function<void(const Finding&)>& note) {
  expected.finish();
  found.finish();
  auto wanted = expected.next();
  auto there = found.next();
  while (wanted || there) {
    const int order = !there    ? -1
                      : !wanted ? 1
                                : Element::content_key_of(*wanted).compare(Element::content_key_of(*there));
    if (order < 0) note({Drift::missing, Element::of_content(*wanted)});
    if (order > 0) note({Drift::extra, Element::of_content(*there)});
    if (order <= 0) wanted = expected.next();
    if (order >= 0) there = found.next();
  }
}

}  // namespace

Totals compare(Sorter& expected, Sorter& found, const std::function<void(const Finding&)>& report,
               const std::function<void(int64_t)>& progress) {
  Totals totals;
  const auto note = [&](const Finding& finding) {
    ++totals.drifts[static_cast<size_t>(finding.drift)];
    report(finding);
  };
  Sorter unclaimed;
  Sorter without_ids;
  auto wanted = expected.next();
  auto there = found.next();
  const auto take_found = [&] {
    Element element(*there);
    ++totals.found[static_cast<size_t>(element.entity)];
    there = found.next();
    return element;
  };
  for (int64_t compared = 1; wanted || there; ++compared) {
    if (compared % progress_step == 0) progress(compared);
    if (!wanted || (there && key_of(*there) < key_of(*wanted))) {
      has_lost_its_id(*there) ? without_ids.add(take_found().row_by_content()) : note({Drift::extra, take_found()});
      continue;
    }
    const std::string key(key_of(*wanted));
    Element element(*wanted);
    while ((wanted = expected.next()) && key_of(*wanted) == key) element.absorb(*wanted);
    ++totals.expected[static_cast<size_t>(element.entity)];
    const bool is_missing = !there || key_of(*there) != key;
    if (is_missing && element.entity == Entity::relationship && without_ids.size() > 0) {
      unclaimed.add(element.row_by_content());
    } else if (is_missing) {
      note({element.entity == Entity::record ? Drift::refused : Drift::missing, element});
    } else if (auto all = differences(element, take_found()); !all.empty()) {
      note({Drift::different, element, std::move(all)});
    }
  }
  pair_by_content(unclaimed, without_ids, note);
  return totals;
}

}  // namespace graft::core
