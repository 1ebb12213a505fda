#include "selection.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <ranges>

#include "common/fingerprint.hpp"
#include "connection.hpp"
#include "plugins/support/json.hpp"

namespace graft::mongodb {
namespace {

std::string pattern_of(const Settings& settings, std::string_view key) {
  std::vector<std::string> choices;
  for (const std::string_view name : settings.list(key)) {
    if (!name.contains('.')) settings.complain(key, "takes names such as shop.orders or shop.*");
    std::vector<std::string> parts;
    for (const auto part : std::views::split(name, '*')) parts.push_back(RE2::QuoteMeta(std::string_view(part)));
    choices.push_back(fmt::format("{}", fmt::join(parts, ".*")));
  }
  return choices.empty() ? "" : fmt::format(R"((?s)\A(?:{})\z)", fmt::join(choices, "|"));
}

std::string stages_of(const Settings& settings, std::string_view key) {
  const std::string_view json = settings.text(key);
  if (json.empty()) return "";
  ArenaStorage storage;
  const Value stages = try_parse_json(json, storage.arena()).value_or(null_value);
  const auto is_stage = [](const Value& each) { return members(each).size() == 1; };
  const auto writes = [](const Value& each) {
    return find(each, "$out") != nullptr || find(each, "$merge") != nullptr;
  };
  if (stages.kind != GRAFT_LIST || !std::ranges::all_of(items(stages), is_stage) || !parse_bson(json)) {
    settings.complain(key,
                      R"(must be a list of stages in strict JSON, such as [{"$match": {"operationType": "insert"}}])");
  } else if (std::ranges::any_of(items(stages), writes)) {
    settings.complain(key, "may not write to the database");
  }
  std::string all;
  for (const Value& stage : items(stages)) all += "," + to_json(stage);
  return all;
}

}  // namespace

FieldFilter::FieldFilter(const Settings& settings) : includes(!settings.text("fields.include").empty()) {
  if (includes && !settings.text("fields.exclude").empty()) {
    settings.complain("fields.exclude", "cannot be used together with fields.include");
  }
  const std::string_view key = includes ? "fields.include" : "fields.exclude";
  for (const std::string_view path : settings.list(key)) {
    if (!includes && (path == "_id" || path.starts_with("_id."))) settings.complain(key, "cannot leave out _id");
    Paths* node = &paths;
    for (const auto name : std::views::split(path, '.')) node = &node->below[std::string(std::string_view(name))];
    node->is_end = true;
  }
  if (includes) paths.below["_id"].is_end = true;
}

Selection::Selection(const Settings& settings)
    : database(settings.text("database")),
      collection(settings.text("collection")),
      included(pattern_of(settings, "namespaces.include")),
      excluded(pattern_of(settings, "namespaces.exclude")),
      copied(settings.text("snapshot.namespaces.regex")),
      pipeline(stages_of(settings, "pipeline")),
      snapshot_pipeline(stages_of(settings, "snapshot.pipeline")),
      batch_size(std::min<int64_t>(settings.integer("batch.size"), INT32_MAX)) {
  if (database.empty() && !collection.empty()) settings.complain("collection", "needs a database");
  if (const RE2 regex(copied, RE2::Quiet); !regex.ok()) settings.complain("snapshot.namespaces.regex", regex.error());
  if (database.empty()) stream_options += R"("allChangesForCluster": true, )";
  if (settings.boolean("expanded.events")) stream_options += R"("showExpandedEvents": true, )";
  for (const auto& [key, option] : {std::pair("full.document", "fullDocument"),
                                    std::pair("full.document.before.change", "fullDocumentBeforeChange")}) {
    if (settings.text(key) != "off") stream_options += fmt::format(R"("{}": "{}", )", option, settings.text(key));
  }
}

std::string Selection::namespace_stage() const {
  if (included.empty() && excluded.empty()) return "";
  const auto selects = [&](std::string_view field) {
    const auto matches = [&](const std::string& pattern, std::string_view otherwise) {
      if (pattern.empty()) return std::string(otherwise);
      return fmt::format(
          R"({{"$regexMatch": {{"input": {{"$concat": ["${0}.db", ".", "${0}.coll"]}}, "regex": {1}}}}})", field,
          json_string(pattern));
    };
    return fmt::format(R"({{"$and": ["${}", {}, {{"$not": [{}]}}]}})", field, matches(included, "true"),
                       matches(excluded, "false"));
  };
  // A rename concerns the collection that it makes, too.
  return fmt::format(R"(, {{"$match": {{"$expr": {{"$or": [{}, {}]}}}}}})", selects("ns"), selects("to"));
}

Selection::Test Selection::test(const std::string& narrower) const {
  const auto compiled = [](const std::string& pattern) { return std::make_shared<RE2>(pattern); };
  return [own = *this, wanted = compiled(included), unwanted = compiled(excluded), narrowed = compiled(narrower)](
             std::string_view in_database, std::string_view name) {
    const std::string whole = fmt::format("{}.{}", in_database, name);
    return (own.database.empty() || in_database == own.database) &&
           (own.collection.empty() || name == own.collection) && !name.starts_with("system.") &&
           RE2::PartialMatch(whole, *wanted) && RE2::PartialMatch(whole, *narrowed) &&
           (own.excluded.empty() || !RE2::PartialMatch(whole, *unwanted));
  };
}

// Small enough for any tool that edits offsets as JSON.
int64_t Selection::snapshot_print() const {
  const std::string all = fmt::format("{:?}{:?}{:?}{:?}{:?}", database, collection, included, excluded, copied);
  return static_cast<int64_t>(fingerprint(all) >> 12U);
}

}  // namespace graft::mongodb
