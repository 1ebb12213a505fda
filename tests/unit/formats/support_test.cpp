#include <fmt/format.h>

#include <bit>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>
#include <random>

#include "plugins/support/base64.hpp"
#include "plugins/support/decimal.hpp"
#include "plugins/support/floats.hpp"
#include "plugins/support/json.hpp"
#include "plugins/support/temporal.hpp"
#include "plugins/support/utf8.hpp"

using namespace graft;
using namespace std::literals;
using Catch::Matchers::ContainsSubstring;

namespace {

std::string reread(std::string_view json) {
  ArenaStorage storage;
  const auto parsed = try_parse_json(json, storage.arena());
  return parsed ? to_json(*parsed) : parsed.error().message();
}

std::string reread(uint32_t kind, std::string_view iso) {
  ArenaStorage storage;
  return parse_temporal(kind, iso, storage.arena()).transform(temporal_text).value_or("refused");
}

}  // namespace

TEST_CASE("JSON comes back as it was") {
  for (const auto json : {"null", "true", "[]", "{}", R"({"a":[1,{"b":null},[]],"":"x","c":{"d":false}})",
                          "[9223372036854775807,-9223372036854775808,9007199254740993]",
                          "[0.1,2.0,-0.0,5e-324,1.7976931348623157e+308]", R"("Zoë 木 😀 \"q\" \\ \n\u0000")"}) {
    CHECK(reread(json) == json);
  }
  CHECK(reread(R"("\ud83d\ude00")") == "\"😀\"");
  CHECK(reread("\xEF\xBB\xBF [1e2] ") == "[100.0]");
  CHECK(reread(R"({"a":007,"b":[-001.50,00,100,1e01],"c":" \" 007"})") ==
        R"({"a":7,"b":[-1.5,0,100,10.0],"c":" \" 007"})");
  CHECK(to_json(make_float(-INFINITY)) == "\"-Infinity\"");
}

TEST_CASE("long strings are unescaped wherever a vector ends") {
  for (size_t size = 0; size < 70; ++size) {
    const std::string json =
        fmt::format(R"(["{0}\n{0}\"{0}","{1}"])", std::string(size, 'a'), std::string(20'000, 'b'));
    REQUIRE(reread(json) == json);
    REQUIRE_THAT(reread(json.substr(0, json.size() - 2 - size)), ContainsSubstring("invalid JSON"));
  }
}

TEST_CASE("a value is written whole wherever it falls in a long text") {
  const std::string values = fmt::format(
      R"("{0}","{0}b","a\nb",-1.7976931348623157e+308,-9223372036854775808,{{"k":null}})", std::string(64, 'a'));
  std::string before;
  for (int count = 0; count < 1100; ++count, before += count % 2 == 0 ? "1," : "10,") {
    const std::string json = fmt::format("[{}{}]", before, values);
    REQUIRE(reread(json) == json);
  }
}

TEST_CASE("floats are correctly rounded") {
  ArenaStorage storage;
  CHECK(parse_json("9007199254740993.0000000000000000000001", storage.arena()).as.real == 9007199254740994.0);
  std::mt19937_64 random(1);
  for (int round = 0; round < 5000; ++round) {
    const auto number = std::bit_cast<double>(random());
    if (std::isfinite(number)) REQUIRE(parse_json(to_json(make_float(number)), storage.arena()).as.real == number);
  }
}

