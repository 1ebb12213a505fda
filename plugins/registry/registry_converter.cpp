#include "registry_converter.hpp"

#include <fmt/format.h>

#include "mapping/connect_schemas.hpp"
#include "plugins/converters/advice.hpp"

namespace graft::registry {
namespace {

std::string explained(const Error& error) {
  const auto* misfit = dynamic_cast<const Misfit*>(&error);
  return misfit != nullptr ? misfit->message() : error.what();
}

bool is_about_the_record(const Error& error) {
  return error.status() == GRAFT_BAD_RECORD || error.status() == GRAFT_FLAKY;
}

// The place of a Java class among those that the option may name, whatever its package.
size_t chosen_class(const Settings& settings, const std::string& key, std::initializer_list<std::string_view> names) {
  const auto* found = std::ranges::find(names, last_part(settings.text(key)));
  if (found != names.end()) return static_cast<size_t>(found - names.begin());
  settings.complain(key, fmt::format("expected one of {}", fmt::join(names, ", ")));
  return 0;
}

std::string_view converter_for(std::string_view type) {
  return type == "AVRO" ? "AvroConverter" : type == "JSON" ? "JsonSchemaConverter" : "ProtobufConverter";
}

}  // namespace

Options RegistryConverter::options_and(const Options& own) {
  constexpr const char* strategy =
      "TopicNameStrategy, RecordNameStrategy, TopicRecordNameStrategy or AssociatedNameStrategy.";
  constexpr const char* serializer = "Where the schema is named: PrefixSchemaIdSerializer or HeaderSchemaIdSerializer.";
  const Options shared{
      Option::boolean("auto.register.schemas", "Register the schema of what is written.").fallback("true"),
      Option::boolean("use.latest.version", "Write and read with the subject's latest schema.").fallback("false"),
      Option::integer("use.schema.id", "Write with the schema of this id.").fallback("-1"),
      Option::integer("latest.cache.ttl.sec", "How long a writer keeps the latest schema; -1 for ever.").fallback("-1"),
      Option::text("key.subject.name.strategy", strategy).fallback("TopicNameStrategy"),
      Option::text("value.subject.name.strategy", strategy).fallback("TopicNameStrategy"),
      Option::text("key.schema.id.serializer", serializer).fallback("PrefixSchemaIdSerializer"),
      Option::text("value.schema.id.serializer", serializer).fallback("PrefixSchemaIdSerializer"),
      Option::boolean("flatten.unions", "Read a union as the value of its branch, and not as a struct of all branches.")
          .fallback("false"),
  };
  Options all = Client::options();
  for (const Options& more : {shared, own}) all.insert(all.end(), more.begin(), more.end());
  return all;
}

RegistryConverter::RegistryConverter(const Settings& settings, Host host, std::unique_ptr<Format> format)
    : host_(host),
      role_(converters::role_name(host.role())),
      header_name_(fmt::format("__{}_schema_id", role_)),
      format_(std::move(format)),
      client_(settings),
      has_indexes_(format_->type() == "PROTOBUF"),
      registers_(settings.boolean("auto.register.schemas")),
      uses_latest_(settings.boolean("use.latest.version")),
      fixed_id_(settings.integer("use.schema.id")),
      latest_lifetime_(settings.integer("latest.cache.ttl.sec")) {
  const std::string prefix = host.role() == GRAFT_ROLE_KEY ? "key." : "value.";
  strategy_ = static_cast<Strategy>(
      chosen_class(settings, prefix + "subject.name.strategy",
                   {"TopicNameStrategy", "RecordNameStrategy", "TopicRecordNameStrategy", "AssociatedNameStrategy"}));
  writes_header_ = chosen_class(settings, prefix + "schema.id.serializer",
                                {"PrefixSchemaIdSerializer", "HeaderSchemaIdSerializer"}) == 1;
  if (fixed_id_ > INT32_MAX) settings.complain("use.schema.id", "an id has at most 31 bits");
  if (writes_header_ && host.role() == GRAFT_ROLE_HEADER) {
    settings.complain(prefix + "schema.id.serializer", "a header has no headers of its own");
  }
}

void RegistryConverter::begin_batch() {
  constexpr size_t most_writings = 1000;
  last_writing_ = nullptr;
  failures_.clear();
  const bool is_stale = uses_latest_ && latest_lifetime_ >= 0 && steady_seconds() - writings_since_ >= latest_lifetime_;
  if (is_stale || writings_.size() > most_writings) {
    writings_.clear();
    writings_since_ = steady_seconds();
  }
}

Value RegistryConverter::read(Call call, const graft_encoded& input) {
  if (is_absent(input.bytes)) return null_value;
  std::string_view body = view(input.bytes);
  std::string_view header;
  for (const graft_header& each : std::span(input.headers, input.header_count)) {
    if (view(each.name) == header_name_) header = view(each.bytes);
  }
  if (body.empty() && header.empty() && host_.role() != GRAFT_ROLE_VALUE) return null_value;
  const Reading& reading = reading_for(header.empty() ? body : header, view(input.topic), call);
  try {
    return reading.latest ? reading.latest->read_evolved(*reading.writer, body, call.arena())
                          : reading.writer->read(body, call.arena());
  } catch (const Error& error) {
    throw bad_record(fmt::format("the {} cannot be read with {}: {}", role_, reading.name, explained(error)));
  }
}

void RegistryConverter::write(Call call, const Value& value, graft_encoded& output) {
  output.bytes = {};
  if (is_null(value)) return;
  const Writing& writing = writing_for(schema_or_guess(value), view(output.topic), call);
  const Arena arena = call.arena();
  buffer_.clear();
  if (!writes_header_) buffer_ += writing.frame;
  try {
    writing.codec->write(value, buffer_, arena);
  } catch (const Error& error) {
    throw bad_record(fmt::format("the {} cannot be written with {}: {}", role_, writing.name, explained(error)));
  }
  output.bytes = text(arena.copy(buffer_));
  if (!writes_header_) return;
  output.headers = arena.make(graft_header{text(header_name_), text(arena.copy(writing.frame))});
  output.header_count = 1;
}

template <class T, class Make>
const T& RegistryConverter::cached(std::unordered_map<std::string, T>& cache, const std::string& key, Make make) {
  if (const auto found = cache.find(key); found != cache.end()) return found->second;
  if (const auto failure = failures_.find(key); failure != failures_.end()) throw failure->second;
  try {
    return cache.emplace(key, make()).first->second;
  } catch (const Error& error) {
    if (!is_about_the_record(error)) throw;
    const Error failure(error.status(), fmt::format("the {} cannot be converted: {}", role_, explained(error)));
    throw failures_.emplace(key, failure).first->second;
  }
}

// Takes the frame off the front.
const RegistryConverter::Reading& RegistryConverter::reading_for(std::string_view& framed, std::string_view topic,
                                                                 Call call) {
  if (last_reading_ != nullptr && framed.starts_with(last_frame_) && (!uses_latest_ || topic == last_topic_)) {
    framed.remove_prefix(last_frame_.size());
    return *last_reading_;
  }
  const std::string_view whole = framed;
  const SchemaId id(SchemaId::leading(framed));
  if (!id.is_valid()) {
    const std::string advice = converters::advice_on(framed, host_.role());
    throw bad_record(fmt::format(
        "Unknown magic byte! The {} has no schema id, neither at its start nor in the header {}{}", role_, header_name_,
        advice.empty() ? fmt::format(". The bytes look like JSON: set {}.converter=JsonConverter", role_) : advice));
  }
  framed.remove_prefix(id.bytes().size());
  MessageChoice choice;
  try {
    if (has_indexes_) choice.indexes = take_indexes(framed);
  } catch (const Misfit&) {
    choice.indexes = {-1};  // fails below, after the schema's type is checked
  }
  key_ = id.bytes();
  append_indexes(key_, choice.indexes);
  if (uses_latest_) key_ += topic;
  const Reading& reading = cached(readings_, key_, [&] { return prepare_reading(id, choice, topic, call); });
  last_frame_ = whole.substr(0, whole.size() - framed.size());
  last_topic_ = topic;
  last_writing_ = nullptr;
  return *(last_reading_ = &reading);
}

// The latest schema is asked for with each new id, so it is never older than the record's own.
RegistryConverter::Reading RegistryConverter::prepare_reading(const SchemaId& id, const MessageChoice& choice,
                                                              std::string_view topic, Call call) {
  Reading reading{"schema " + id.text()};
  const Registered own = client_.by_id(id, call);
  reading.writer = compile(own.source, choice, reading.name);
  if (!uses_latest_) return reading;
  const Registered latest = client_.latest(subject(topic, reading.writer->record_name, call), call);
  if ((id.is_guid() ? latest.guid : latest.id).bytes() == id.bytes()) return reading;
  const std::string name = "schema " + latest.id.text();
  reading.latest = compile(latest.source, {choice.indexes, reading.writer->record_name}, name);
  reading.name += " and its subject's latest, " + name;
  return reading;
}

const RegistryConverter::Writing& RegistryConverter::writing_for(const Schema* schema, std::string_view topic,
                                                                 Call call) {
  if (last_writing_ != nullptr && schema == last_schema_ && topic == last_topic_) return *last_writing_;
  key_.assign(topic).push_back('\0');
  if (fixed_id_ < 0 && !uses_latest_) {
    append_fingerprint(key_, schema);
  } else if (schema != nullptr) {
    key_ += view(schema->name);
  }
  const Writing& writing = cached(writings_, key_, [&] { return prepare_writing(schema, topic, call); });
  last_schema_ = schema;
  last_topic_ = topic;
  last_reading_ = nullptr;
  return *(last_writing_ = &writing);
}

RegistryConverter::Writing RegistryConverter::prepare_writing(const Schema* schema, std::string_view topic, Call call) {
  const Registered target = target_for(schema, topic, call);
  Writing writing{"schema " + target.id.text(),
                  (writes_header_ && target.guid.is_valid() ? target.guid : target.id).bytes()};
  const bool is_given = fixed_id_ >= 0 || uses_latest_;
  writing.codec =
      compile(target.source, {.name = is_given && schema != nullptr ? view(schema->name) : ""}, writing.name);
  append_indexes(writing.frame, writing.codec->indexes);
  return writing;
}

Registered RegistryConverter::target_for(const Schema* schema, std::string_view topic, Call call) {
  if (fixed_id_ >= 0) {
    try {
      return client_.by_id(SchemaId::of_number(fixed_id_), call);
    } catch (const Error& error) {
      if (!is_about_the_record(error)) throw;
      throw fatal(fmt::format("use.schema.id cannot be used: {}", error.what()));
    }
  }
  if (uses_latest_) return client_.latest(subject(topic, schema != nullptr ? view(schema->name) : "", call), call);
  SchemaSource source{std::string(format_->type()), format_->describe(schema)};
  const std::string name = subject(topic, compile(source, {}, "its schema")->record_name, call);
  return client_.identify(name, std::move(source), registers_, call);
}

std::unique_ptr<Codec> RegistryConverter::compile(const SchemaSource& source, const MessageChoice& choice,
                                                  std::string_view name) const {
  if (source.type != format_->type()) {
    throw bad_record(fmt::format("{} is of the type {:.20}: set {}.converter={}", name, source.type, role_,
                                 converter_for(source.type)));
  }
  try {
    return format_->compile(source, choice);
  } catch (const Error& error) {
    throw bad_record(fmt::format("{} is unusable: {}", name, explained(error)));
  }
}

std::string RegistryConverter::subject(std::string_view topic, std::string_view record_name, Call call) {
  if (strategy_ == Strategy::associated) {
    if (auto associated = client_.associated_subject(topic, role_, call)) return *associated;
  }
  if (strategy_ == Strategy::topic || strategy_ == Strategy::associated) return fmt::format("{}-{}", topic, role_);
  if (record_name.empty())
    throw bad_record("its subject is to be named after its record, and it is no record with a name");
  return strategy_ == Strategy::record ? std::string(record_name) : fmt::format("{}-{}", topic, record_name);
}

}  // namespace graft::registry
