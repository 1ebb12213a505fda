#include "core/pipeline/positions.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "core/pipeline/batch_sizer.hpp"

namespace graft::core {
namespace {

constexpr Millis today = std::chrono::days(20'000);

// A partition that holds offsets 10 to 999, with a commit of Graft's own.
PartitionFacts committed(int64_t offset, int64_t stored, const std::string& topic_id = "id") {
  const Partition partition{.topic_id = topic_id, .epoch = 3, .stored = stored, .done = offset};
  return {offset, checkpoint_of(partition).metadata, "id", 10, 1000};
}

PartitionFacts reset_to(std::optional<int64_t> offset) { return {offset, "", "id", 10, 1000}; }

Position stored_at(int64_t offset, Millis age = {}, std::string_view topic_id = "id") {
  return {{}, 0, 3, offset, text(topic_id), (today - age).count()};
}

Start start(const PartitionFacts& kafka, const Position& stored, OffsetReset policy = OffsetReset::unset) {
  return choose_start(kafka, stored, policy, today);
}

}  // namespace

TEST_CASE("the further of Kafka's offset and the stored position counts") {
  CHECK(start(committed(50, 50), stored_at(70)).offset == 70);
  CHECK(start(committed(60, 50), stored_at(50)).offset == 60);
  CHECK(start(committed(60, 50), stored_at(50)).remark.empty());
}

TEST_CASE("without a stored position Kafka's offset stands") {
  CHECK(start(committed(50, 50), {}).offset == 50);
  CHECK(start(committed(50, 50), {}).remark.contains("lost its stored position"));
  CHECK(start(reset_to(50), {}).remark.empty());
  CHECK(start(reset_to(std::nullopt), {}).offset == 10);
  CHECK(start(reset_to(std::nullopt), {}, OffsetReset::latest).offset == 1000);
  CHECK_THROWS_AS(start(reset_to(std::nullopt), {}, OffsetReset::none), Error);
}

TEST_CASE("an operator's reset is honoured, and an expired offset is not taken for one") {
  CHECK(start(reset_to(20), stored_at(70)).offset == 20);
  CHECK(start(reset_to(90), stored_at(70)).offset == 90);
  CHECK(start(reset_to(std::nullopt), stored_at(70, std::chrono::hours(1))).offset == 10);
  CHECK(start(reset_to(std::nullopt), stored_at(70, std::chrono::days(8))).offset == 70);
}

TEST_CASE("a restored database is replayed from its own position") {
  const Start chosen = start(committed(90, 80), stored_at(30));
  CHECK(chosen.offset == 30);
  CHECK(chosen.remark.contains("restored"));
}

TEST_CASE("nothing about an earlier topic of the same name counts") {
  CHECK(start(reset_to(std::nullopt), stored_at(70, std::chrono::days(8), "old")).offset == 10);
  CHECK(start(committed(70, 70, "old"), stored_at(70, {}, "old")).offset == 10);
}

TEST_CASE("records that Kafka deleted unread stop the task, unless a policy was chosen") {
  const std::string cause = "Kafka deleted offsets 4 to 9 before they were read";
  CHECK_THROWS_WITH(start(committed(4, 4), stored_at(4)), cause);
  CHECK_THROWS_WITH(start(reset_to(4), {}), cause);
  CHECK_THROWS_WITH(start(committed(90, 80), stored_at(4)), cause);
  CHECK_THROWS_WITH(start(reset_to(std::nullopt), stored_at(4, std::chrono::days(8))), cause);
  CHECK_THROWS_AS(start(committed(4, 4), stored_at(4), OffsetReset::none), Error);

  const Start chosen = start(committed(4, 4), stored_at(4), OffsetReset::earliest);
  CHECK(std::pair(chosen.offset, chosen.lost_records) == std::pair(10L, 6L));
  CHECK(start(committed(4, 4), stored_at(4), OffsetReset::latest).offset == 1000);
}

TEST_CASE("an operator's reset passes deleted records, and counts those that were not read") {
  const auto outcome = [](int64_t offset, std::string_view metadata, const Position& stored) {
    const Start chosen = start({offset, std::string(metadata), "id", 10, 1000}, stored);
    return std::pair(chosen.offset, chosen.lost_records);
  };
  CHECK(outcome(10, "", stored_at(4)) == std::pair(10L, 6L));
  CHECK(outcome(0, cleared_offset, stored_at(4)) == std::pair(10L, 6L));
  CHECK(outcome(4, set_offset, {}) == std::pair(10L, 6L));
  CHECK(outcome(0, set_offset, stored_at(70)) == std::pair(10L, 0L));
}

TEST_CASE("what needed no write, or was of an earlier topic, is not lost") {
  CHECK(start(committed(10, 4), stored_at(4)).lost_records == 0);
  CHECK(start(committed(4, 4, "old"), stored_at(4, {}, "old")).lost_records == 0);
  CHECK(start(reset_to(std::nullopt), {}).lost_records == 0);
}

TEST_CASE("a partition that has lost its end is not written again from its start") {
  CHECK_THROWS_WITH(start(committed(1200, 1200), stored_at(1200)), "offset 1200 is past the partition's end, 1000");
  CHECK(start(committed(1200, 1200), stored_at(1200), OffsetReset::earliest).offset == 10);
}

TEST_CASE("batches grow while the target is quick, and shrink when it is slow or refuses") {
  BatchSizer sizer(50'000);
  sizer.written(3, Millis(1));
  CHECK(sizer.limit() == 10'000);
  sizer.written(10'000, Millis(100));
  sizer.written(40'000, Millis(400));
  CHECK(sizer.limit() == 50'000);
  sizer.written(50'000, Millis(15'000));
  CHECK(sizer.limit() == 5000);

  sizer.refused(5000);
  sizer.written(2500, Millis(10));
  CHECK(sizer.limit() == 2500);
  for (int write = 0; write < 1000; ++write) sizer.written(sizer.limit(), Millis(10));
  CHECK(sizer.limit() == 50'000);
}

}  // namespace graft::core
