#include "core/checks/cases.hpp"

#include <fmt/format.h>

#include <ranges>

#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/checks/graph_diff.hpp"
#include "core/config/documents.hpp"
#include "core/preview/rendering.hpp"

namespace graft::core::checks {
namespace {

using namespace preview;

std::vector<std::string> lines_of(const Tree& tree) {
  std::vector<std::string> lines;
  const auto add = [&](const Tree& item) {
    if (item.kind == Tree::map)
      item.refuse("YAML takes this for a map. Put quotes around it, or write the lines under a |");
    for (const auto line : item.scalar() | std::views::split('\n')) {
      if (const auto content = trim(std::string_view(line)); !content.empty()) lines.emplace_back(content);
    }
  };
  if (tree.kind == Tree::list || tree.kind == Tree::null) {
    std::ranges::for_each(tree.children, add);
  } else {
    add(tree);
  }
  return lines;
}

ExpectedBad read_bad(const Tree& tree) {
  if (tree.kind == Tree::map) tree.allow_only({"record", "stage", "cause"});
  const auto part = [&](const char* name) { return tree.find(name) != nullptr ? tree.find(name)->scalar() : ""; };
  const int64_t record = parse_integer(tree.kind == Tree::map ? part("record") : tree.scalar()).value_or(0);
  if (record < 1) tree.refuse("a bad record needs its number; they count from 1");
  return {static_cast<size_t>(record), lower(trim(part("stage"))), std::string(trim(part("cause")))};
}

// JSON is YAML, whose reader takes nested maps and lists.
Config config_in(const Tree& owner) {
  const Tree* tree = owner.find("config");
  if (tree == nullptr) return {};
  if (tree->kind != Tree::map) tree->refuse("config is a map of keys; name a file with \"connector\"");
  return parse_yaml_config(tree->json()).config;
}

Case read_case(const Tree& tree, const Config& shared, const std::filesystem::path& folder) {
  tree.allow_only({"name", "config", "records", "graph", "bad", "sends"});
  const Tree* name = tree.find("name");
  Case read{name != nullptr ? name->scalar() : fmt::format("the case on line {}", tree.line), tree.line,
            overlaid(shared, config_in(tree))};
  const Tree* records = tree.find("records");
  if (records == nullptr) tree.refuse("a case needs records");
  if (records->kind == Tree::string) {
    read.records = read_sample_file(folder / trim(records->text));
  } else {
    std::ranges::transform(records->items(), std::back_inserter(read.records), read_sample);
  }
  if (const Tree* graph = tree.find("graph")) read.graph = lines_of(*graph);
  if (const Tree* sends = tree.find("sends")) read.sends = lines_of(*sends);
  if (const Tree* bad = tree.find("bad")) std::ranges::transform(bad->items(), std::back_inserter(read.bad), read_bad);
  if (!read.graph && read.sends.empty() && tree.find("bad") == nullptr) tree.refuse("a case needs graph, bad or sends");
  return read;
}

void compare_bad(const Case& expected, const Outcome& outcome, std::vector<std::string>& lines) {
  std::vector<BadSample> unexpected = outcome.bad;
  for (const auto& [record, stage, cause] : expected.bad) {
    const auto fits = [&](const BadSample& bad) {
      return bad.record == record && (stage.empty() || bad.stage == stage) && bad.cause.contains(cause);
    };
    if (std::erase_if(unexpected, fits) > 0) continue;
    lines.push_back(fmt::format("- bad record {}{}{}", record, stage.empty() ? "" : ", " + stage,
                                cause.empty() ? "" : ": " + cause));
  }
  for (const BadSample& bad : unexpected) lines.push_back("+ bad " + describe(bad));
}

void compare_sent(const Case& expected, const Outcome& outcome, std::vector<std::string>& lines) {
  std::string sent;
  for (const Statements& each : outcome.statements) sent += each.text;
  for (const SampleRecord& message : outcome.messages) sent += describe(message) + '\n';
  const size_t earlier = lines.size();
  for (const std::string& part : expected.sends) {
    if (!sent.contains(part)) lines.push_back("- sends " + part);
  }
  if (lines.size() == earlier) return;
  for (const auto line : trim(sent) | std::views::split('\n') | std::views::take(20)) {
    lines.push_back("+ sends " + shortened(std::string_view(line), 1000));
  }
}

}  // namespace

CaseFile read_case_file(const std::filesystem::path& path) {
  const std::string content = read_file(path);
  const std::string_view text = typed_text(content);
  const Tree root = read_tree(text, syntax_of(text, path));
  root.allow_only({"worker", "connector", "config", "cases"});
  CaseFile file;
  for (const char* role : {"worker", "connector"}) {
    if (const Tree* named = root.find(role)) file.config_files.push_back(path.parent_path() / trim(named->scalar()));
  }
  const Tree* cases = root.find("cases");
  if (cases == nullptr || cases->items().empty()) root.refuse("there are no cases");
  const Config shared = config_in(root);
  for (const Tree& each : cases->items()) file.cases.push_back(read_case(each, shared, path.parent_path()));
  return file;
}

std::vector<std::string> differences(const Case& expected, const Outcome& outcome) {
  std::vector<std::string> lines;
  if (expected.graph && !outcome.graph) {
    throw std::invalid_argument("a connector without a decoder has no graph here; check what it sends with \"sends\"");
  }
  if (expected.graph) lines = graph_diff(*expected.graph, *outcome.graph);
  compare_bad(expected, outcome, lines);
  compare_sent(expected, outcome, lines);
  return lines;
}

}  // namespace graft::core::checks
