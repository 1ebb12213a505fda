#include "core/preview/rendering.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <yaml-cpp/binary.h>

#include <boost/locale/encoding_utf.hpp>
#include <cmath>
#include <ranges>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/plugin/value_text.hpp"

namespace graft::core::preview {
namespace {

std::string valid_text(const std::string& bytes) { return boost::locale::conv::utf_to_utf<char>(bytes); }
bool is_text(const Payload& payload) { return valid_text(payload.bytes).size() == payload.bytes.size(); }

std::string base64(const Payload& payload) {
  return YAML::EncodeBase64(reinterpret_cast<const unsigned char*>(payload.bytes.data()), payload.bytes.size());
}

std::string payload_text(const Payload& payload) {
  if (payload.form == Payload::null) return "null";
  return is_text(payload) ? payload.bytes : "base64:" + base64(payload);
}

// In the form of a sample, so that a source's preview can be a sink's input.
void write_payload(JsonWriter& json, const std::string& name, const Payload& payload) {
  if (payload.form == Payload::null) return json.key(name).null();
  if (is_text(payload)) return json.key(name).value(payload.bytes);
  json.key(name + "_base64").value(base64(payload));
}

// What JSON has no type for is text such as date(1999-03-31).
void write_value(JsonWriter& json, const Value& value) {
  if (value.kind == GRAFT_STRING) return json.value(view(value));
  if (value.kind == GRAFT_LIST) return json.array(items(value), [&](const Value& item) { write_value(json, item); });
  std::string shown;
  append_value(shown, value);
  const bool is_number = value.kind == GRAFT_INT || (value.kind == GRAFT_FLOAT && std::isfinite(value.as.real));
  is_number || value.kind == GRAFT_BOOL ? json.raw(shown) : json.value(shown);
}

void write_graph(JsonWriter& json, const Graph& graph) {
  const auto write_properties = [&](const GraphElement& element) {
    json.key("properties").object([&] {
      for (const Member& each : element.properties) write_value(json.key(view(each.name)), each.value);
    });
  };
  json.object([&] {
    json.key("nodes").array(graph.nodes, [&](const GraphElement& node) {
      json.object([&] {
        json.key("id").value(&node - graph.nodes.data());
        json.key("labels").array(node.labels);
        json.key("caption").value(graph.caption(node));
        write_properties(node);
      });
    });
    json.key("relationships").array(graph.relationships, [&](const GraphElement& relationship) {
      json.object([&] {
        json.key("type").value(relationship.labels.at(0));
        json.key("start").value(static_cast<int64_t>(relationship.start));
        json.key("end").value(static_cast<int64_t>(relationship.end));
        write_properties(relationship);
      });
    });
  });
}

class Listing {
 public:
  explicit Listing(size_t limit) : limit_(limit == 0 ? SIZE_MAX : limit), width_(limit == 0 ? SIZE_MAX : 2000) {}

  void heading(std::string_view title) { out += fmt::format("{}{}\n", out.empty() ? "" : "\n", title); }

  void lines(const auto& items, const auto& text_of) {
    for (const auto& item : std::span(items).first(std::min(limit_, items.size()))) {
      const std::string line = text_of(item);
      is_cut |= line.size() > width_;
      out += "  " + printable(shortened(line, width_)) + "\n";
    }
    is_cut |= items.size() > limit_;
    if (items.size() > limit_) out += fmt::format("  … and {} more\n", items.size() - limit_);
  }

  void section(std::string_view title, const auto& items, const auto& text_of) {
    if (items.empty()) return;
    heading(title);
    lines(items, text_of);
  }

  std::string out;
  bool is_cut = false;

