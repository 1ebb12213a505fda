#include "core/kafka/client_settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <graft/error.hpp>

#include "core/base/text.hpp"

namespace graft::core {
namespace {

// librdkafka would take these to mean something else, or withhold receipts.
const std::vector<std::string_view> foreign_keys{"metadata.max.age.ms", "delivery.report.only.error"};

const Config renamed_keys{{"metadata.broker.list", "bootstrap.servers"},
                          {"fetch.max.wait.ms", "fetch.wait.max.ms"},
                          {"max.request.size", "message.max.bytes"},
                          {"delivery.timeout.ms", "message.timeout.ms"},
                          {"request.required.acks", "acks"},
                          {"message.send.max.retries", "retries"},
                          {"max.in.flight", "max.in.flight.requests.per.connection"}};

ClientSecurity security_of(const Config& typed) {
  try {
    return read_client_security(typed);
  } catch (const tls::KeyError& error) {
    throw fatal(fmt::format("The Kafka client key {} is wrong: {}", error.key, error.what()));
  }
}

// The worker's promises rest on `fixed`, so users cannot change those.
ClientSettings translate(const Config& typed, Config defaults, const Config& fixed) {
  const ClientSecurity security = security_of(typed);
  ClientSettings settings{overlaid(overlaid(std::move(defaults), fixed), security.native), security.ignored,
                          security.iam};
  settings.native.emplace("enable.metrics.push", "false");
  settings.native.emplace("reconnect.backoff.max.ms", "1000");
  for (const auto& [java_key, value] : typed) {
    if (is_security_key(java_key)) continue;
    const std::string key = value_or(renamed_keys, java_key, java_key);
    if (fixed.contains(key) ? lower(value) != fixed.at(key) : std::ranges::contains(foreign_keys, key)) {
      settings.ignored.push_back(java_key);
    } else if (!value.empty()) {
      settings.native[key] = value;
    }
  }
  return settings;
}

}  // namespace

std::string group_of(const std::string& connector) { return "connect-" + connector; }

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
