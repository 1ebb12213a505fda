// Records whose fields a pattern turns into a node, or into a relationship and its ends.
#include <fmt/format.h>

#include <optional>

#include "connectors/patterns/pattern_parser.hpp"
#include "connectors/values/value_reader.hpp"
#include "decoders.hpp"
#include "field.hpp"
#include "graft/probe.hpp"
#include "plugins/support/temporal.hpp"

namespace graft::neo4j {
namespace {

enum Part : uint8_t { value_part, key_part, header_part, timestamp_part, part_count };

// Every field of a nested map repeats the names above it, so a small record could ask for any amount of memory.
constexpr size_t max_dotted_bytes = size_t{4} << 20U;

// Whether `name` is the field or lies inside it. The empty field is the whole part.
bool covers(std::string_view field, std::string_view name) {
  return name.starts_with(field) && (name.size() == field.size() || field.empty() || name[field.size()] == '.');
}

// The parts of one record as flat fields with dotted names, each made when it is first needed.
class FlatRecord {
 public:
  FlatRecord(const Record& record, const ValueReader& reader, Arena arena)
      : record_(record), reader_(reader), arena_(arena), value_(reader.value(record.value, arena)) {
    if (!is_tombstone() && value_.kind != GRAFT_MAP) Field(value_, "value").expected("a map");
  }

  bool is_tombstone() const { return is_null(value_); }

  std::span<const Member> fields(Part part) {
    if (!parts_[part]) parts_[part] = flatten(read(part));
    return *parts_[part];
  }

  std::string_view dotted(std::string_view outer, std::string_view inner) {
    dotted_bytes_ += outer.size() + 1 + inner.size();
    if (dotted_bytes_ > max_dotted_bytes) throw bad_record("the dotted names of the record's fields exceed 4 MiB");
    const auto name = arena_.allocate<char>(outer.size() + 1 + inner.size());
    auto dot = std::ranges::copy(outer, name.begin()).out;
    *dot = '.';
    std::ranges::copy(inner, dot + 1);
    return {name.data(), name.size()};
  }

 private:
  Value read(Part part) const {
    if (part == value_part) return value_;
    if (part == key_part) return reader_.key(record_.key, arena_);
    if (part == header_part) return reader_.headers(record_.headers, arena_);
    return record_.timestamp < 0 ? null_value : moment_from_millis(GRAFT_DATE_TIME, record_.timestamp, arena_);
  }

  std::span<const Member> flatten(const Value& part) {
    if (is_null(part)) return {};
    if (part.kind != GRAFT_MAP) return arena_.array({member("", part)});
    const auto is_nested = [](const Member& each) { return each.value.kind == GRAFT_MAP; };
    if (std::ranges::none_of(members(part), is_nested)) return members(part);
    ArenaVector<Member> flat(arena_, size_t{part.size} * 2);
    for (const Member& each : members(part)) add_leaves(view(each.name), each.value, flat);
    return flat.span();
  }

  void add_leaves(std::string_view name, const Value& value, ArenaVector<Member>& flat) {
    if (value.kind != GRAFT_MAP) flat.push_back(member(name, value));
    for (const Member& each : members(value)) add_leaves(dotted(name, view(each.name)), each.value, flat);
  }

  const Record& record_;
  const ValueReader& reader_;
  Arena arena_;
  Value value_;
  std::array<std::optional<std::span<const Member>>, part_count> parts_;
  size_t dotted_bytes_ = 0;
};

// A selector whose origin has been looked up. All texts point into the parsed pattern.
struct Source {
  std::string_view property;
  std::string_view field;
  Part part = value_part;
  bool names_part = false;
};

struct Element {
  std::vector<Text> labels;
  std::vector<Source> keys;
  std::vector<Source> includes;
  std::vector<std::string_view> excludes;
  std::vector<std::string_view> not_in_rest;  // fields of the value that the pattern uses elsewhere
  bool takes_rest = false;
  bool replaces = false;
};

class PatternDecoder {
 public:
  static constexpr const char* name = "pattern";
  static constexpr const char* doc = "Makes a node, or a relationship and its ends, of each record's fields.";