TEST_CASE("bad JSON is refused with its place") {
  CHECK_THAT(reread(R"({"a":1,})"), ContainsSubstring("invalid JSON at byte 7"));
  CHECK_THAT(reread("[9223372036854775808]"), ContainsSubstring("byte 1: an integer does not fit"));
  CHECK_THAT(reread("-9223372036854775809"), ContainsSubstring("an integer does not fit"));
  CHECK_THAT(reread("[1.8e308]"), ContainsSubstring("unusable"));
  CHECK_THAT(reread("\"ab\xC0\x80\""), ContainsSubstring("byte 3: the text is not UTF-8"));
  for (const auto json :
       {""sv, "1 2"sv, "1\0 2"sv, "[1,\0]"sv, R"("\ud83d")"sv, R"("\ude00")"sv, "NaN"sv, "\"a\nb\""sv}) {
    CHECK_THAT(reread(json), ContainsSubstring("invalid JSON"));
  }
  const auto nested = [](size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  CHECK(reread(nested(GRAFT_MAX_DEPTH)) == nested(GRAFT_MAX_DEPTH));
  CHECK_THAT(reread(nested(GRAFT_MAX_DEPTH + 1)), ContainsSubstring("deeper than 128"));
  CHECK_THAT(reread(nested(1'000'000)), ContainsSubstring("deeper than 128"));
}

TEST_CASE("UTF-8 is checked at every position") {
  for (size_t at = 0; at < 80; ++at) {
    for (const auto bad : {"\x80", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xE6\x9C"}) {
      REQUIRE(valid_utf8_prefix(std::string(at, 'a') + bad) == at);
      REQUIRE(valid_utf8_prefix(std::string(at, 'a') + "木" + bad + std::string(40, 'b')) == at + 3);
    }
  }
}

TEST_CASE("temporals are read in Java's forms") {
  ArenaStorage storage;
  CHECK(parse_temporal(GRAFT_DATE, "2024-03-01", storage.arena())->as.integer == 19783);
  CHECK(parse_temporal(GRAFT_DATE, "-999999999-01-01", storage.arena())->as.integer == -365243219162);
  CHECK(parse_temporal(GRAFT_DATE_TIME, "2024-03-01T11:15+01:00", storage.arena())->as.moment->seconds == 1709288100);
  for (const auto date : {"1969-12-31", "0000-02-29", "-0001-03-01", "+10000-01-01", "+999999999-12-31"}) {
    CHECK(reread(GRAFT_DATE, date) == date);
  }
  CHECK(reread(GRAFT_LOCAL_TIME, "10:15") == "10:15:00");
  CHECK(reread(GRAFT_TIME, "23:59:59.1-03:30:15") == "23:59:59.100-03:30:15");
  CHECK(reread(GRAFT_LOCAL_DATE_TIME, "1969-12-31T23:59:59.999999999") == "1969-12-31T23:59:59.999999999");
  CHECK(reread(GRAFT_DATE_TIME, "2024-03-01T00:15+01:00[Europe/Paris]") == "2024-03-01T00:15:00+01:00[Europe/Paris]");
  CHECK(reread(GRAFT_DURATION, "P1Y2M1W3DT1H1M1.5S") == "P14M10DT3661.500S");
  CHECK(reread(GRAFT_DURATION, "PT-0.25S") == "P0M0DT-0.250S");
  CHECK(temporal_text(moment_from_millis(GRAFT_DATE_TIME, -1, storage.arena())) == "1969-12-31T23:59:59.999Z");

  for (const auto date : {"2023-02-29", "1900-02-29", "2024-3-1", "2024-03-01x", ""})
    CHECK(reread(GRAFT_DATE, date) == "refused");
  for (const auto time : {"24:00Z", "10:60Z", "10:15", "10:15+19:00"}) CHECK(reread(GRAFT_TIME, time) == "refused");
  for (const auto span : {"P", "PT", "P1.5D", "P999999999999999999Y"}) CHECK(reread(GRAFT_DURATION, span) == "refused");
}

TEST_CASE("base64") {
  ArenaStorage storage;
  for (const auto& [bytes, encoded] :
       {std::pair{""sv, ""}, {"\0"sv, "AA=="}, {"\xFB\xFF"sv, "+/8="}, {"abc"sv, "YWJj"}}) {
    std::string written;
    append_base64(written, bytes);
    CHECK(written == encoded);
    CHECK(decode_base64(encoded, storage.arena()) == bytes);
  }
  for (const auto bad : {"A", "A===", "AA=A", "AA==AAAA", "AA A", "-_AA", "AAA-"})
    CHECK_FALSE(decode_base64(bad, storage.arena()));
}

TEST_CASE("decimals are two's complement in the fewest bytes") {
  struct Sample {
    std::string_view bytes;
    int scale;
    std::string_view digits;
  };
  for (const auto& [bytes, scale, digits] : {Sample{"\x04\xE2", 2, "12.50"},
                                             {"\0"sv, 2, "0.00"},
                                             {"\xFF", 3, "-0.001"},
                                             {"\x80", 0, "-128"},
                                             {"\0\x80"sv, 0, "128"},
                                             {"\xFF\x7F", 0, "-129"},
                                             {"\xFF\0"sv, 0, "-256"},
                                             {"\x05", -2, "500"},
                                             {"\x01\0\0\0\0\0\0\0\x01"sv, 0, "18446744073709551617"}}) {
    CHECK(decimal_from_bytes(bytes, scale) == digits);
    CHECK(decimal_to_bytes(digits, scale) == bytes);
  }
  CHECK(plain_decimal("-1.25E+3") == "-1250");
  CHECK(plain_decimal("1e-3") == "0.001");
  CHECK_THROWS_WITH(decimal_to_bytes("1.25", 1), ContainsSubstring("more places"));
  CHECK_THROWS_WITH(decimal_from_bytes("\x01", 2'000'000'000), ContainsSubstring("2000 digits"));
  CHECK_THROWS_WITH(plain_decimal("1e-99999999999999"), ContainsSubstring("2000 digits"));
  CHECK(exact_float("0.100000000000000000") == 0.1);
  CHECK(exact_float("9007199254740992") == 9007199254740992.0);
  CHECK_FALSE(exact_float("9007199254740993"));
  CHECK_FALSE(exact_float("0.10000000000000000001"));
}

TEST_CASE("a float is widened to the double of its shortest digits") {
  for (uint64_t bits = 0; bits <= UINT32_MAX; bits += 100'003) {
    const auto number = std::bit_cast<float>(static_cast<uint32_t>(bits));
    if (std::isfinite(number)) REQUIRE(widen(number) == std::strtod(fmt::format("{}", number).c_str(), nullptr));
  }
  CHECK(std::signbit(widen(-0.0F)));
}

TEST_CASE("short decimals are converted as long ones are") {
  std::mt19937_64 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string bytes(1 + random() % 8, '\0');
    for (char& byte : bytes)
      byte = static_cast<char>(random() % 3 == 0 ? random() : random() % 3 * 0x80 - random() % 2);
    const auto scale = static_cast<int64_t>(random() % 20);
    const std::string digits = decimal_from_bytes(bytes, scale);
    REQUIRE(digits == decimal_from_bytes(std::string(8, (bytes[0] & 0x80) != 0 ? '\xFF' : '\0') + bytes, scale));
    REQUIRE(decimal_to_bytes(digits, scale + 1) == decimal_to_bytes(digits + "e0", scale + 1));
  }
}
