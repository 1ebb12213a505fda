#include "core/verify/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ostream>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/plugin/value_text.hpp"

namespace graft::core {
namespace {

constexpr std::array<std::string_view, 4> drift_names{"missing", "extra", "different", "refused"};
constexpr std::array<std::string_view, 3> entity_names{"node", "relationship", "record"};
constexpr std::array<std::string_view, 5> aspect_names{"label", "type", "start", "end", "property"};

std::string_view name_of(const auto& names, auto member) { return names.at(static_cast<size_t>(member)); }

bool has_name(Aspect aspect) { return aspect == Aspect::label || aspect == Aspect::property; }

// Labels, or a type and ends, or the reason for a refusal.
std::string outline(const Element& element) {
  std::vector<std::string> parts;
  for (const auto& [what, value] : element.facts) {
    const auto& [aspect, name] = what;
    if (aspect == Aspect::label) parts.push_back(in_quotes(name));
    if (!has_name(aspect))
      parts.push_back((aspect == Aspect::start ? "from " : aspect == Aspect::end ? "to " : "") + value);
  }
  return fmt::to_string(fmt::join(parts, " "));
}

std::string shown(const std::optional<std::string>& value) {
  return value ? fmt::format("{:.200}{}", *value, value->size() > 200 ? "…" : "") : "absent";
}

std::string lines_of(const Finding& finding) {
  const Element& element = finding.element;
  const std::string about = outline(element);
  std::string lines =
      printable(fmt::format("{} {} {}{}", name_of(drift_names, finding.drift), name_of(entity_names, element.entity),
                            in_quotes(element.id), about.empty() ? "" : " (" + about + ")"));
  for (const auto& [aspect, name, expected, found] : finding.differences) {
    lines +=
        "\n  " + printable(fmt::format("{}{}: expected {}, found {}", name_of(aspect_names, aspect),
                                       has_name(aspect) ? " " + in_quotes(name) : "", shown(expected), shown(found)));
  }
  return lines + '\n';
}

std::string json_of(const Finding& finding) {
  JsonWriter json;
  const auto optional = [&](std::string_view key, const std::optional<std::string>& value) {
    value ? json.key(key).value(*value) : json.key(key).null();
  };
  json.object([&] {
    json.key("drift").value(name_of(drift_names, finding.drift));
    json.key("entity").value(name_of(entity_names, finding.element.entity));
    json.key("id").value(finding.element.id);
    json.key("id_of").value(finding.element.is_by_source_id ? "source" : "target");
    json.key("about").value(outline(finding.element));
    json.key("differences").array(finding.differences, [&](const Difference& each) {
      json.object([&] {
        json.key("in").value(name_of(aspect_names, each.aspect));
        if (has_name(each.aspect)) json.key("name").value(each.name);
        optional("expected", each.expected);
        optional("found", each.found);
      });
    });
  });
  return json.text();
}

std::string json_of(const Totals& totals) {
  JsonWriter json;
  json.object([&] {
    for (const auto& [side, counts] : {std::pair("source", totals.expected), std::pair("target", totals.found)}) {
      json.key(side).map(std::map<std::string, int64_t>{{"nodes", counts[0]}, {"relationships", counts[1]}});
    }
    for (size_t drift = 0; drift < drift_names.size(); ++drift)
      json.key(drift_names[drift]).value(totals.drifts[drift]);
    json.key("unconsumed").value(totals.unconsumed);
  });
  return json.text();
}

}  // namespace

Report::Report(std::ostream& out, bool writes_json, int64_t most_listed)
    : out_(out), writes_json_(writes_json), most_listed_(most_listed) {
  if (writes_json_) out_ << R"({"findings":[)";
}

void Report::add(const Finding& finding) {
  if (listed_ == most_listed_) return;
  if (writes_json_) out_ << (listed_ == 0 ? "\n" : ",\n");
  out_ << (writes_json_ ? json_of(finding) : lines_of(finding));
  ++listed_;
}

void Report::finish(const Totals& totals) {
  const int64_t drifted = totals.drifted();
  if (writes_json_) {
    out_ << fmt::format("],\n\"totals\":{},\"clean\":{}}}\n", json_of(totals), drifted == 0);
    return;
  }
  if (drifted > listed_) out_ << fmt::format("{} more are not listed; --limit lists more\n", drifted - listed_);
  out_ << fmt::format("Source: {} nodes, {} relationships\nTarget: {} nodes, {} relationships\n", totals.expected[0],
                      totals.expected[1], totals.found[0], totals.found[1]);
  if (totals.unconsumed > 0) {
    out_ << fmt::format("Left out: {} records for topics that the sink does not read\n", totals.unconsumed);
  }
  if (drifted == 0) {
    out_ << "Clean: the target matches the source\n";
    return;
  }
  out_ << fmt::format("Drift: {} missing, {} extra, {} different, {} refused\n", totals.drifts[0], totals.drifts[1],
                      totals.drifts[2], totals.drifts[3])
       << "Changes that are still on their way count too. To be sure, stop writing to the source, let both connectors\n"
          "catch up, and verify again.\n";
}

}  // namespace graft::core
