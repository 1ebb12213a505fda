#include "core/pipeline/dead_letter.hpp"

#include <utility>

#include "core/base/json_members.hpp"
#include "core/base/text.hpp"

namespace graft::core {
namespace {

using Headers = std::span<const graft_header>;

// A record that was once a dead letter itself has older ones before it.
std::optional<size_t> find_last(Headers headers, std::string_view name) {
  for (size_t index = headers.size(); index-- > 0;) {
    if (view(headers[index].name) == name) return index;
  }
  return std::nullopt;
}

int32_t as_partition(int64_t number) { return std::in_range<int32_t>(number) ? static_cast<int32_t>(number) : -1; }

LetterContext from_json(std::string_view json) {
  const rapidjson::Document document = parse_json(json);
  const auto text = [&](const char* name) { return std::string(text_at(document, name)); };
  const auto number = [&](const char* name) { return integer_at(document, name).value_or(-1); };
  return {text("connector"),
          text("topic"),
          as_partition(number("partition")),
          number("offset"),
          text("stage"),
          text("plugin"),
          text("cause"),
          member_of(document, "skipped").IsTrue(),
          static_cast<size_t>(number("headers"))};
}

LetterContext from_connect_headers(Headers headers, size_t first) {
  const auto text = [&](const std::string& name) {
    const auto index = find_last(headers, "__connect.errors." + name);
    return index ? std::string(view(headers[*index].bytes)) : "";
  };
  const auto number = [&](const std::string& name) { return parse_integer(text(name)).value_or(-1); };
  return {text("connector.name"),
          text("topic"),
          as_partition(number("partition")),
          number("offset"),
          lower(text("stage")),
          text("class.name"),
          text("exception.message"),
          true,
          first};
}

}  // namespace

std::string header_text(const LetterContext& context) {
  JsonWriter json;
  json.object([&] {
    json.key("connector").value(context.connector);
    json.key("topic").value(context.topic);
    json.key("partition").value(context.partition);
    json.key("offset").value(context.offset);
    json.key("stage").value(context.stage);
    json.key("plugin").value(context.plugin);
    json.key("cause").value(context.cause);
    json.key("skipped").value(context.is_skipped);
    json.key("headers").value(static_cast<int64_t>(context.own_headers));
  });
  return json.text();
}

std::optional<LetterContext> read_context(const Message& letter) {
  const auto ours = find_last(letter.headers, context_header);
  const auto connects = find_last(letter.headers, "__connect.errors.topic");
  LetterContext context;
  try {
    if (ours > connects) context = from_json(view(letter.headers[*ours].bytes));
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
  if (connects > ours) context = from_connect_headers(letter.headers, *connects);
  const bool makes_sense = !context.topic.empty() && printable(context.topic) == context.topic &&
                           context.partition >= 0 && context.offset >= 0 && context.own_headers < letter.headers.size();
  return makes_sense ? std::optional(std::move(context)) : std::nullopt;
}

Message record_in(const Message& letter, const LetterContext& context) {
  Message record = letter;
  record.topic = context.topic;
  record.partition = context.partition;
  record.replayed_offset = context.offset;
  record.headers = letter.headers.first(context.own_headers);
  return record;
}

}  // namespace graft::core
