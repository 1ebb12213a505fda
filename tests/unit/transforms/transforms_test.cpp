// What Kafka's own transforms cannot judge: nested paths, SplitArray, limits and the deliberate differences.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "plugins/support/json.hpp"
#include "tests/unit/transforms/chain_runner.hpp"

namespace graft::test {
namespace {

using Catch::Matchers::ContainsSubstring;

std::string double_quoted(std::string json) {
  std::ranges::replace(json, '\'', '"');
  return json;
}

std::string single_quoted(std::string json) {
  std::ranges::replace(json, '"', '\'');
  return json;
}

core::Config with_paths(const std::string& type, const core::Config& options) {
  core::Config config{{"transforms", "t"}, {"transforms.t.type", type}, {"transforms.t.field.syntax.version", "V2"}};
  for (const auto& [key, value] : options) config["transforms.t." + key] = value;
  return config;
}

// One transform with nested paths. JSON goes in and comes out with single quotes.
class Subject {
 public:
  Subject(const std::string& type, const core::Config& options) : runner_(with_paths(type, options)) {}

  // The payloads with blanks between them, or the failure.
  std::string operator()(const std::string& payload, const std::string& schema = "null") {
    input_ = double_quoted(fmt::format("{{'schema':{},'payload':{}}}", schema, payload));
    outcome_ = runner_.run(std::array{core::Message{"orders", 3, 41, 1000, {}, text(input_)}}).front();
    if (!outcome_.failure.empty()) return outcome_.failure;
    std::vector<std::string> payloads;
    for (const core::Message& message : outcome_.messages) payloads.push_back(part(message.value, "payload"));
    return fmt::to_string(fmt::join(payloads, " "));
  }

  const core::Message& first() const { return outcome_.messages.at(0); }
  std::string schema() const { return part(first().value, "schema"); }
  std::string key(std::string_view name) const { return part(first().key, name); }

 private:
  static std::string part(Text envelope, std::string_view name) {
    if (is_absent(envelope)) return "tombstone";
    ArenaStorage storage;
    return single_quoted(to_json(get(parse_json(view(envelope), storage.arena()), name)));
  }

