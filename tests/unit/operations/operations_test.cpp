#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>

#include "core/cli/completion.hpp"
#include "core/cli/remote/pace.hpp"
#include "core/operations/successors.hpp"
#include "core/pipeline/dead_letter.hpp"
#include "core/pipeline/sampler.hpp"
#include "core/plugin/change_text.hpp"

namespace graft::core {
namespace {

using Texts = std::vector<std::string>;

TEST_CASE("lines that repeat are held back, and their number is told once the period is over") {
  LogThrottle throttle;
  int admitted = 0;
  for (int offset = 0; offset < 1000; ++offset)
    admitted += throttle.admits(Level::error, fmt::format("offset {}", offset), Millis(offset));
  CHECK(admitted == 5);
  CHECK(throttle.admits(Level::warning, "something else", Millis(1000)));
  CHECK(throttle.take_summaries(Millis(9999)).empty());
  const auto lines = throttle.take_summaries(Millis(10'000));
  REQUIRE(lines.size() == 1);
  CHECK(lines[0].text == "Held back 995 more lines like this one: offset 999");
  CHECK(throttle.admits(Level::error, "offset 0", Millis(10'000)));
}

TEST_CASE("a letter is overtaken by a later record that may change the same thing") {
  // A record is its key, with a blank for none. A digit below it is its letter's turn in the replay.
  const auto overtakers = [](std::string_view keys, std::string_view turns) {
    const auto key_at = [&](size_t offset) { return keys.substr(offset, keys[offset] == ' ' ? 0 : 1); };
    const std::hash<std::string_view> hash;
    std::vector<Successors::Letter> letters;
    for (int64_t offset = 0; offset < std::ssize(turns); ++offset) {
      if (turns[offset] != '.') letters.push_back({offset, hash(key_at(offset)), hash("v"), {0, turns[offset]}});
    }
    Successors successors(letters);
    for (int64_t offset = successors.next(); offset < std::ssize(keys) && !successors.is_settled(); ++offset) {
      successors.see({"t", 0, offset, 0, text(key_at(offset)), text("v")});
    }
    std::string found;
    for (const auto& letter : successors.letters()) {
      found += letter.objection().empty() ? "-" : std::to_string(letter.overtaken_at);
    }
    return found;
  };
  CHECK(overtakers("aabc", ".0..") == "-");
  CHECK(overtakers("abab", "01..") == "23");
  CHECK(overtakers("aaa", "012") == "---");
  CHECK(overtakers("aaa", "102") == "1--");
  CHECK(overtakers("aaaa", "01.2") == "22-");
  CHECK(overtakers(" a", "0.") == "1");
  CHECK(overtakers("ab ", "01.") == "22");
  CHECK(overtakers("a  ", "012") == "---");
}

TEST_CASE("a letter whose record is gone, or is another one now, is not known to be safe") {
  const std::hash<std::string_view> hash;
  Successors successors({{3, hash("a"), hash("v"), {0, 0}}, {5, hash("b"), hash("v"), {0, 1}}});
  successors.see({"t", 0, 5, 0, text("b"), text("other")});
  CHECK(successors.is_settled());
  for (const auto& letter : successors.letters()) CHECK(letter.objection().contains("no longer has its record"));
}

TEST_CASE("lines that all differ are bounded too") {
  LogThrottle throttle;
  int admitted = 0;
  for (size_t length = 1; length <= 100; ++length)
    admitted += throttle.admits(Level::error, std::string(length, 'x'), {});
  CHECK(admitted == 20);
  CHECK(throttle.take_summaries(LogThrottle::period).at(0).text.starts_with("Held back 80 more lines of other kinds"));
}

TEST_CASE("a plugin cannot make counters without bound, nor crowd out the host's") {
  Redactor redactor;
  redactor.add("hunter2");
  Monitor monitor({"plants"}, redactor, true);
  monitor.count_for_plugin("by hunter2\n" + std::string(500, 'x'), 1);
  for (int index = 0; index < 1000; ++index) monitor.count_for_plugin(fmt::format("key{}", index), 1);
  monitor.count("retries");
  const auto counters = monitor.report().counters;
  CHECK(counters.size() == 102);
  CHECK(counters.at("other") == 901);
  CHECK(counters.at("retries") == 1);
  CHECK(counters.begin()->first == "by [hidden]\\n" + std::string(88, 'x'));
}

TEST_CASE("a batch at a bound is counted under that bound") {
  Monitor monitor({"plants"});
  for (const int records : {1, 10, 11, 30'001}) monitor.note_batch(records, 2'000'000);
  CHECK(monitor.report().batch_sizes.counts == std::array<int64_t, 11>{1, 0, 1, 1, 0, 0, 0, 0, 0, 0, 1});
  CHECK(monitor.report().write_times.counts[1] == 4);
}

TEST_CASE("a tap takes nothing unless it is read, and little while it is") {
  Tap tap;
  CHECK(tap.grant(10, Millis(0)) == 0);
  tap.read(0, 0, Millis(0));
  CHECK(tap.grant(70, Millis(0)) == 70);
  CHECK(tap.grant(70, Millis(999)) == 30);
  CHECK(tap.grant(500, Millis(1000)) == 100);

  const int64_t before = Tap::latest_number();
  tap.add(std::vector(100, Sample{.topic = std::string(100'000, 'x')}));
  const std::vector<Sample> kept = tap.read(before, Tap::latest_number(), Millis(1000));
  CHECK(kept.size() == 20);
  CHECK(kept.back().number == before + 100);
  CHECK(tap.read(before + 98, before + 99, Millis(1000)).size() == 1);

  CHECK(tap.grant(1, Millis(1000) + Tap::lease) == 0);
  CHECK_FALSE(tap.is_open());
  CHECK(tap.read(0, INT64_MAX, Millis(7000)).empty());
}

TEST_CASE("a sample is short, and holds no secret of its connector") {
  Redactor redactor;
  redactor.add("hunter2");
  Monitor monitor({"plants"}, redactor, true);
  monitor.tap().read(0, 0, system_clock().now() + std::chrono::hours(1));
  const std::string value(1'000'000, 'x');
  Sampler sampler(&monitor, 1);
  sampler.take("raw", std::array{Message{.key = text("is hunter2"), .value = text(value)}}, std::array{0U});
  sampler.publish();
  const Sample sample = monitor.tap().read(0, INT64_MAX, {}).at(0);
  CHECK(sample.parts.at(0).second == "is [hidden]");
  CHECK(sample.parts.at(1).second == std::string(4000, 'x') + "…");
}

TEST_CASE("a change reads as what it does") {
  const std::array labels{text("Plant")};
  const std::array type{text("NEAR")};
  const std::array keys{member("id", make_int(1))};
  const std::array ends{End{GRAFT_END_MATCH, by_keys(labels, keys)}, End{GRAFT_END_ANY}};
  const std::array kept{by_id(GRAFT_BY_SOURCE_ID, "7")};
  Change removal = relationship_change(GRAFT_DELETE, by_keys(type, {}), ends);
  set_spared(removal, kept);
  CHECK(change_text(removal) == R"(delete (match :Plant {"id": 1})-[:NEAR]->() except (source id "7"))");
  Change update = node_change(GRAFT_UPDATE, kept[0]);
  update.flags = GRAFT_REPLACE_PROPERTIES;
  set_removed_labels(update, labels);
  CHECK(change_text(update) == R"(update (source id "7") set only {} unlabel :Plant)");
}

TEST_CASE("a letter's newest context counts, and one that makes no sense is none") {
  const auto context_of = [](const std::vector<graft_header>& headers) { return read_context({.headers = headers}); };
  const std::string older = header_text({"first", "plants", 0, 5});
  const std::string newer =
      header_text({.connector = "second", .topic = "dead", .partition = 1, .offset = 9, .own_headers = 1});
  const graft_header ours{text(context_header), text(older)};
  CHECK(context_of({ours, {text(context_header), text(newer)}}).value().connector == "second");
  const auto connects = context_of({ours,
                                    {text("__connect.errors.topic"), text("dead")},
                                    {text("__connect.errors.partition"), text("0")},
                                    {text("__connect.errors.offset"), text("3")}});
  CHECK(connects.value().offset == 3);
  CHECK(connects.value().own_headers == 1);

  CHECK_FALSE(context_of({}));
  CHECK_FALSE(context_of({{text(context_header), Text{}}}));
  for (const std::string_view json :
       {"{", "[]", R"({"topic":7})", R"({"topic":"a","partition":4294967296,"offset":0,"headers":0})", newer.c_str()}) {
    CHECK_FALSE(context_of({{text(context_header), text(json)}}));
  }
}

Summary summary(int done, int lag) {
  return Summary(parse_json(fmt::format(R"({{"tasks":[{{"id":0,"records_done":{},"lag":{}}}]}})", done, lag)));
}

TEST_CASE("the time to catch up allows for records that go on arriving") {
  const Pace pace(summary(100, 1100), summary(500, 1000), 2);
  CHECK(pace.rate == 200);
  CHECK(pace.seconds_left == 20);
  CHECK_FALSE(Pace(summary(100, 1000), summary(500, 1000), 2).seconds_left);
  CHECK(Pace(summary(100, 2), summary(500, 3), 2).seconds_left == 0);
  CHECK(Pace(summary(900, 0), summary(10, 0), 2).rate == 5);
  CHECK(duration_text(59.5) == "1m 00s");
  CHECK(duration_text(7500) == "2h 05m");
}

TEST_CASE("a table lines up, and no cell can drive the terminal") {
  CHECK(table({"NAME", ">N"}, {{{"é"}, {"10"}}, {{"\x1b\xc2\x9b"}, {"1"}}}) ==
        "NAME       N\né         10\n\\x1b\\x9b   1\n");
}

TEST_CASE("completion follows the declarations") {
  const Command show{.name = "show",
                     .parameters = {{.name = "kind", .choices = {"fern", "moss"}},
                                    {.name = "--by", .suggest = [] { return Texts{"ann", "a\nb"}; }},
                                    json_flag()}};
  const Command root{.subcommands = {show, {.name = "stop"}}};
  CHECK(complete(root, Texts{"s"}) == Texts{"show", "stop"});
  CHECK(complete(root, Texts{"show", "--j"}) == Texts{"--json"});
  CHECK(complete(root, Texts{"show", "--by", ""}) == Texts{"ann"});
  CHECK(complete(root, Texts{"show", "--json", "--by", "ann", "m"}) == Texts{"moss"});
  CHECK(complete(root, Texts{"show", "fern", ""}).empty());
}

}  // namespace
}  // namespace graft::core