 private:
  size_t limit_;
  size_t width_;
};

std::string numbered(const std::vector<size_t>& records) {
  constexpr size_t most = 20;
  return fmt::format("record{} {}{}", records.size() == 1 ? "" : "s", fmt::join(records | std::views::take(most), ", "),
                     records.size() > most ? fmt::format(" and {} more", records.size() - most) : "");
}

}  // namespace

std::string counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string shortened(std::string_view line, size_t most) {
  size_t characters = 0;
  size_t last_start = 0;
  for (size_t at = 0; at < line.size() && line.size() > most; ++at) {
    if ((static_cast<uint8_t>(line[at]) & 0xC0U) == 0x80U) continue;
    if (++characters > most) return std::string(line.substr(0, last_start)) + "…";
    last_start = at;
  }
  return std::string(line);
}

std::string describe(const BadSample& bad) {
  return fmt::format("record {} (line {}), {} {}: {}", bad.record, bad.line, bad.stage, bad.plugin, bad.cause);
}

std::string describe(const SampleRecord& message) {
  std::string line = fmt::format("{}  key {}", message.topic, payload_text(message.key));
  for (const auto& [name, payload] : message.headers)
    line += fmt::format("  header {}={}", name, payload_text(payload));
  return line + "  value " + payload_text(message.value);
}

std::string summary(const Outcome& outcome) {
  std::string line = counted(outcome.records, "record");
  if (!outcome.bad.empty()) line += fmt::format(", {} bad", outcome.bad.size());
  if (!outcome.messages.empty()) line += ": " + counted(outcome.messages.size(), "message");
  if (!outcome.graph) return line;
  return fmt::format("{}: {}, {}", line, counted(outcome.graph->nodes.size(), "node"),
                     counted(outcome.graph->relationships.size(), "relationship"));
}

std::string as_text(const Outcome& outcome, size_t limit) {
  Listing listing(limit);
  const auto itself = [](std::string_view line) { return std::string(line); };
  const auto described = [](const auto& item) { return describe(item); };
  if (const auto& graph = outcome.graph; graph && !graph->nodes.empty()) {
    listing.section("Graph", graph->nodes, [&](const GraphElement& node) { return graph->node_text(node); });
    listing.lines(graph->relationships, [&](const GraphElement& each) { return graph->relationship_text(each); });
  }
  for (const auto& [sink, sent] : outcome.statements) {
    std::vector<std::string_view> lines;
    for (const auto line : trim(sent) | std::views::split('\n')) {
      const std::string_view whole(line);
      lines.push_back(whole.substr(0, whole.find_last_not_of('\r') + 1));
    }
    listing.section(fmt::format("Sent by the sink {}", printable(sink)), lines, itself);
  }
  listing.section("Sent to Kafka", outcome.messages, described);
  listing.section("Bad records", outcome.bad, described);
  std::vector<std::string> notes = outcome.notes;
  if (!outcome.dropped.empty())
    notes.push_back(fmt::format("Nothing is left to write of {}.", numbered(outcome.dropped)));
  if (!outcome.unmatched.empty()) {
    notes.push_back(
        fmt::format("A change matched nothing in {}; the graph starts empty.", numbered(outcome.unmatched)));
  }
  if (listing.is_cut) notes.emplace_back("Some of this was cut short; a limit of 0 shows all.");
  listing.section("Notes", notes, itself);
  listing.heading(summary(outcome));
  return std::move(listing.out);
}

std::string as_json(const Outcome& outcome) {
  JsonWriter json;
  const auto write_number = [&](size_t number) { json.value(static_cast<int64_t>(number)); };
  json.object([&] {
    json.key("records").value(static_cast<int64_t>(outcome.records));
    outcome.graph ? write_graph(json.key("graph"), *outcome.graph) : json.key("graph").null();
    json.key("statements").array(outcome.statements, [&](const Statements& each) {
      json.map(Config{{"sink", std::string(each.sink)}, {"text", valid_text(each.text)}});
    });
    json.key("messages").array(outcome.messages, [&](const SampleRecord& each) {
      json.object([&] {
        json.key("topic").value(each.topic);
        write_payload(json, "key", each.key);
        write_payload(json, "value", each.value);
        json.key("headers").object([&] {
          for (const auto& [name, payload] : each.headers) write_payload(json, name, payload);
        });
      });
    });
    json.key("bad").array(outcome.bad, [&](const BadSample& bad) {
      json.object([&] {
        json.key("record").value(static_cast<int64_t>(bad.record));
        json.key("line").value(bad.line);
        json.key("topic").value(bad.topic);
        json.key("stage").value(bad.stage);
        json.key("plugin").value(bad.plugin);
        json.key("cause").value(bad.cause);
      });
    });
    json.key("dropped").array(outcome.dropped, write_number);
    json.key("unmatched").array(outcome.unmatched, write_number);
    json.key("notes").array(outcome.notes);
  });
  return json.text();
}

}  // namespace graft::core::preview
