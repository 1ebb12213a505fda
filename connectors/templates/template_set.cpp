#include "template_set.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>

namespace graft::neo4j {
namespace {

constexpr int64_t seconds_between_reviews = 30;

std::vector<Binding> read_bindings(const Settings& settings) {
  std::vector<Binding> bindings;
  if (settings.boolean("bind.event")) bindings.push_back({"event", Part::value});
  for (const auto& [key, part] : {std::pair{"bind.value", Part::value},
                                  {"bind.key", Part::key},
                                  {"bind.header", Part::header},
                                  {"bind.timestamp", Part::timestamp}}) {
    const std::string variable(settings.text(key));
    const auto other = std::ranges::find(bindings, variable, &Binding::variable);
    if (variable == "__row" || variable.contains('\\') || (other != bindings.end() && other->part != part)) {
      settings.complain(key, fmt::format("the variable cannot be called {}: choose another name", variable));
    } else if (!variable.empty()) {
      bindings.push_back({variable, part});
    }
  }
  if (bindings.empty()) settings.complain("bind.value", "templates need at least one part of the record");
  return bindings;
}

Tombstones read_tombstones(const Settings& settings) {
  const std::string_view choice = settings.text("tombstones");
  return choice == "run" ? Tombstones::run : choice == "skip" ? Tombstones::skip : Tombstones::automatic;
}

// The topic of `topic.<name>.template`; empty for `template`; nothing for any other key.
std::optional<std::string_view> topic_of(std::string_view key) {
  constexpr std::string_view prefix = "topic.";
  constexpr std::string_view suffix = ".template";
  if (key == "template") return "";
  if (!key.starts_with(prefix) || !key.substr(prefix.size()).ends_with(suffix)) return std::nullopt;
  return key.substr(prefix.size(), key.size() - prefix.size() - suffix.size());
}

std::string wrong(std::string_view key, std::string_view fault) {
  return fmt::format("the template in {} is wrong: {}", key, fault);
}

// What a plan reads in full, such as `u:User`; empty if nothing.
std::string_view first_scan(const Value& plan) {
  const Value& type = get(plan, "operatorType");
  const Value& details = get(get(plan, "args"), "Details");
  if (type.kind == GRAFT_STRING && details.kind == GRAFT_STRING &&
      (view(type).starts_with("NodeByLabelScan") || view(type).starts_with("AllNodesScan"))) {
    return view(details);
  }
  for (const Value& child : items(get(plan, "children"))) {
    if (const std::string_view scan = first_scan(child); !scan.empty()) return scan;
  }
  return {};
}

}  // namespace

Options TemplateSet::options() {
  return ValueReader::options_after({
      Option::text("template",
                   "Cypher that runs once for each record of a topic that has no decoder, such as "
                   "MERGE (u:User {id: event.id}) SET u.name = event.name.")
          .per_topic()
          .required(),
      Option::boolean("bind.event", "Whether templates see the record's value as event.").fallback("true"),
      Option::text("bind.value", "What templates call the record's value; empty for nothing.").fallback("__value"),
      Option::text("bind.key", "What templates call the record's key.").fallback("__key"),
      Option::text("bind.header", "What templates call the map of the record's headers.").fallback("__header"),
      Option::text("bind.timestamp", "What templates call the record's time.").fallback("__timestamp"),
      Option::text("tombstones",
                   "Whether a template runs for a record without a value, or that record is skipped and counted. auto "
                   "runs templates that read the key.")
          .choices("auto,run,skip")
          .fallback("auto"),
      Option::text("template.key",
                   "For presets: the key that a message about a missing template names; * is the topic.")
          .fallback("topic.*.sink.template"),
  });
}

TemplateSet::TemplateSet(const Settings& settings, Host host, Wrapping wrapping)
    : host_(host),
      rows_(ValueReader(settings), read_tombstones(settings)),
      missing_key_(settings.text("template.key")) {
  const std::vector<Binding> bindings = read_bindings(settings);
  for (const Setting& setting : settings.all()) {
    const auto topic = topic_of(view(setting.key));
    if (!topic) continue;
    std::optional<NamedTemplate>& slot = by_topic_[std::string(*topic)];
    const std::string key(view(setting.origin.size != 0 ? setting.origin : setting.key));
    try {
      if (setting.value.size != 0) slot = NamedTemplate{key, Template(view(setting.value), bindings, wrapping)};
    } catch (const Error& error) {
      faults_ += (faults_.empty() ? "" : "; ") + wrong(key, error.what());
    }
  }
}

std::vector<const NamedTemplate*> TemplateSet::all() const {
  std::vector<const NamedTemplate*> found;
  for (const auto& [topic, each] : by_topic_) {
    if (each) found.push_back(&*each);
  }
  return found;
}

const NamedTemplate& TemplateSet::for_topic(std::string_view topic) const {
  auto found = by_topic_.find(topic);
  if (found == by_topic_.end()) found = by_topic_.find("");
  if (found != by_topic_.end() && found->second) return *found->second;
  check_text();
  std::string key = missing_key_;
  if (const size_t star = key.find('*'); star != std::string::npos) key.replace(star, 1, topic);
  throw fatal(fmt::format("the topic {} has neither a template nor a decoder: set {}", topic, key));
}

void TemplateSet::count(const RowCounts& counts) const {
  if (counts.repeats != 0) host_.count("template_repeats_folded", static_cast<int64_t>(counts.repeats));
  if (counts.tombstones == 0) return;
  host_.count("tombstones_skipped", static_cast<int64_t>(counts.tombstones));
  host_.notice("tombstones", "Records without a value are skipped. Set sink.tombstones=run to give them to templates");
}

void TemplateSet::check_text() const {
  if (!faults_.empty()) throw fatal(faults_);
}

// Returns whether there is advice.
bool TemplateSet::check_one(Call call, bolt::Client& client, const NamedTemplate& each) const {
  constexpr std::string_view one_empty_row = "\xA1\x84rows\x91\x90";
  bolt::Connection& connection = client.connection(call);
  try {
    // In a transaction, as it will run, since some clauses are refused only there.
    connection.begin();
    const size_t place = connection.run("EXPLAIN " + each.cypher.statement(), one_empty_row);
    connection.rollback();
    const Value& summary = connection.sync(call)[place].summary;
    std::string advice;
    if (const std::string_view scan = first_scan(get(summary, "plan")); !scan.empty()) {
      advice = fmt::format(
          "The template in {} reads every node ({}) for each record. Create a uniqueness constraint or "
          "an index on the label and properties that it looks up",
          each.key, scan);
    }
    host_.notice("scan in " + each.key, advice);
    return !advice.empty();
  } catch (const bolt::Failure& failure) {
    if (failure.status() != GRAFT_FATAL || failure.statement() == bolt::Failure::no_statement ||
        failure.code().contains(".Security.")) {
      throw;
    }
    throw fatal(fmt::format("{} ({})", wrong(each.key, each.cypher.locate(failure.message())), failure.code()));
  }
}

void TemplateSet::check(Call call, bolt::Client& client) {
  check_text();
  bool has_advice = false;
  for (const auto& [topic, each] : by_topic_) {
    if (each && check_one(call, client, *each)) has_advice = true;
  }
  next_review_.reset();
  if (has_advice) next_review_ = std::time(nullptr) + seconds_between_reviews;
}

void TemplateSet::review(Call call, bolt::Client& client) {
  if (next_review_ && std::time(nullptr) >= *next_review_) check(call, client);
}

// The server also calls some faults of data syntax errors, and some faults of a statement semantic ones. Whether the
// statement compiles without the data tells them apart.
void TemplateSet::blame(Call call, bolt::Client& client, const NamedTemplate& failed, const bolt::Failure& failure) {
  const bool is_syntax = failure.code().ends_with(".SyntaxError");
  if (is_syntax || failure.code().ends_with(".SemanticError")) check_one(call, client, failed);
  throw Error(is_syntax ? GRAFT_BAD_RECORD : failure.status(),
              fmt::format("the template in {} failed: {}", failed.key,
                          is_syntax ? fmt::format("{} ({})", failure.message(), failure.code()) : failure.what()));
}

}  // namespace graft::neo4j
