#include "core/verify/sorter.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <random>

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

}  // namespace graft::core
