#include "core/kafka/client.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <syslog.h>

#include <algorithm>
#include <array>

namespace graft::core {

Client::Client(rd_kafka_type_t type, ClientSettings settings, int events, Monitor& monitor) : monitor_(monitor) {
  Owned<rd_kafka_conf_t, rd_kafka_conf_destroy> conf(rd_kafka_conf_new());
  std::array<char, 512> error{};
  for (const auto& [key, value] : settings.native) {
    const rd_kafka_conf_res_t result =
        rd_kafka_conf_set(conf.get(), key.c_str(), value.c_str(), error.data(), error.size());
    if (result == RD_KAFKA_CONF_INVALID)
      throw fatal(fmt::format("The Kafka client key {} is wrong: {}", key, error.data()));
    if (result == RD_KAFKA_CONF_UNKNOWN) settings.ignored.push_back(key);
  }
  if (!settings.ignored.empty()) {
    const std::string keys = fmt::to_string(fmt::join(settings.ignored, ", "));
    monitor.notice(keys, "These Kafka client keys have no effect: " + keys);
  }
  rd_kafka_conf_set_opaque(conf.get(), this);
  rd_kafka_conf_set_log_cb(conf.get(), &Client::on_log);
  rd_kafka_conf_set_events(conf.get(), events);
  handle_ = rd_kafka_new(type, conf.get(), error.data(), error.size());
  if (handle_ == nullptr) throw fatal(fmt::format("Kafka's client cannot start: {}", error.data()));
  std::ignore = conf.release();
}

// A consumer closes itself, with a deadline.
Client::~Client() { rd_kafka_destroy_flags(handle_, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE); }

void Client::on_log(const rd_kafka_t* handle, int level, const char* facility, const char* message) noexcept {
  auto& self = *static_cast<Client*>(rd_kafka_opaque(handle));
  std::string_view text = message;
  if (text.starts_with("[thrd:")) text.remove_prefix(std::min(text.size(), text.find("]: ") + 3));
  const std::string_view kind = facility;
  if (kind == "METADATA" && level == LOG_DEBUG) {
    constexpr std::string_view first_sight = " changed id from AAAAAAAAAAAAAAAAAAAAAA ";
    if (text.contains(" changed id from ") && !text.contains(first_sight)) self.has_replaced_topic_ = true;
    return;
  }
  if (kind == "FAIL" && level <= LOG_WARNING) {
    const std::scoped_lock lock(self.mutex_);
    // The timings at its end would make every repeat look new.
    self.last_trouble_ = text.substr(0, text.find(" (after "));
    self.troubled_at_ = system_clock().now();
  }
  // The task's status tells of lost connections once, and the settings were chosen on purpose.
  const bool is_news = level <= LOG_WARNING && kind != "FAIL" && kind != "CONFWARN" && kind != "ERROR";
  // It repeats a warning with every retry, a hundred times a second.
  const Millis now = system_clock().now();
  const bool warns = is_news && now - self.warned_at_.exchange(now) > Millis(1000);
  self.monitor_.log(warns ? Level::warning : Level::debug, fmt::format("Kafka's client: {}", text));
}

std::string Client::last_trouble() const {
  const std::scoped_lock lock(mutex_);
  const bool is_current = !last_trouble_.empty() && system_clock().now() - troubled_at_ < std::chrono::minutes(1);
  return is_current ? " (" + last_trouble_ + ")" : "";
}

bool is_permanent(rd_kafka_resp_err_t code) {
  constexpr std::array codes{RD_KAFKA_RESP_ERR__BAD_MSG,
                             RD_KAFKA_RESP_ERR__BAD_COMPRESSION,
                             RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED,
                             RD_KAFKA_RESP_ERR__INVALID_ARG,
                             RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED,
                             RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED,
                             RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED,
                             RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
                             RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT,
                             RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE,
                             RD_KAFKA_RESP_ERR_INVALID_RECORD,
                             RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP,
                             RD_KAFKA_RESP_ERR_INCONSISTENT_GROUP_PROTOCOL,
                             RD_KAFKA_RESP_ERR_INVALID_GROUP_ID,
                             RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT,
                             RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION,
                             RD_KAFKA_RESP_ERR_INVALID_PARTITIONS,
                             RD_KAFKA_RESP_ERR_INVALID_REPLICATION_FACTOR,
                             RD_KAFKA_RESP_ERR_INVALID_CONFIG,
                             RD_KAFKA_RESP_ERR_POLICY_VIOLATION};
  return std::ranges::contains(codes, code);
}

void Client::check(rd_kafka_resp_err_t code, std::string_view action, std::string_view detail) const {
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return;
  const std::string_view cause = detail.empty() ? rd_kafka_err2str(code) : detail;
  if (is_permanent(code)) throw fatal(fmt::format("Cannot {}: {}", action, cause));
  throw retry(fmt::format("Kafka does not answer; cannot {}: {}{}", action, cause, last_trouble()));
}

KafkaEvent Client::await(std::string_view action, const std::stop_token& stop,
                         const std::function<void(rd_kafka_queue_t*)>& send) const {
  const KafkaQueue replies(rd_kafka_queue_new(handle_));
  send(replies.get());
  const std::stop_callback end_wait(stop, [&] { rd_kafka_queue_yield(replies.get()); });
  KafkaEvent reply(rd_kafka_queue_poll(replies.get(), static_cast<int>(request_timeout.count())));
  if (!reply && stop.stop_requested()) throw cancelled();
  if (!reply) check(RD_KAFKA_RESP_ERR__TIMED_OUT, action);
  check(rd_kafka_event_error(reply.get()), action);
  return reply;
}

}  // namespace graft::core
