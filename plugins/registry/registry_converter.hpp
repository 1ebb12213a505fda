// What the three converters share: finding a record's schema, and registering a value's.
#pragma once

#include <map>
#include <unordered_map>

#include "client/client.hpp"

namespace graft::registry {

inline constexpr Option keeps_nulls_option =
    Option::boolean("ignore.default.for.nullables", "Keep a null in an optional field that has a default.")
        .fallback("true");
inline constexpr Option scrub_option =
    Option::boolean("scrub.invalid.names", "When writing, replace what a name may not hold.").fallback("false");

class RegistryConverter {
 public:
  static Options options_and(const Options& own);

  RegistryConverter(const Settings& settings, Host host, std::unique_ptr<Format> format);

  void begin_batch();
  Value read(Call call, const graft_encoded& input);
  void write(Call call, const Value& value, graft_encoded& output);
  void probe(Call call) { client_.probe(call); }

 private:
  enum class Strategy : uint8_t { topic, record, topic_record, associated };

  struct Reading {
    std::string name;  // for messages
    std::unique_ptr<Codec> writer;
    std::unique_ptr<Codec> latest;  // if another version is to read it
  };

  struct Writing {
    std::string name;
    std::string frame;
    std::unique_ptr<Codec> codec;
  };

  template <class T, class Make>
  const T& cached(std::unordered_map<std::string, T>& cache, const std::string& key, Make make);

  const Reading& reading_for(std::string_view& framed, std::string_view topic, Call call);
  Reading prepare_reading(const SchemaId& id, const MessageChoice& choice, std::string_view topic, Call call);
  const Writing& writing_for(const Schema* schema, std::string_view topic, Call call);
  Writing prepare_writing(const Schema* schema, std::string_view topic, Call call);
  Registered target_for(const Schema* schema, std::string_view topic, Call call);
  std::unique_ptr<Codec> compile(const SchemaSource& source, const MessageChoice& choice, std::string_view name) const;
  std::string subject(std::string_view topic, std::string_view record_name, Call call);

  Host host_;
  std::string_view role_;
  std::string header_name_;
  std::unique_ptr<Format> format_;
  Client client_;
  Strategy strategy_ = Strategy::topic;
  bool has_indexes_;
  bool registers_;
  bool uses_latest_;
  bool writes_header_ = false;
  int64_t fixed_id_;
  int64_t latest_lifetime_;
  int64_t writings_since_ = steady_seconds();

  // Values in flight point into a reading, so none is ever dropped.
  std::unordered_map<std::string, Reading> readings_;
  std::unordered_map<std::string, Writing> writings_;
  std::map<std::string, Error> failures_;  // of this batch, so that its records do not each ask again

  // Neighbouring records mostly have one schema.
  std::string last_topic_;
  std::string last_frame_;
  const Reading* last_reading_ = nullptr;
  const Schema* last_schema_ = nullptr;
  const Writing* last_writing_ = nullptr;
  std::string key_;
  std::string buffer_;
};

}  // namespace graft::registry
