#include <fmt/format.h>
#include <fmt/ranges.h>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "connectors/bolt/reader.hpp"
#include "connectors/bolt/writer.hpp"
#include "graft/error.hpp"
#include "plugins/support/json.hpp"

using namespace graft;
using bolt::Dialect;
using Catch::Matchers::ContainsSubstring;

namespace {

std::string packed(const Value& value, Dialect dialect = Dialect::utc) {
  bolt::Writer writer(dialect);
  writer.value(value);
  return std::string(writer.bytes());
}

std::string hex(std::string_view bytes) {
  std::string digits;
  for (const char byte : bytes) digits += fmt::format("{:02X}", static_cast<uint8_t>(byte));
  return digits;
}

std::string unhex(std::string_view digits) {
  std::string bytes;
  for (size_t at = 0; at < digits.size(); at += 2) {
    bytes += static_cast<char>(std::stoi(std::string(digits.substr(at, 2)), nullptr, 16));
  }
  return bytes;
}

std::string read_as_json(std::string_view bytes) {
  ArenaStorage storage;
  return to_json(bolt::Reader(bytes, storage.arena()).value());
}

void check_both_ways(const Value& value, std::string_view digits, Dialect dialect = Dialect::utc) {
  CHECK(hex(packed(value, dialect)) == digits);
  CHECK(read_as_json(unhex(digits)) == to_json(value));
}

}  // namespace

TEST_CASE("integers take the fewest bytes") {
  for (const auto& [number, digits] :
       std::initializer_list<std::pair<int64_t, const char*>>{{0, "00"},
                                                              {127, "7F"},
                                                              {-16, "F0"},
                                                              {-17, "C8EF"},
                                                              {-128, "C880"},
                                                              {128, "C90080"},
                                                              {-129, "C9FF7F"},
                                                              {32767, "C97FFF"},
                                                              {32768, "CA00008000"},
                                                              {INT32_MIN, "CA80000000"},
                                                              {2147483648, "CB0000000080000000"},
                                                              {INT64_MIN, "CB8000000000000000"},
                                                              {INT64_MAX, "CB7FFFFFFFFFFFFFFF"}}) {
    check_both_ways(make_int(number), digits);
  }
}

TEST_CASE("each kind of value has its encoding") {
  const graft_moment noon{43200, 5, 3600};
  const graft_duration duration{1, -2, 3, 4};
  const graft_point flat{7203, 2, 1, 2};
  const graft_point solid{9157, 3, 1, 2, -2};
  check_both_ways(null_value, "C0");
  check_both_ways(make_bool(true), "C3");
  check_both_ways(make_bool(false), "C2");
  check_both_ways(make_float(1.5), "C13FF8000000000000");
  check_both_ways(make_string("é"), "82C3A9");
  check_both_ways(make_bytes(""), "CC00");
  check_both_ways(make_integral(GRAFT_DATE, -1), "B144FF");
  check_both_ways(make_integral(GRAFT_LOCAL_TIME, 7), "B17407");
  check_both_ways(make_moment(GRAFT_TIME, &noon), "B254CB0000274A48A78005C90E10");
  check_both_ways(make_moment(GRAFT_LOCAL_DATE_TIME, &noon), "B264CA0000A8C005");
  check_both_ways(make_duration(&duration), "B44501FE0304");
  check_both_ways(make_point(&flat), "B358C91C23C13FF0000000000000C14000000000000000");
  check_both_ways(make_point(&solid), "B459C923C5C13FF0000000000000C14000000000000000C1C000000000000000");
  CHECK_THROWS_WITH(packed(make_decimal("1.5")), ContainsSubstring("a decimal"));
}

TEST_CASE("a date-time counts UTC seconds, or local ones in plain Bolt 4.4") {
  const graft_moment offset{4500, 42, 3600};
  const graft_moment zoned{4500, 42, 3600, text("Europe/Paris")};
  const std::string paris = "8C" + hex("Europe/Paris");
  check_both_ways(make_moment(GRAFT_DATE_TIME, &offset), "B349C911942AC90E10");
  check_both_ways(make_moment(GRAFT_DATE_TIME, &zoned), "B369C911942A" + paris);
  check_both_ways(make_moment(GRAFT_DATE_TIME, &offset), "B346C91FA42AC90E10", Dialect::local_seconds);
  check_both_ways(make_moment(GRAFT_DATE_TIME, &zoned), "B366C91FA42A" + paris, Dialect::local_seconds);
}

TEST_CASE("lengths cross each width") {
  for (const size_t size : {0, 15, 16, 255, 256, 65535, 65536}) {
    const std::string content(size, 'x');
    const std::vector<Value> items(size, make_int(1));
    std::vector<std::string> names(size);
    std::vector<Member> members;
    for (size_t index = 0; index < size; ++index) members.push_back(member(names[index] = std::to_string(index), {}));
    for (const Value& value : {make_string(content), make_bytes(content), make_list(items), make_map(members)}) {
      CHECK((read_as_json(packed(value)) == to_json(value)));
    }
  }
  CHECK(hex(packed(make_string(std::string(256, 'x')))).starts_with("D1010078"));
}

TEST_CASE("of two members of one name the last is written") {
  ArenaStorage storage;
  CHECK(read_as_json(packed(parse_json(R"({"a":1,"b":{"c":1,"c":2},"a":3})", storage.arena()))) ==
        R"({"b":{"c":2},"a":3})");
}

TEST_CASE("a path is read in the order walked, with each relationship's own direction") {
  // (1:A)-[7:R]->(2)<-[8:S]-(3), as Bolt 4.4 has it.
  const std::string bytes = unhex("B35093B34E01918141A0B34E0290A0B34E0390A092B372078152A0B372088153A0940101FE02");
  ArenaStorage storage;
  const Value path = bolt::Reader(bytes, storage.arena()).value();
  CHECK(schema_name(path) == bolt::path_schema);
  CHECK(to_json(items(get(path, "nodes"))[0]) == R"({"id":1,"labels":["A"],"properties":{},"element_id":null})");
  CHECK(items(get(path, "nodes")).size() == 3);
  const Value& backwards = items(get(path, "relationships"))[1];
  CHECK(schema_name(backwards) == bolt::relationship_schema);
  CHECK_THAT(to_json(backwards), ContainsSubstring(R"({"id":8,"start_id":3,"end_id":2,"type":"S")"));
}

TEST_CASE("bytes that are not PackStream are refused") {
  for (const std::string& digits :
       {std::string(), std::string("C9FF"), std::string("D67FFFFFFF"), std::string("A10101"), std::string("C4"),
        std::string("B14480"), std::string("B15A01"), std::string("B35091B34E0190A090920505"),
        fmt::format("{}01", fmt::join(std::vector<std::string>(200, "91"), ""))}) {
    CHECK_THROWS_WITH(read_as_json(unhex(digits)), ContainsSubstring("cannot read the server's reply"));
  }
}
