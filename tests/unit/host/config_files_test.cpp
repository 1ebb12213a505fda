#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/config/documents.hpp"
#include "core/config/properties.hpp"
#include "core/config/rest_config.hpp"
#include "core/config/worker_config.hpp"

namespace graft::core {
namespace {

using Catch::Matchers::ContainsSubstring;

struct Folder {
  Folder() { std::filesystem::create_directories(path / "allowed"); }
  ~Folder() { std::filesystem::remove_all(path); }

  std::string write(const std::string& name, std::string_view content) const {
    replace_file(path / name, content);
    return path / name;
  }

  std::filesystem::path path = std::filesystem::temp_directory_path() / ("graft-test-" + std::to_string(getpid()));
};

}  // namespace

TEST_CASE("properties follow Java's rules") {
  CHECK(parse_properties("# a comment \\\n! another\n a = 1 \nb:2\r\nc 3\rd\ne\\ f=\\u00e9\\ud83d\\ude00\\t\\\\\n")
            .config == Config{{"a", "1"}, {"b", "2"}, {"c", "3"}, {"d", ""}, {"e f", "é😀\t\\"}});
  CHECK(parse_properties("query=MATCH (n) \\  \n   RETURN n\nurl=a://b:1=2").config ==
        Config{{"query", "MATCH (n) RETURN n"}, {"url", "a://b:1=2"}});
  CHECK_THROWS_WITH(parse_properties("a=1\npath=c:\\users"), ContainsSubstring("line 2"));
  CHECK_THROWS_WITH(parse_properties("a=caf\xe9"), ContainsSubstring("UTF-8"));
}

TEST_CASE("Cypher can be pasted into a JSON string") {
  const auto query = [](const std::string& typed) {
    return parse_json_config("{\"q\": \"" + typed + "\"}").config.at("q");
  };
  CHECK(query("a\nb") == "a\nb");
  CHECK(query("a\r\n\tb") == "a\n\tb");
  CHECK(query("a \\\nb") == "a \nb");
  CHECK(query("a \\   b") == "a    b");
  CHECK(query(R"(a\\ \"b\")") == R"(a\ "b")");
  CHECK_THROWS_WITH(parse_json_config("{\"q\": \"a\nb\"\n \"r\": 1}"), ContainsSubstring("line 3, column 2"));
  CHECK_THROWS_WITH(parse_json_config(R"({"topics": ["a"]})"), ContainsSubstring("\"topics\""));
  CHECK_THROWS(parse_json_config(std::string(1'000'000, '[')));
}

TEST_CASE("the three formats give the same config, however the file was saved") {
  const Config expected{
      {"name", "n"}, {"connector.class", "C"}, {"tasks.max", "2"}, {"topics", "a,b"}, {"x.on", "true"}};
  const Folder folder;
  const auto read = [&](const std::string& name, const std::string& content) {
    return read_config_file(folder.write(name, "\xEF\xBB\xBF" + content)).config;
  };
  CHECK(read("a.properties", "name=n\r\nconnector.class=C\r\ntasks.max=2\r\ntopics=a,b\r\nx.on=true") == expected);
  CHECK(read("a.JSON",
             R"({"name": "n", "config": {"connector.class": "C", "tasks.max": 2, "topics": "a,b", "x.on": true}})") ==
        expected);
  CHECK(read("a.yml",
             "name: n\r\nconfig:\r\n  connector.class: C\r\n  tasks: {max: 2}\r\n  topics: [a, b]\r\n  x.on: true") ==
        expected);
  CHECK_THROWS_WITH(read("a.yaml", "a: 1\nb: [\n"), ContainsSubstring("a.yaml: invalid YAML at line"));
  CHECK_THROWS_WITH(read("a.yaml", "a:\n\tb: 1\n\tc: 2"), ContainsSubstring("tab"));
  CHECK_THROWS_WITH(read("a.yaml", "a: &a {b: *a}"), ContainsSubstring("nests too deeply"));
  CHECK_THROWS_WITH(read("a.txt", std::string("a\0=\0", 4)), ContainsSubstring("UTF-16"));
}

TEST_CASE("references are resolved once, and one that cannot be is a problem") {
  const Folder folder;
  const std::string file = folder.write("secrets.properties", "pin=${env:HOME}");
  setenv("GRAFT_TEST_USER", "ann", 1);
  const Resolved resolved = Providers().resolve({{"a", "${env:GRAFT_TEST_USER}:${file:" + file + ":pin}"},
                                                 {"b", "${topic} ${vault:x} {y}"},
                                                 {"c", "${env:GRAFT_TEST_UNSET}"}});
  CHECK(resolved.config.at("a") == "ann:${env:HOME}");
  CHECK(resolved.config.at("b") == "${topic} ${vault:x} {y}");
  REQUIRE(resolved.problems.size() == 1);
  CHECK_THAT(resolved.problems[0].message, ContainsSubstring("\"c\"") && ContainsSubstring("GRAFT_TEST_UNSET"));
}

TEST_CASE("a provider keeps to its allowed paths") {
  const Folder folder;
  const std::string inside = folder.write("allowed/pin", "1234");
  const std::string outside = folder.write("pin", "pin=5678");
  const std::string allowed = folder.path / "allowed";
  const WorkerConfig worker(
      {{"config.providers", "dir"},
       {"config.providers.dir.class", "org.apache.kafka.common.config.provider.DirectoryConfigProvider"},
       {"config.providers.dir.param.allowed.paths", allowed}});
  const auto resolve = [&](const std::string& value) { return worker.providers.resolve({{"a", value}}); };
  CHECK(resolve("${dir:" + allowed + ":pin}").config.at("a") == "1234");
  CHECK(resolve("${dir:" + allowed + ":../pin}").problems.size() == 1);
  CHECK(resolve("${file:" + outside + ":pin}").provided.empty());
}

TEST_CASE("a worker has a default for every key, and names each wrong one") {
  const WorkerConfig worker;
  CHECK(worker.rest->listeners.at(0).host == "127.0.0.1");
  CHECK(worker.rest->listeners.at(0).port == 8083);
  CHECK(worker.consumer.at("bootstrap.servers") == "localhost:9092");
  CHECK_THROWS_WITH(WorkerConfig({{"bootstrap.server", "a:1"}, {"listeners", "http://host"}}),
                    ContainsSubstring("Did you mean \"bootstrap.servers\"") && ContainsSubstring("http://host:port"));
}

TEST_CASE("users' text cannot break a log line") { CHECK(printable("a\nb\x1b[0m\xff é") == "a\\nb\\x1b[0m é"); }

}  // namespace graft::core