  static Options options() {
    const auto properties = [](const char* name, const char* doc) {
      return Option::text(name, doc).choices("merge,replace").fallback("merge");
    };
    return ValueReader::options_after({
        Option::text("pattern", "Such as (:Plant{!tag}) or (:Plant{!tag})-[:GROWS_IN{row}]->(:Bed{!no}).").required(),
        properties("node.properties", "Whether a node pattern keeps or removes properties that the record lacks."),
        properties("relationship.properties",
                   "Whether a relationship keeps or loses properties that the record lacks."),
        properties("end.properties", "Whether a relationship's ends keep or lose properties that the record lacks."),
        Option::text("relationship.matches", "How many relationships a pattern without relationship keys changes.")
            .choices("all,one")
            .fallback("all"),
        Option::text("bind.value", "What the pattern calls the record's value.").fallback("__value"),
        Option::text("bind.key", "What the pattern calls the record's key.").fallback("__key"),
        Option::text("bind.header", "What the pattern calls the record's headers.").fallback("__header"),
        Option::text("bind.timestamp", "What the pattern calls the record's timestamp.").fallback("__timestamp"),
    });
  }

  PatternDecoder(const Settings& settings, Host /*host*/)
      : reader_(settings),
        part_names_{settings.text("bind.value"), settings.text("bind.key"), settings.text("bind.header"),
                    settings.text("bind.timestamp")} {
    auto parsed = parse_pattern(settings.text("pattern"));
    if (!parsed) {
      settings.complain("pattern", parsed.error());
      return;
    }
    pattern_ = std::move(*parsed);
    const auto replaces = [&](std::string_view option) { return settings.text(option) == "replace"; };
    element_ =
        resolve(pattern_.element, replaces(pattern_.ends.empty() ? "node.properties" : "relationship.properties"));
    for (const PatternElement& end : pattern_.ends) {
      const Element& resolved = ends_.emplace_back(resolve(end, replaces("end.properties")));
      std::ranges::copy(resolved.not_in_rest, std::back_inserter(element_.not_in_rest));
      std::ranges::copy(resolved.excludes, std::back_inserter(element_.not_in_rest));
      withhold(resolved.includes, element_);
    }
    one_match_ = settings.text("relationship.matches") == "one" && element_.keys.empty();
  }

  static uint32_t traits() { return GRAFT_CONVERGES; }

  std::span<const Identity> lookups(Call call) const {
    ArenaVector<Identity> all(call.arena());
    for (const PatternElement& node :
         pattern_.ends.empty() ? std::span(&pattern_.element, 1) : std::span(pattern_.ends)) {
      ArenaVector<Text> labels(call.arena());
      ArenaVector<Member> keys(call.arena());
      for (const std::string& label : node.labels) labels.push_back(text(label));
      for (const Selector& key : node.keys) keys.push_back(member(key.property, null_value));
      all.push_back(by_keys(labels.span(), keys.span()));
    }
    return all.span();
  }

  void decode(Call call, const Record& raw, Output<Change> output) const {
    const Arena arena = call.arena();
    FlatRecord record(raw, reader_, arena);
    Change change = write(element_, record, arena);
    if (ends_.empty()) {
      if (record.is_tombstone()) change.flags = GRAFT_DETACH;
      return output.add(change);
    }
    const auto ends = arena.allocate<End>(2);
    for (size_t side = 0; side < 2; ++side) {
      const Change node = write(ends_[side], record, arena);
      ends[side] = {record.is_tombstone() ? uint32_t{GRAFT_END_MATCH} : uint32_t{GRAFT_END_MERGE}, node.identity};
      if (node.property_count > 0 || node.flags != 0) output.add(node);
    }
    change.entity = GRAFT_RELATIONSHIP;
    change.ends = ends.data();
    if (one_match_) change.flags |= GRAFT_ONE_MATCH;
    output.add(change);
  }

 private:
  Source resolve(const Selector& selector) const {
    const std::string_view field = selector.field;
    for (size_t part = 0; part < part_count; ++part) {
      const std::string_view prefix = part_names_[part];
      if (prefix.empty() || !covers(prefix, field)) continue;
      return {selector.property, field.substr(std::min(prefix.size() + 1, field.size())), static_cast<Part>(part),
              true};
    }
    return {selector.property, field};
  }

