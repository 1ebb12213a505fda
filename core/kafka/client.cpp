#include "core/kafka/client.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <syslog.h>

#include <algorithm>
#include <array>

#include "core/kafka/msk_iam.hpp"

namespace graft::core {
namespace {

bool tells_of_refusal(std::string_view trouble) {
  constexpr std::array signs{"SASL authentication error", "handshake failed", "SSL routines", "OAUTHBEARER token"};
  return std::ranges::any_of(signs, [&](const char* sign) { return trouble.contains(sign); });
}

// librdkafka advises its own keys, and the timings at the end would make every repeat look new.
std::string reworded(std::string_view trouble) {
  if (!trouble.contains("certificate verify failed")) return std::string(trouble.substr(0, trouble.find(" (after ")));
  return fmt::format(
      "{}: the broker's certificate is not trusted; ssl.truststore.* must hold its root authority, and it "
      "must be unexpired and name this host",
      trouble.substr(0, trouble.find(": ")));
}

}  // namespace

Client::Client(rd_kafka_type_t type, ClientSettings settings, int events, Monitor& monitor)
    : monitor_(monitor), is_unpolled_(events == 0) {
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
  if (settings.iam) {
    tokens_ = std::make_unique<MskTokens>(*settings.iam);
    rd_kafka_conf_set_oauthbearer_token_refresh_cb(conf.get(), &Client::on_token_due);
    rd_kafka_conf_enable_sasl_queue(conf.get(), 1);
  }
  handle_ = rd_kafka_new(type, conf.get(), error.data(), error.size());
  if (handle_ == nullptr) throw fatal(fmt::format("Kafka's client cannot start: {}", error.data()));
  std::ignore = conf.release();
  // On a thread of librdkafka's, so that tokens are renewed whether or not anybody polls.
  if (tokens_) KafkaError(rd_kafka_sasl_background_callbacks_enable(handle_)).reset();
}

// A consumer closes itself, with a deadline.
Client::~Client() {
  is_closing_ = true;
  rd_kafka_destroy_flags(handle_, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
}

void Client::on_token_due(rd_kafka_t* handle, const char* /*config*/, void* opaque) noexcept {
  auto& self = *static_cast<Client*>(opaque);
  try {
    const Token token = self.tokens_->next([&] { return self.is_closing_.load(); });
    std::array<char, 512> error{};
    if (rd_kafka_oauthbearer_set_token(handle, token.text.c_str(), token.expiry.count(), "graft", nullptr, 0,
                                       error.data(), error.size()) != RD_KAFKA_RESP_ERR_NO_ERROR) {
      throw std::runtime_error(error.data());
    }
  } catch (const std::exception& error) {
    self.note_trouble(fmt::format("no OAUTHBEARER token for MSK: {}", error.what()));
    rd_kafka_oauthbearer_set_token_failure(handle, error.what());
  }
}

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
  if (level <= LOG_WARNING && (kind == "FAIL" || tells_of_refusal(text))) self.note_trouble(text);
  if (level <= LOG_WARNING && (kind == "OIDC" || kind == "JWT"))
    self.note_trouble(fmt::format("no OAUTHBEARER token: {}", text));
  // The task's status tells of lost connections once, and the settings were chosen on purpose.
  const bool is_news = level <= LOG_WARNING && kind != "FAIL" && kind != "CONFWARN" && kind != "ERROR";
  // It repeats a warning with every retry, a hundred times a second.
  const Millis now = system_clock().now();
  const bool warns = is_news && now - self.warned_at_.exchange(now) > Millis(1000);
  self.monitor_.log(warns ? Level::warning : Level::debug, fmt::format("Kafka's client: {}", text));
}

// Another broker that is merely down must not hide a refusal.
void Client::note_trouble(std::string_view text) const {
  Trouble trouble{reworded(text), system_clock().now(), tells_of_refusal(text)};
  if (!trouble.is_refusal && current_trouble().is_refusal) return;
  const std::scoped_lock lock(mutex_);
  trouble_ = std::move(trouble);
}

Client::Trouble Client::current_trouble() const {
  const std::scoped_lock lock(mutex_);
  // librdkafka repeats a lasting trouble every 30 s.
  const bool is_current = system_clock().now() - trouble_.at < std::chrono::minutes(1);
  return is_current ? trouble_ : Trouble();
}

std::string Client::last_trouble() const {
  const std::string text = current_trouble().text;
  return text.empty() ? "" : " (" + text + ")";
}

void Client::hear(rd_kafka_event_t* error) const {
  const std::string_view message = rd_kafka_event_error_string(error);
  if (rd_kafka_event_error(error) == RD_KAFKA_RESP_ERR__AUTHENTICATION) note_trouble(message);
  monitor_.log(Level::debug, message);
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
  // This moves the errors that nobody has asked for to the log.
  if (is_unpolled_) rd_kafka_poll(handle_, 0);
  if (const Trouble trouble = current_trouble(); trouble.is_refusal) {
    throw retry(fmt::format("Cannot connect to Kafka: {}", trouble.text));
  }
  throw retry(fmt::format("Kafka does not answer; cannot {}: {}{}", action, cause, last_trouble()));
}

void Client::leave_group(rd_kafka_queue_t* queue) const {
  const KafkaError error(rd_kafka_consumer_close_queue(handle_, queue));
  const Millis deadline = system_clock().now() + Millis(2000);
  while (!error && rd_kafka_consumer_closed(handle_) == 0 && system_clock().now() < deadline) {
    const KafkaEvent event(rd_kafka_queue_poll(queue, 5));
    if (rd_kafka_event_type(event.get()) == RD_KAFKA_EVENT_REBALANCE) rd_kafka_assign(handle_, nullptr);
  }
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
