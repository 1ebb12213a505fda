#include <catch2/catch_test_macros.hpp>
#include <cstdlib>
#include <set>

#include "connectors/neptune/gremlin/sink.hpp"
#include "connectors/neptune/writing/edits.hpp"
#include "connectors/neptune/writing/schedule.hpp"
#include "graft/plugin.hpp"
#include "plugins/support/json.hpp"
#include "plugins/support/temporal.hpp"
#include "tests/unit/support/harness.hpp"

using namespace graft;
using namespace graft::neptune;

namespace {

std::string id_with(std::string_view label, std::string_view key, const Value& value) {
  return derived_id(std::array{text(label)}, std::array{member(key, value)});
}

void configure(const core::Config& config) { test::Harness(sink<gremlin::Sink>(), config); }

}  // namespace

TEST_CASE("an id depends on the sets of labels and keys, and on nothing else") {
  const std::array labels{text("Tree"), text("Plant"), text("Tree")};
  const std::array keys{member("tag", make_float(7)), member("site", make_string("north"))};
  CHECK(derived_id(labels, keys) == R"(Plant:Tree{site:"north",tag:7})");
  CHECK(id_with("A", "k", make_integral(GRAFT_DATE, 1)) == "A{k:date(1970-01-02)}");

  const std::array pair{make_int(1), make_int(2)};
  std::set<std::string> ids;
  size_t count = 0;
  for (const std::string_view label : {"A", "A:B", "\"A\"", "A{k:1}"}) {
    for (const std::string_view key : {"k", "k:1,j", "\"k\""}) {
      for (const Value& value :
           {make_int(1), make_float(1.5), make_string("1"), make_bytes("1"), make_bool(true), make_string("true"),
            make_list(pair), make_string("[1,2]"), make_int(INT64_MAX), make_float(0x1p63)}) {
        ids.insert(id_with(label, key, value));
        ++count;
      }
    }
  }
  CHECK(ids.size() == count);
}

TEST_CASE("an id shows its form, whatever its names and values hold") {
  ArenaStorage memory;
  const std::array labels{text("A"), text("B\":{")};
  const std::array list{make_string("]\\"), make_string(",j:}")};
  const Value zoned = parse_temporal(GRAFT_DATE_TIME, "2024-10-27T02:30+01:00[Europe/Paris]", memory.arena()).value();
  for (const Value& value : {make_int(-1), make_list(list), list[1], zoned}) {
    const std::string id = derived_id(labels, std::array{member("k", value), member("l,", value)});
    const IdForm form = form_of(id, memory.arena()).value();
    CHECK(form.text == R"(A:"B\":{"{k,"l,"})");
    CHECK(std::ranges::equal(form.labels, labels, {}, {}, [](Text label) { return view(label); }));
  }
  CHECK(!form_of("42", memory.arena()));
}

TEST_CASE("a value and the text that a bulk load made of it are alike, and others are not") {
  ArenaStorage memory;
  const Arena arena = memory.arena();
  const auto loaded = [&](const Value& value) {
    Losses losses{};
    return to_json(as_loaded(stored_value(member("p", value), GRAFT_NODE, {}, arena, losses), {}, arena));
  };
  const auto alike = [&](const Value& value, std::string_view spelt) {
    return loaded(value) == loaded(make_string(spelt));
  };
  CHECK(alike(make_int(-7), "-7"));
  CHECK(alike(make_float(1e10), "1.0E10"));
  CHECK(alike(make_bool(true), "true"));
  for (const auto& [kind, iso] : {std::pair{GRAFT_DATE, "2024-03-01"},
                                  {GRAFT_LOCAL_TIME, "10:15"},
                                  {GRAFT_DATE_TIME, "2024-03-01T10:15+01:00"},
                                  {GRAFT_DURATION, "P1Y2M"}}) {
    CHECK(alike(parse_temporal(kind, iso, arena).value(), iso));
  }
  CHECK(loaded(parse_json("[9,10]", arena)) == loaded(parse_json(R"(["10","9"])", arena)));
  CHECK(!alike(make_int(7), "007"));
  CHECK(!alike(make_string("1.10"), "1.1"));
}

