#include "core/verify/sorter.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <random>

#include "core/verify/comparison.hpp"

namespace graft::core {

TEST_CASE("rows come back in order, however many runs and passes that takes") {
  const size_t run_bytes = GENERATE(size_t{1}, size_t{200'000}, size_t{1} << 30U);
  const size_t count = GENERATE(0, 1, 1000);
  std::mt19937 chance(count);
  std::vector<std::string> rows(count);
  Sorter sorter(run_bytes, 3);
  for (std::string& row : rows) {
    for (size_t size = chance() % 4; size > 0; --size) row += static_cast<char>(chance() % 3 * 127);
    if (chance() % 100 == 0) row.append(100'000, 'x');
    sorter.add(row);
  }
  sorter.finish();

  std::vector<std::string> sorted;
  while (const auto row = sorter.next()) sorted.emplace_back(*row);
  std::ranges::sort(rows);
  CHECK((sorted == rows));
}

TEST_CASE("each relationship that has lost its id stands for one with the same facts") {
  const auto row = [](uint32_t by, std::string_view id, std::string_view type) {
    const End end{GRAFT_END_MATCH, by_id(GRAFT_BY_ELEMENT_ID, "0")};
    return element_row(relationship_change(GRAFT_CREATE, by_id(by, id, std::array{text(type)}), std::array{end, end}),
                       {});
  };
  const auto named = [](std::string_view id) { return std::string(id.substr(1)); };
  Sorter expected;
  Sorter found;
  for (const char* id : {"1Z", "2Z", "3Z", "4AAA", "5BB", "6K"}) expected.add(row(GRAFT_BY_ELEMENT_ID, id, named(id)));
  for (const char* id : {"aZ", "bAAA", "cAAA", "dBB"}) found.add(row(GRAFT_BY_KEYS, id, named(id)));
  for (const char* id : {"2Z", "6K"}) found.add(row(GRAFT_BY_ELEMENT_ID, id, named(id)));
  expected.finish();
  found.finish();

  std::vector<std::pair<Drift, std::string>> findings;
  compare(
      expected, found, [&](const Finding& each) { findings.emplace_back(each.drift, each.element.id); },
      [](int64_t) {});
  CHECK((findings == decltype(findings){{Drift::missing, "3Z"}, {Drift::extra, "cAAA"}}));
}

}  // namespace graft::core
