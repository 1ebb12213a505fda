// Where a record goes, and whether it goes on: RegexRouter, Filter and the predicates.
#include <fmt/format.h>
#include <re2/re2.h>

#include <functional>
#include <map>

#include "graft/plugin.hpp"
#include "transform.hpp"

namespace graft::transforms {
namespace {

void check_regex(const RE2& regex, const Settings& settings, std::string_view key) {
  if (!regex.ok()) settings.complain(key, "not a regular expression that RE2 knows: " + regex.error());
}

// Topics are few, so a regular expression need not run for each record.
template <class Result>
class TopicCache {
 public:
  template <class Compute>
  const Result& of(std::string_view topic, Compute&& compute) {
    if (const auto found = results_.find(topic); found != results_.end()) return found->second;
    constexpr size_t capacity = 1000;
    if (results_.size() == capacity) results_.clear();
    return results_.emplace(topic, compute()).first->second;
  }

 private:
  std::map<std::string, Result, std::less<>> results_;
};

class RegexRouter : public Transform {
 public:
  static constexpr const char* name = "org.apache.kafka.connect.transforms.RegexRouter";
  static constexpr const char* doc = "Renames the topics whose whole name matches.";

  static Options options() {
    return {Option::text("regex", "The regular expression.").required(),
            Option::text("replacement", "The new name, with $1 or ${name} for a group.").required()};
  }

  explicit RegexRouter(const Setup& setup) : Transform(setup), regex_(setup.text("regex"), RE2::Quiet) {
    check_regex(regex_, setup, "regex");
    if (regex_.ok() && !read_replacement(setup.text("replacement"))) {
      setup.complain("replacement",
                     "each $ must name a group of the regex, and a backslash needs a character behind it.");
    }
  }

 private:
  static constexpr int no_group = -1;
  struct Piece {
    std::string literal;
    int group = no_group;  // follows the literal
  };

  // As in Java, a number takes as many digits as still name a group.
  int take_group(std::string_view& rest) const {
    if (const size_t close = rest.find('}'); rest.starts_with('{') && close != std::string_view::npos) {
      const auto found = regex_.NamedCapturingGroups().find(std::string(rest.substr(1, close - 1)));
      rest.remove_prefix(close + 1);
      return found != regex_.NamedCapturingGroups().end() ? found->second : no_group;
    }
    int group = no_group;
    for (; rest.find_first_of("0123456789") == 0; rest.remove_prefix(1)) {
      const int longer = std::max(group, 0) * 10 + (rest.front() - '0');
      if (longer > regex_.NumberOfCapturingGroups()) break;
      group = longer;
    }
    return group;
  }

  bool read_replacement(std::string_view rest) {
    pieces_.emplace_back();
    while (!rest.empty()) {
      if (rest.starts_with('$')) {
        rest.remove_prefix(1);
        if ((pieces_.back().group = take_group(rest)) == no_group) return false;
        pieces_.emplace_back();
        continue;
      }
      if (rest.starts_with('\\')) rest.remove_prefix(1);
      if (rest.empty()) return false;
      pieces_.back().literal += rest.front();
      rest.remove_prefix(1);
    }
    return true;
  }

  // Kafka Connect tests the whole name, but then replaces the first match, which a lazy pattern makes shorter.
  std::string routed(std::string_view topic) const {
    if (!RE2::FullMatch(topic, regex_)) return std::string(topic);
    std::vector<absl::string_view> groups(static_cast<size_t>(regex_.NumberOfCapturingGroups()) + 1);
    regex_.Match(topic, 0, topic.size(), RE2::ANCHOR_START, groups.data(), static_cast<int>(groups.size()));
    std::string result;
    for (const Piece& piece : pieces_) {
      result += piece.literal;
      if (piece.group != no_group) result += groups[static_cast<size_t>(piece.group)];
    }
    return result.append(topic.substr(groups.front().size()));
  }

  void apply(const Context& context, Output<Record> output) override {
    Record record = context.record;
    const std::string_view topic = view(record.topic);
    record.topic = text(context.arena.copy(names_.of(topic, [&] { return routed(topic); })));
    output.add(record);
  }

  RE2 regex_;
  std::vector<Piece> pieces_;
  TopicCache<std::string> names_;
};

class Filter : public Transform {
 public:
  static constexpr const char* name = "org.apache.kafka.connect.transforms.Filter";
  static constexpr const char* doc = "Drops every record that its predicate lets in.";

  static Options options() { return {}; }

  using Transform::Transform;

 private:
  void apply(const Context& /*context*/, Output<Record> /*output*/) override {}
};

class TopicNameMatches {
 public:
  static constexpr const char* name = "org.apache.kafka.connect.transforms.predicates.TopicNameMatches";
  static constexpr const char* doc = "True if the whole name of the record's topic matches.";

  static Options options() { return {Option::text("pattern", "The regular expression.").required()}; }

  TopicNameMatches(const Settings& settings, Host /*host*/) : regex_(settings.text("pattern"), RE2::Quiet) {
    check_regex(regex_, settings, "pattern");
  }

  bool test(const Record& record) {
    return matches_.of(view(record.topic), [&] { return RE2::FullMatch(view(record.topic), regex_); });
  }

 private:
  RE2 regex_;
  TopicCache<bool> matches_;
};

class HasHeaderKey {
 public:
  static constexpr const char* name = "org.apache.kafka.connect.transforms.predicates.HasHeaderKey";
  static constexpr const char* doc = "True if the record has a header of this name.";

  static Options options() { return {Option::text("name", "The header's name.").required()}; }

  HasHeaderKey(const Settings& settings, Host /*host*/) : header_(settings.text("name")) {}

  bool test(const Record& record) const { return find(record.headers, header_) != nullptr; }

 private:
  std::string_view header_;
};

struct RecordIsTombstone {
  static constexpr const char* name = "org.apache.kafka.connect.transforms.predicates.RecordIsTombstone";
  static constexpr const char* doc = "True if the record's value is null.";

  static bool test(const Record& record) { return is_null(record.value); }
};

}  // namespace

void add_routing(Catalog& catalog) {
  catalog.add<Filter>();
  catalog.add<RegexRouter>();
  catalog.plugins.insert(catalog.plugins.end(),
                         {predicate<HasHeaderKey>(), predicate<RecordIsTombstone>(), predicate<TopicNameMatches>()});
}

}  // namespace graft::transforms