TEST_CASE("signatures are those that botocore computes") {
  for (const auto& [name, value] : {std::pair{"AWS_EC2_METADATA_DISABLED", "true"},
                                    {"AWS_ACCESS_KEY_ID", "AKIDEXAMPLE"},
                                    {"AWS_SECRET_ACCESS_KEY", "secret"},
                                    {"AWS_CONFIG_FILE", "/dev/null"},
                                    {"AWS_SHARED_CREDENTIALS_FILE", "/dev/null"}}) {
    setenv(name, value, 1);
  }
  unsetenv("AWS_SESSION_TOKEN");
  const Endpoint endpoint{.host = "db.example.com:8182", .signing = Signing::always, .region = "us-east-1"};
  graft_call call{.cancelled = [](const graft_call*) { return 0; }};
  const auto signature = [&](std::string_view path) {
    const Headers headers = Signer(endpoint).headers(Call(&call), path, 1'767'323'045);
    const std::string whole = std::map(headers.begin(), headers.end()).at("Authorization");
    return whole.substr(whole.rfind('=') + 1);
  };
  CHECK(signature("/gremlin") == "854865285474d0b9d06117c3e0395ccc0d929ad767cec696c1e5b0096f7ddcf5");
  CHECK(signature("/opencypher") == "6ade4ac554f2cef265db1c173c4929fffdc80d446678a092f3a68768b02d9e3d");
}

TEST_CASE("a refusal is judged by Neptune's code, and an outage is never a bad record") {
  const Endpoint endpoint;
  Signer signer(endpoint);
  Judge judge(signer);
  const auto status = [&](const std::string& code, size_t records) {
    return judge.judge(read_refusal("499", R"({"detailedMessage": "", "code": ")" + code + "Exception\"}"), records)
        .error.status();
  };
  CHECK(status("QueryLimitExceeded", 9) == GRAFT_RETRY);
  CHECK(status("QueryLimit", 9) == GRAFT_TOO_LARGE);
  CHECK(status("TimeLimitExceeded", 9) == GRAFT_TOO_LARGE);
  CHECK(status("TimeLimitExceeded", 1) == GRAFT_RETRY);
  CHECK(status("MalformedQuery", 1) == GRAFT_BAD_RECORD);
  CHECK(status("MalformedQuery", 0) == GRAFT_FATAL);
  for (int attempt = 0; attempt < 4; ++attempt) CHECK(status("ConstraintViolation", 1) == GRAFT_RETRY);
  CHECK(status("ConstraintViolation", 1) == GRAFT_BAD_RECORD);
  judge.note_write();
  CHECK(status("ConstraintViolation", 1) == GRAFT_RETRY);
}

TEST_CASE("requests that may be under way together share no id, and each id keeps its order") {
  ArenaStorage memory;
  std::vector<std::string> names(40);
  for (size_t index = 0; index < names.size(); ++index) names[index] = std::to_string(index);
  std::vector<Edit> edits;
  for (size_t index = 0; index < 200; ++index) {
    edits.push_back(vertex_edit(GRAFT_UPDATE, names[index * index % 37], {}, memory.arena()));
  }
  std::vector<Load> loads;
  for (const Edit& edit : edits) loads.push_back({{&edit, 1}});

  const std::vector<Parcel> parcels = schedule(loads, {.request_weight = 12}, true);
  std::map<std::string_view, std::pair<size_t, uint32_t>> latest;
  size_t count = 0;
  for (size_t place = 0; place < parcels.size(); ++place) {
    for (const uint32_t record : parcels[place].records) {
      const auto [entry, is_new] = latest.try_emplace(id_of(edits[record].change.identity));
      const auto [earlier_place, earlier_record] = std::exchange(entry->second, {place, record});
      CHECK((is_new || (earlier_record < record && (earlier_place == place || earlier_place < parcels[place].after))));
      ++count;
    }
  }
  CHECK(count == edits.size());
  CHECK(parcels[1].after == 0);
}

TEST_CASE("a write is explained without a server") {
  test::Harness harness(sink<gremlin::Sink>(), {{"endpoint", "ws://127.0.0.1:1"}});
  const std::array label{text("A")};
  const std::array key{member("k", make_int(1))};
  const Change change = node_change(GRAFT_MERGE, by_keys(label, key));
  const Item item{nullptr, &change, 1};
  Span span{text("t")};
  const Batch batch{sizeof(Batch), 0, &item, 1, &span, 1};
  Text explanation{};
  harness.call(&graft_sink::explain, &batch, &explanation);
  CHECK(view(explanation) == "g.addV(\"A\").property(id, \"A{k:1}\").property(\"k\", 1).constant(true)\n");
}

TEST_CASE("endpoints are checked") {
  CHECK(region_in("db.cluster-x.cn-north-1.neptune.amazonaws.com.cn") == "cn-north-1");
  CHECK_NOTHROW(configure({{"endpoint", "wss://db.cluster-x.eu-west-1.neptune.amazonaws.com"}}));
  for (const char* endpoint : {"ws://db.cluster-x.eu-west-1.neptune.amazonaws.com", "http://h", "wss://u:p@h", "h:1"}) {
    CHECK_THROWS(configure({{"endpoint", endpoint}}));
  }
}

TEST_CASE("a reply that is cut short or claims too much is refused") {
  using namespace std::string_view_literals;
  ArenaStorage memory;
  for (const std::string_view bytes : {"\x03\0\0\0\0\x05x"sv, "\x09\0\x7F\xFF\xFF\xFF"sv, "\x77\0"sv, ""sv}) {
    CHECK_THROWS_AS(gremlin::Decoder(bytes, memory.arena()).value(), Error);
  }
}
