#include "client.hpp"

#include <fmt/format.h>

#include "plugins/registry/mapping/fields.hpp"
#include "plugins/support/json.hpp"

namespace graft::registry {
namespace {

constexpr std::string_view media_type = "application/vnd.schemaregistry.v1+json";

std::string subject_path(std::string_view subject) { return "/subjects/" + percent_encoded(subject); }

Registered identity_in(const Value& json) {
  const Value& id = get(json, "id");
  return {id.kind == GRAFT_INT ? SchemaId::of_number(id.as.integer) : SchemaId(""),
          SchemaId::of_guid(text_of(json, "guid"))};
}

}  // namespace

struct Client::Answer {
  std::string peer;
  long status;
  std::unique_ptr<ArenaStorage> storage = std::make_unique<ArenaStorage>();
  Value json{};

  int64_t code() const { return integer_of(json, "error_code"); }

  // The registry's own word for no such subject, version or schema. A bare 404 comes from some other server.
  bool is_absent() const { return status == 404 && code() / 100 == 404; }

  std::string said() const {
    const std::string_view message = text_of(json, "message");
    return fmt::format("{} answered HTTP {}{}{:.1000}", peer, status, message.empty() ? "" : ": ", message);
  }

  void require(std::string_view name) const {
    if (status == 200 && !is_null(get(json, name))) return;
    throw fatal(
        fmt::format("{}, which is not what a registry would. Check the converter's schema.registry.url", said()));
  }
};

struct Client::Gathering {
  std::set<std::string> seen;
  std::vector<NamedText> found;
  size_t bytes = 0;
};

Options Client::options() {
  Options all{
      Option::list("schema.registry.url", "The registry's URLs, such as https://host:8081, which are tried in turn.")
          .required()
          .address(),
      Option::boolean("normalize.schemas", "Have the registry normalise a schema before it compares it.")
          .fallback("false"),
  };
  for (const Options& more : {Login::options(), Http::options()}) all.insert(all.end(), more.begin(), more.end());
  return all;
}

Client::Client(const Settings& settings)
    : http_(settings), login_(settings), normalizes_(settings.boolean("normalize.schemas")) {
  for (const std::string_view url : settings.list("schema.registry.url")) {
    addresses_.push_back(Address::parse(url, settings, "schema.registry.url"));
  }
  if (addresses_.empty()) settings.complain("schema.registry.url", "names no URL");
}

// It needs no right beyond the one to read schemas.
void Client::probe(Call call) {
  const Answer answer = ask("/schemas/ids/1", "", call);
  if (!answer.is_absent()) answer.require("schema");
}

Registered Client::by_id(const SchemaId& id, Call call) {
  const Answer answer = ask(fmt::format("/schemas/{}/{}", id.is_guid() ? "guids" : "ids", id.text()), "", call);
  if (answer.is_absent()) throw flaky(fmt::format("{} has no schema {}", answer.peer, id.text()));
  answer.require("schema");
  Registered found = with_references(answer.json, call);
  (id.is_guid() ? found.guid : found.id) = id;
  return found;
}

Registered Client::latest(std::string_view subject, Call call) {
  const Answer answer = ask(subject_path(subject) + "/versions/latest", "", call);
  if (answer.is_absent()) {
    throw fatal(fmt::format("use.latest.version is set, but {} has no subject \"{}\"", answer.peer, subject));
  }
  answer.require("schema");
  answer.require("id");
  return with_references(answer.json, call);
}

Registered Client::identify(std::string_view subject, SchemaSource source, bool may_register, Call call) {
  const std::array body{member("schema", make_string(source.text)), member("schemaType", make_string(source.type))};
  const Answer answer =
      ask(fmt::format("{}{}?normalize={}", subject_path(subject), may_register ? "/versions" : "", normalizes_),
          to_json(make_map(std::span(body).first(source.type == "AVRO" ? 1 : 2))), call);
  if (answer.is_absent()) {
    throw flaky(
        fmt::format("its schema is not registered under the subject \"{}\", and auto.register.schemas is false. "
                    "Register it, or set "
                    "use.latest.version=true. The schema is {:.2000}",
                    subject, source.text));
  }
  constexpr int64_t invalid_schema = 42201;
  if (answer.status == 409 || answer.code() == invalid_schema) {
    throw bad_record(fmt::format("its schema was refused for the subject \"{}\": {}", subject, answer.said()));
  }
  if (answer.status == 422) throw fatal(fmt::format("the subject \"{}\" takes no schema: {}", subject, answer.said()));
  answer.require("id");
  Registered found = identity_in(answer.json);
  found.source = std::move(source);
  return found;
}

std::optional<std::string> Client::associated_subject(std::string_view topic, std::string_view role, Call call) {
  const Answer answer = ask(
      fmt::format("/associations/resources/-/{}?resourceType=topic&associationType={}", percent_encoded(topic), role),
      "", call);
  if (answer.status == 404 || (answer.status == 200 && items(answer.json).empty())) return std::nullopt;
  if (items(answer.json).size() != 1) {
    throw fatal(fmt::format("the topic {} has no single associated subject: {}", topic, answer.said()));
  }
  return std::string(text_of(items(answer.json).front(), "subject"));
}

Registered Client::with_references(const Value& json, Call call) {
  Gathering gathering;
  gather(json, gathering, 0, call);
  Registered found = identity_in(json);
  const std::string_view type = text_of(json, "schemaType");
  found.source = {std::string(type.empty() ? "AVRO" : type), std::string(text_of(json, "schema")),
                  std::move(gathering.found)};
  return found;
}

void Client::gather(const Value& json, Gathering& gathering, int depth, Call call) {
  constexpr size_t most_references = 1000;
  constexpr size_t most_bytes = size_t{32} << 20U;
  for (const Value& reference : items(get(json, "references"))) {
    const std::string name(text_of(reference, "name"));
    const std::string_view subject = text_of(reference, "subject");
    const int64_t version = integer_of(reference, "version", -1);
    const std::string path = fmt::format("{}/versions/{}", subject_path(subject), version);
    if (!gathering.seen.insert(path + ' ' + name).second) continue;
    if (gathering.seen.size() > most_references || depth >= GRAFT_MAX_DEPTH || gathering.bytes > most_bytes) {
      throw bad_record("its schema has more than 1000 references or 32 MiB of them, or they nest deeper than 128");
    }
    // A version that was deleted softly still serves those that refer to it.
    const Answer answer = ask(path + "?deleted=true", "", call);
    if (answer.is_absent()) {
      throw flaky(
          fmt::format("its schema refers to version {} of \"{}\", which {} lacks", version, subject, answer.peer));
    }
    answer.require("schema");
    gathering.bytes += text_of(answer.json, "schema").size();
    gather(answer.json, gathering, depth + 1, call);
    gathering.found.emplace_back(name, std::string(text_of(answer.json, "schema")));
  }
}

Client::Answer Client::ask(const std::string& path, const std::string& body, Call call) {
  for (size_t untried = addresses_.size();;) {
    try {
      return ask_at(addresses_.front(), path, body, call);
    } catch (const Error& error) {
      if (error.status() != GRAFT_RETRY) throw;
      std::ranges::rotate(addresses_, addresses_.begin() + 1);
      if (--untried == 0) throw;
    }
  }
}

Client::Answer Client::ask_at(const Address& address, const std::string& path, const std::string& body, Call call) {
  const std::string peer = "the Schema Registry at " + address.url;
  const auto send = [&] {
    Request request{
        address.url + path,
        address.login,
        {fmt::format("Accept: {}, application/json", media_type), fmt::format("Content-Type: {}", media_type)},
        body};
    login_.sign(request, http_, call);
    return http_.send(request, peer, call);
  };
  Reply reply = send();
  if (reply.status == 401 && login_.forget_token()) reply = send();
  // What a server says about a login may quote it.
  if (reply.status == 401 || reply.status == 403 || reply.status == 407) {
    throw fatal(fmt::format(
        "{} refused the login (HTTP {}) for {}. Check the converter's basic.auth.* or bearer.auth.* options", peer,
        reply.status, path.substr(0, path.find('?'))));
  }
  Answer answer{peer, reply.status};
  answer.json = try_parse_json(reply.body, answer.storage->arena(), JsonNumbers::as_written).value_or(null_value);
  if (reply.is_outage()) throw retry(answer.said());
  // A proxy's page, or a reply that was cut off where no length was given.
  if (reply.status == 200 && is_null(answer.json)) throw retry(answer.said() + ", but not with JSON");
  return answer;
}

}  // namespace graft::registry