  Element resolve(const PatternElement& parsed, bool replaces) const {
    Element element{.takes_rest = parsed.takes_rest, .replaces = replaces};
    for (const std::string& label : parsed.labels) element.labels.push_back(text(label));
    for (const Selector& key : parsed.keys) element.keys.push_back(resolve(key));
    for (const Selector& include : parsed.includes) {
      const Source source = resolve(include);
      const bool is_in_rest = parsed.takes_rest && !source.names_part && source.property == source.field;
      if (!is_in_rest) element.includes.push_back(source);
    }
    element.excludes.assign(parsed.excludes.begin(), parsed.excludes.end());
    withhold(element.keys, element);
    return element;
  }

  static void withhold(const std::vector<Source>& sources, Element& from) {
    for (const Source& source : sources) {
      if (source.part == value_part) from.not_in_rest.push_back(source.field);
    }
  }

  static Change write(const Element& element, FlatRecord& record, Arena arena) {
    const auto keys = arena.allocate<Member>(element.keys.size());
    std::ranges::transform(element.keys, keys.begin(), [&](const Source& source) { return key(source, record); });
    Change change = node_change(record.is_tombstone() ? GRAFT_DELETE : GRAFT_MERGE, by_keys(element.labels, keys));
    if (record.is_tombstone()) return change;
    if (element.replaces) change.flags = GRAFT_REPLACE_PROPERTIES;
    if (element.takes_rest || !element.includes.empty())
      set_properties(change, properties(element, keys, record, arena));
    return change;
  }

  static Member key(const Source& source, FlatRecord& record) {
    const Value* found = find(record.fields(source.part), source.field);
    const bool looks_in_key = source.part == value_part && (!source.names_part || record.is_tombstone());
    if (found == nullptr && looks_in_key) found = find(record.fields(key_part), source.field);
    if (found != nullptr && !is_null(*found)) return member(source.property, *found);

    constexpr std::array<std::string_view, part_count> places{"value", "key", "headers", "timestamp"};
    const std::string_view place = !looks_in_key ? places[source.part] : record.is_tombstone() ? "key" : "value or key";
    throw bad_record(
        fmt::format("the pattern's key {} needs a field '{}' in the {}'s {} that is neither null nor a map",
                    source.property, source.field, record.is_tombstone() ? "tombstone" : "record", place));
  }

  static std::span<const Member> properties(const Element& element, std::span<const Member> keys, FlatRecord& record,
                                            Arena arena) {
    const auto any_covers = [](const std::vector<std::string_view>& fields, std::string_view name) {
      return std::ranges::any_of(fields, [&](std::string_view field) { return covers(field, name); });
    };
    const auto rest = element.takes_rest ? record.fields(value_part) : std::span<const Member>();
    ArenaVector<Member> chosen(arena, rest.size() + element.includes.size());
    const auto choose = [&](std::string_view property, const Value& value) {
      // A field that only shares a key's name must not change the key.
      if (!any_covers(element.excludes, property) && find(keys, property) == nullptr) {
        chosen.push_back(member(property, value));
      }
    };
    for (const Member& field : rest) {
      if (!any_covers(element.not_in_rest, view(field.name))) choose(view(field.name), field.value);
    }
    for (const Source& source : element.includes) {
      for (const Member& field : record.fields(source.part)) {
        if (!covers(source.field, view(field.name))) continue;
        const std::string_view inner = view(field.name).substr(source.field.size());
        choose(inner.empty() ? source.property
                             : record.dotted(source.property, inner.substr(source.field.empty() ? 0 : 1)),
               field.value);
      }
    }
    return chosen.span();
  }

  ValueReader reader_;
  std::array<std::string_view, part_count> part_names_;
  Pattern pattern_;
  Element element_;
  std::vector<Element> ends_;
  bool one_match_ = false;
};

}  // namespace

const graft_plugin* pattern_decoder() { return decoder<PatternDecoder>(); }
const graft_plugin* pattern_probe() { return decoder_probe<PatternDecoder>(); }

}  // namespace graft::neo4j
