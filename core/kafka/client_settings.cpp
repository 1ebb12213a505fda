#include "core/kafka/client_settings.hpp"

#include <algorithm>

#include "core/base/text.hpp"

namespace graft::core {
namespace {

// librdkafka knows these by name, only to refuse them or to mean something else.
const std::vector<std::string_view> foreign_keys{"sasl.jaas.config", "ssl.truststore.location", "metadata.max.age.ms"};

const Config renamed_keys{
    {"fetch.max.wait.ms", "fetch.wait.max.ms"},    {"max.request.size", "message.max.bytes"},
    {"delivery.timeout.ms", "message.timeout.ms"}, {"request.required.acks", "acks"},
    {"message.send.max.retries", "retries"},       {"max.in.flight", "max.in.flight.requests.per.connection"}};

// The worker's promises rest on `fixed`, so users cannot change those.
ClientSettings translate(const Config& typed, Config defaults, const Config& fixed) {
  ClientSettings settings{overlaid(std::move(defaults), fixed)};
  settings.native.emplace("enable.metrics.push", "false");
  settings.native.emplace("reconnect.backoff.max.ms", "1000");
  for (const auto& [java_key, value] : typed) {
    const std::string key = value_or(renamed_keys, java_key, java_key);
    if (fixed.contains(key) ? lower(value) != fixed.at(key) : std::ranges::contains(foreign_keys, key)) {
      settings.ignored.push_back(java_key);
    } else if (key == "ssl.endpoint.identification.algorithm" && value.empty()) {
      settings.native[key] = "none";
    } else if (!value.empty()) {
      settings.native[key] = value;
    }
  }
  return settings;
}

}  // namespace

ClientSettings consumer_settings(const Config& typed, size_t prefetch_bytes) {
  // librdkafka counts only payload against its byte limit, and checks its limits only between fetches.
  constexpr size_t overhead_per_record = 512;
  const size_t fetch_bytes = std::clamp<size_t>(prefetch_bytes / 6, 1'000'000, 50'000'000);
  Config own = typed;
  own.erase("auto.offset.reset");
  // For Client::take_topic_replacement.
  own["debug"] = typed.contains("debug") ? "metadata," + typed.at("debug") : "metadata";
  return translate(
      own,
      {{"session.timeout.ms", "10000"},
       {"heartbeat.interval.ms", "2000"},
       {"check.crcs", "true"},
       {"queued.max.messages.kbytes", std::to_string(std::min<size_t>(prefetch_bytes / 1024, 2'000'000))},
       {"queued.min.messages", std::to_string(std::min<size_t>(prefetch_bytes / overhead_per_record, 1'000'000))},
       {"fetch.max.bytes", std::to_string(fetch_bytes)},
       {"max.partition.fetch.bytes", std::to_string(fetch_bytes / 4)},
       {"fetch.queue.backoff.ms", "5"}},
      {{"enable.auto.commit", "false"},
       {"enable.auto.offset.store", "false"},
       {"enable.partition.eof", "true"},
       {"auto.offset.reset", "error"},
       {"isolation.level", "read_committed"},
       {"allow.auto.create.topics", "false"},
       {"group.protocol", "classic"},
       {"partition.assignment.strategy", "range,roundrobin"}});
}

ClientSettings producer_settings(const Config& typed, size_t buffer_bytes) {
  return translate(typed,
                   {{"partitioner", "murmur2_random"},
                    {"batch.size", "262144"},
                    // The broker is the judge of size: a dead letter is larger than the record that it holds.
                    {"message.max.bytes", "100000000"},
                    {"queue.buffering.max.kbytes", std::to_string(std::min<size_t>(buffer_bytes / 1024, 2'000'000))},
                    {"queue.buffering.max.messages", "50000"}},
                   {{"acks", "all"},
                    {"enable.idempotence", "true"},
                    {"retries", "2147483647"},
                    {"max.in.flight.requests.per.connection", "5"},
                    {"message.timeout.ms", "0"}});
}

ClientSettings admin_settings(const Config& typed) {
  return translate(typed, {}, {{"allow.auto.create.topics", "false"}});
}

}  // namespace graft::core