  ChainRunner runner_;
  std::string input_;
  ChainRunner::Outcome outcome_;
};

std::string field(std::string_view name, std::string_view type, bool is_optional = false) {
  return fmt::format("{{'type':'{}','optional':{},'field':'{}'}}", type, is_optional, name);
}

std::string struct_of(std::string_view fields) {
  return fmt::format("{{'type':'struct','fields':[{}],'optional':false}}", fields);
}

// A struct whose optional struct `a` has these fields.
std::string nested(std::string_view fields) {
  return struct_of(fmt::format("{{'type':'struct','fields':[{}],'optional':true,'field':'a'}}", fields));
}

const std::string b_and_c = nested(field("b", "int64") + "," + field("c", "string"));
const std::string sample = "{'a':{'b':1000,'c':'x'}}";

std::string repeated(std::string_view part, size_t count) {
  std::string all;
  while (count-- > 0) all += part;
  return all;
}

TEST_CASE("a nested field is changed in the value and in its schema") {
  struct Case {
    std::string type;
    core::Config options;
    std::string payload;
    std::string fields;
  };
  const std::string b = field("b", "int64");
  const std::string c = field("c", "string");
  const std::vector<Case> cases{
      {"Cast$Value", {{"spec", "a.b:string"}}, "{'b':'1000','c':'x'}", field("b", "string") + "," + c},
      {"MaskField$Value", {{"fields", "a.b,a.c"}}, "{'b':0,'c':''}", b + "," + c},
      {"ReplaceField$Value", {{"exclude", "a.b"}}, "{'c':'x'}", c},
      {"ReplaceField$Value", {{"include", "a.b"}, {"renames", "a.b:n"}}, "{'n':1000}", field("n", "int64")},
      {"ReplaceField$Value", {{"include", "a.b,a"}}, "{'b':1000,'c':'x'}", b + "," + c},
      {"ReplaceField$Value", {{"include", "a,a.b"}}, "{'b':1000,'c':'x'}", b + "," + c},
      {"HeaderFrom$Value", {{"fields", "a.c"}, {"headers", "h"}, {"operation", "move"}}, "{'b':1000}", b},
      {"InsertField$Value",
       {{"offset.field", "a.o!"}},
       "{'b':1000,'c':'x','o':41}",
       b + "," + c + "," + field("o", "int64")},
      {"TimestampConverter$Value",
       {{"field", "a.b"}, {"target.type", "string"}, {"format", "mm:ss"}},
       "{'b':'00:01','c':'x'}",
       field("b", "string") + "," + c},
  };
  for (const auto& [type, options, payload, fields] : cases) {
    CAPTURE(type, payload);
    Subject subject(type, options);
    CHECK(subject(sample) == "{'a':" + payload + "}");
    CHECK(subject(sample, b_and_c) == "{'a':" + payload + "}");
    CHECK(subject.schema() == nested(fields));
    CHECK(subject("{'a':null}", b_and_c) == "{'a':null}");
    CHECK(subject.schema() == nested(fields));
  }
}

TEST_CASE("a path reads nested fields into headers and keys") {
  Subject header("HeaderFrom$Value", {{"fields", "a.c"}, {"headers", "h"}, {"operation", "copy"}});
  CHECK(header(sample) == sample);
  CHECK(view(header.first().headers[0].bytes) == "x");

  Subject key("ValueToKey", {{"fields", "a.b"}});
  key(sample);
  CHECK(key.key("payload") == "{'a.b':1000}");
  key("{'a':null}", b_and_c);
  CHECK(key.key("payload") == "{'a.b':null}");
  CHECK(key.key("schema") == struct_of(field("a.b", "int64", true)));
}

TEST_CASE("inserting and hoisting make the parents") {
  Subject insert("InsertField$Value", {{"topic.field", "m.t"}, {"timestamp.field", "m.`x.y`"}});
  CHECK(insert("{}") == "{'m':{'t':'orders','x.y':1000}}");
  CHECK(insert("{'m':null}") == "{'m':{'t':'orders','x.y':1000}}");
  CHECK(insert("{}", struct_of("")) == "{'m':{'t':'orders','x.y':1000}}");

  Subject hoist("HoistField$Value", {{"field", "a.b"}});
  CHECK(hoist("1") == "{'a':{'b':1}}");
  CHECK(hoist("1", "{'type':'int8'}") == "{'a':{'b':1}}");
  CHECK_THAT(hoist.schema(), ContainsSubstring(field("b", "int8")));
}

TEST_CASE("nothing gets past a mask or an exclusion") {
  for (const auto& [type, option] : {std::pair("MaskField$Value", "fields"), {"ReplaceField$Value", "exclude"}}) {
    Subject subject(type, {{option, "a.card"}});
    CHECK_THAT(subject("{'a':{'card':'secret','card':'secret'},'a':{'card':'secret'}}"), !ContainsSubstring("secret"));
    CHECK(subject("{'a':[{'card':'secret'}]}") == "the field \"a\" is a list, and so has no fields");
    CHECK(subject("{'z':1}") == "{'z':1}");
  }
  CHECK(Subject("ReplaceField$Value", {{"blacklist", "a"}})("{'a':1,'b':2}") == "{'b':2}");
  CHECK(Subject("ReplaceField$Value", {{"whitelist", "a"}})("{'a':1,'b':2}") == "{'a':1}");
}

TEST_CASE("a struct's default is changed with its fields") {
  const std::string schema = struct_of("{'type':'struct','fields':[" + field("b", "int8") +
                                       "],'optional':true,'default':{'b':5},'field':'a'}");
  Subject cast("Cast$Value", {{"spec", "a.b:string"}, {"replace.null.with.default", "true"}});
  CHECK(cast("{'a':null}", schema) == "{'a':{'b':'5'}}");
  CHECK_THAT(cast.schema(), ContainsSubstring("'default':{'b':'5'}"));
  Subject flatten("Flatten$Value", {{"replace.null.with.default", "true"}});
  CHECK(flatten("{'a':null}", schema) == "{'a.b':5}");
  CHECK(flatten.schema() == struct_of("{'type':'int8','optional':true,'default':5,'field':'a.b'}"));

  CHECK(Subject("Cast$Value", {{"spec", "a.b:string"}})("{'a':null}", schema) == "{'a':null}");
  CHECK(Subject("Flatten$Value", {})("{'a':null}", schema) == "{'a.b':null}");
  Subject key("ValueToKey", {{"fields", "a.b"}});
  key("{'a':null}", schema);
  CHECK(key.key("payload") == "{'a.b':null}");
}

TEST_CASE("a renamed field takes the place of one with its new name") {
  Subject subject("ReplaceField$Value", {{"renames", "old:new"}});
  CHECK(subject("{'old':1,'new':2}") == "{'new':1}");
  CHECK(subject("{'new':2,'old':1}") == "{'new':1}");
  CHECK(subject("{'new':2}") == "{'new':2}");
}

TEST_CASE("a schema at an address that an earlier batch used is derived anew") {
  core::Config config = with_paths("Cast$Value", {{"spec", "n:string"}});
  config["value.converter.schemas.cache.size"] = "0";
  ChainRunner runner(config);
  for (const std::string_view name : {"x", "y"}) {
    const std::string input = double_quoted(fmt::format(
        "{{'schema':{},'payload':{{'n':1,'{}':2}}}}", struct_of(field("n", "int8") + "," + field(name, "int8")), name));
    const auto outcomes = runner.run(std::array{core::Message{"t", 0, 0, 0, {}, text(input)}});
    CHECK_THAT(std::string(view(outcomes.at(0).messages.at(0).value)),
               ContainsSubstring(double_quoted(fmt::format("{{'n':'1','{}':2}}", name))));
  }
}

TEST_CASE("SplitArray gives a record for each item") {
  const std::string schema = nested("{'type':'array','items':{'type':'int8'},'optional':true,'field':'b'}");
  Subject keep("SplitArray", {{"field", "a.b"}, {"index.field", "i"}});
  for (const std::string& declared : {std::string("null"), schema}) {
    CHECK(keep("{'a':{'b':[7,8]}}", declared) == "{'a':{'b':7},'i':0} {'a':{'b':8},'i':1}");
  }
  CHECK_THAT(keep.schema(), ContainsSubstring(field("b", "int8", true)));
  CHECK(keep("{'a':{'b':[]}}") == "{'a':{'b':null}}");
  CHECK(keep("{'a':{'b':[]}}", schema) == "{'a':{'b':null},'i':null}");
  CHECK(keep("{'z':1}") == "{'z':1}");
  CHECK(keep("null") == "tombstone");
  CHECK(keep("{'a':{'b':1}}") == "the field \"a.b\" is an integer, not a list");

  Subject drop("SplitArray", {{"field", "a.b"}, {"empty", "drop"}});
  CHECK(drop("{'a':{'b':[]}}").empty());
  CHECK(drop("{'a':{'b':[7]}}", schema) == "{'a':{'b':7}}");
  CHECK(drop.schema() == nested(field("b", "int8")));

  Subject whole("SplitArray", {});
  CHECK(whole("[{'n':1},[2]]") == "{'n':1} [2]");
  CHECK(whole("[]").empty());
  CHECK_THAT(whole("[1,null]"), ContainsSubstring("would become a tombstone"));
}

TEST_CASE("a small record cannot ask for a great deal") {
  const std::string long_text = repeated("x", 100'000);
  CHECK_THAT(Subject("SplitArray", {{"field", "a"}})("{'z':'" + long_text + "','a':[" + repeated("1,", 1000) + "1]}"),
             ContainsSubstring("more than 64 MiB"));
  std::string many;
  for (int index = 0; index < 200; ++index) many += fmt::format("'{}':1,", index);
  CHECK_THAT(Subject("Flatten$Value", {})("{'" + long_text + "':{" + many + "'z':1}}"),
             ContainsSubstring("more than 16 MiB"));
  CHECK_THAT(Subject("HoistField$Value", {{"field", "a.b.c"}})(repeated("[", 126) + repeated("]", 126)),
             ContainsSubstring("more than 128 deep"));
}

TEST_CASE("the parts of a record share one allowance, also where it has no offset") {
  core::Config config = with_paths("SplitArray", {{"field", "a"}});
  config["transforms"] = "t,u,v";
  config.insert({{"transforms.u.type", "SplitArray"}, {"transforms.u.field", "b"}});
  const auto record = [](size_t outer) {
    return double_quoted(fmt::format("{{'schema':null,'payload':{{'z':'{}','a':[{}1],'b':[{}1]}}}}",
                                     repeated("x", 1 << 20), repeated("1,", outer - 1), repeated("1,", 19)));
  };
  // The last transform spares the converter the copies.
  config.insert({{"transforms.v.type", "ExtractField$Value"}, {"transforms.v.field", "b"}});
  const std::string small = record(2);
  const std::string large = record(4);
  const auto message = [](const std::string& value) { return core::Message{"t", -1, -1, -1, {}, text(value)}; };
  ChainRunner runner(config);
  const auto outcomes = runner.run(std::array{message(small), message(small), message(large)});
  CHECK(outcomes[0].messages.size() == 40);
  CHECK(outcomes[1].messages.size() == 40);
  CHECK_THAT(outcomes[2].failure, ContainsSubstring("more than 64 MiB"));
}

TEST_CASE("where Kafka's transforms fail or lose data, the result is right") {
  const std::string date = "{'type':'int32','name':'org.apache.kafka.connect.data.Date'}";
  CHECK(Subject("Cast$Value", {{"spec", "string"}})("-1", date) == "'1969-12-31'");
  CHECK(Subject("Cast$Value", {{"spec", "int64"}})("5", date) == "5");
  Subject metadata("SetSchemaMetadata$Value", {{"schema.name", "Count"}});
  CHECK(metadata("1", "{'type':'int8'}") == "1");
  CHECK(metadata.schema() == "{'type':'int8','optional':false,'name':'Count'}");
  const std::string price = struct_of(
      "{'type':'bytes','name':'org.apache.kafka.connect.data.Decimal','parameters':{'scale':'2'},'field':'p'}");
  CHECK(Subject("MaskField$Value", {{"fields", "p"}})("{'p':1.25}", price) == "{'p':'AA=='}");
  CHECK_THAT(Subject("TimestampConverter$Value", {{"target.type", "unix"}, {"format", "YYYY-MM-dd"}})("'2024-03-01'"),
             ContainsSubstring("The year is y, not Y"));
}

TEST_CASE("a value that does not fit its new type is a bad record") {
  const auto cast = [](const char* type, const char* value) { return Subject("Cast$Value", {{"spec", type}})(value); };
  CHECK(cast("int8", "127.9") == "127");
  CHECK(cast("int8", "-128.9") == "-128");
  CHECK(cast("int64", "-9223372036854775808.0") == "-9223372036854775808");
  CHECK(cast("boolean", "'False'") == "false");
  CHECK(cast("boolean", "1e30") == "true");
  for (const auto& [type, value] : {std::pair("int8", "128"),
                                    {"int8", "-129.0"},
                                    {"int16", "32768"},
                                    {"int32", "3e9"},
                                    {"int64", "9223372036854775808.0"},
                                    {"float32", "1e39"},
                                    {"float32", "1e-60"},
                                    {"float64", "'1e999'"},
                                    {"boolean", "'yes'"}}) {
    CHECK(cast(type, value) == fmt::format("the value does not fit {}", type));
  }
  Subject narrow("Cast$Value", {{"spec", "int8"}});
  CHECK(narrow("'NaN'", "{'type':'double'}") == "the value does not fit int8");
  CHECK(narrow("5", "{'type':'int32','default':300}") == "5");
  CHECK(narrow.schema() == "{'type':'int8','optional':false}");
}

TEST_CASE("a time is read as it is meant, or is a bad record") {
  const auto read = [](const char* format, const char* value) {
    return Subject("TimestampConverter$Value", {{"target.type", "unix"}, {"format", format}})(value);
  };
  CHECK(read("ss.SSSSSS", "'01.123456'") == "1123");
  CHECK(read("ss,SSS", "'01,5'") == "1500");
  CHECK(read("ss S", "'01 5'") == "1005");
  CHECK(read("yyyy-MM-dd", "'0001-01-01'") == "-62135596800000");
  CHECK(read("hh a", "'12 AM'") == "0");
  for (const auto& [format, value] : {std::pair("yyyy-MM-dd", "'2023-02-29'"),
                                      {"yyyy-MM-dd", "'2024-13-01'"},
                                      {"yyyy DDD", "'2023 366'"},
                                      {"HH:mm", "'24:00'"},
                                      {"HH:mm", "'10:60'"},
                                      {"hh a", "'13 AM'"},
                                      {"ss S", "'01 1000'"}}) {
    CHECK(read(format, value) == "the string names a day or a time that does not exist");
  }
  CHECK_THAT(read("HH:mm", "'10:15+02:00'"), ContainsSubstring("goes on after the end of the format"));
  CHECK_THAT(read("hh:mm", "'12:30'"), ContainsSubstring("noon or midnight"));
  CHECK(Subject("TimestampConverter$Value", {{"target.type", "string"}, {"format", "ss.SSSSSS|ss.S"}})("1005") ==
        "'01.005000|01.005'");
  CHECK_THAT(
      Subject("TimestampConverter$Value", {{"target.type", "unix"}, {"unix.precision", "seconds"}})("9223372036854776"),
      ContainsSubstring("beyond 64 bits"));
}

TEST_CASE("a failure names the field and never its content") {
  CHECK(Subject("Cast$Value", {{"spec", "a.c:int32"}})(sample) ==
        "the field \"a.c\": the string is no whole number that fits int32");
}

TEST_CASE("configs that could only fail or mislead are refused") {
  CHECK_THROWS_WITH(Subject("MaskField$Value", {{"fields", "a,a.b"}}), ContainsSubstring("lies within another"));
  CHECK_THROWS_WITH(Subject("InsertField$Value", {{"topic.field", "a"}, {"offset.field", "a"}}),
                    ContainsSubstring("named twice"));
  CHECK_THROWS_WITH(Subject("ExtractField$Key", {{"field", repeated("a.", 32) + "a"}}), ContainsSubstring("32 steps"));
  CHECK_THROWS_WITH(Subject("RegexRouter", {{"regex", "(a)"}, {"replacement", "$2"}}), ContainsSubstring("a group"));
  CHECK_THROWS_WITH(Subject("RegexRouter", {{"regex", "(?!a)b"}, {"replacement", "c"}}), ContainsSubstring("RE2"));
  CHECK_THROWS_WITH(Subject("SplitArray", {{"index.field", "i"}}), ContainsSubstring("needs \"field\""));
}

}  // namespace
}  // namespace graft::test
