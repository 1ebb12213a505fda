#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/base/text.hpp"
#include "core/kafka/admin.hpp"
#include "core/kafka/clients.hpp"

namespace graft::core {
namespace {

class KafkaProducer final : public Producer {
 public:
  KafkaProducer(const TaskContext& context, const ClientSettings& settings, Waiter waiter, bool is_final)
      : context_(context),
        waiter_(waiter),
        batch_bytes_(parse_integer(settings.native.at("batch.size")).value_or(0)),
        settings_(settings),
        is_final_(is_final) {
    connect();
  }

  void create_if_missing(const std::string& topic, const TopicSpec& spec, std::stop_token stop) override {
    create_topic(Client(RD_KAFKA_PRODUCER, admin_settings(context_.plan.admin), 0, context_.monitor), topic, spec,
                 stop);
  }

  bool send(const Message& message, uint64_t ticket) override {
    // If the first reply of the cluster already tells of the topic, librdkafka gets its producer id 500 ms late.
    if (std::exchange(is_new_, false)) rd_kafka_mem_free(client_->raw(), rd_kafka_clusterid(client_->raw(), 200));
    Owned<rd_kafka_headers_t, rd_kafka_headers_destroy> headers;
    if (!message.headers.empty()) headers.reset(rd_kafka_headers_new(message.headers.size()));
    for (const auto& [name, bytes] : message.headers) {
      rd_kafka_header_add(headers.get(), text(view(name)).data, static_cast<ssize_t>(name.size), bytes.data,
                          static_cast<ssize_t>(bytes.size));
    }
    if (topic_ != message.topic) topic_ = message.topic;
    const rd_kafka_resp_err_t code = rd_kafka_producev(
        client_->raw(), RD_KAFKA_V_TOPIC(topic_.c_str()), RD_KAFKA_V_PARTITION(message.partition),
        RD_KAFKA_V_KEY(message.key.data, message.key.size),
        RD_KAFKA_V_VALUE(const_cast<char*>(message.value.data), message.value.size),
        RD_KAFKA_V_TIMESTAMP(std::max<int64_t>(message.timestamp, 0)), RD_KAFKA_V_HEADERS(headers.get()),
        RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY), RD_KAFKA_V_OPAQUE(reinterpret_cast<void*>(ticket)), RD_KAFKA_V_END);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
      std::ignore = headers.release();
      if (in_flight_++ == 0) heard_at_ = system_clock().now();
    } else if (code == RD_KAFKA_RESP_ERR__QUEUE_FULL && in_flight_ > 0) {
      return false;
    } else {
      const bool is_too_large = code == RD_KAFKA_RESP_ERR__QUEUE_FULL || code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE;
      early_.push_back(
          refusal(ticket, topic_, is_too_large ? RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE : code, is_too_large));
    }
    return true;
  }

  std::vector<Receipt> receipts(Millis timeout) override {
    std::vector<Receipt> all = std::exchange(early_, {});
    while (const KafkaEvent event{
        rd_kafka_queue_poll(queue_.get(), all.empty() ? static_cast<int>(timeout.count()) : 0)}) {
      timeout = Millis(0);
      if (rd_kafka_event_type(event.get()) == RD_KAFKA_EVENT_ERROR) client_->hear(event.get());
      if (rd_kafka_event_type(event.get()) != RD_KAFKA_EVENT_DR) continue;
      heard_at_ = system_clock().now();
      while (const rd_kafka_message_t* message = rd_kafka_event_message_next(event.get())) {
        all.push_back(receipt_of(*message));
        --in_flight_;
      }
    }
    const bool is_stalled = in_flight_ > 0 && system_clock().now() - heard_at_ > Millis(2000);
    if (is_stalled || was_stalled_) {
      context_.monitor.set_waiting(waiter_,
                                   is_stalled ? "Kafka does not acknowledge records" + client_->last_trouble() : "");
    }
    was_stalled_ = is_stalled;
    return all;
  }

  std::optional<Receipt> send_atomically(std::span<const Message> messages, std::stop_token stop) override {
    try {
      begin_transaction(stop);
      std::optional<Receipt> refused;
      for (size_t sent = 0; !refused && (sent < messages.size() || in_flight_ > 0 || !early_.empty());) {
        if (sent < messages.size() && send(messages[sent], sent)) {
          ++sent;
        } else {
          refused = await_receipts(stop);
        }
      }
      if (refused) {
        await_answers(stop);
        if (!abandon_transaction() && is_final_) throw retry("Kafka cannot abort a transaction");
      } else {
        persist("commit a transaction", stop, rd_kafka_commit_transaction);
      }
      return refused;
    } catch (const Error&) {
      abandon_transaction();
      throw;
    }
  }

  void fence_predecessors(std::stop_token stop) override {
    if (has_transactions_) return;
    persist("start transactions; the brokers need a working transaction.state.log", stop, rd_kafka_init_transactions);
    has_transactions_ = true;
  }

 private:
  void connect() {
    queue_.reset();
    client_.emplace(RD_KAFKA_PRODUCER, settings_, RD_KAFKA_EVENT_DR | RD_KAFKA_EVENT_ERROR, context_.monitor);
    queue_.reset(rd_kafka_queue_get_main(client_->raw()));
    early_.clear();
    in_flight_ = 0;
    is_new_ = true;
    has_transactions_ = false;
  }

  void persist(std::string_view action, const std::stop_token& stop, rd_kafka_error_t* (*request)(rd_kafka_t*, int)) {
    while (const KafkaError error{request(client_->raw(), 2000)}) {
      const std::string cause = fmt::format("Kafka cannot {}: {}", action, rd_kafka_error_string(error.get()));
      if (is_permanent(rd_kafka_error_code(error.get()))) throw fatal(cause);
      if (rd_kafka_error_is_retriable(error.get()) == 0) throw retry(cause);
      if (stop.stop_requested()) throw cancelled();
      context_.monitor.set_waiting(waiter_, fmt::format("Kafka cannot {}{}", action, client_->last_trouble()));
    }
    context_.monitor.set_waiting(waiter_, "");
  }

  void begin_transaction(const std::stop_token& stop) {
    fence_predecessors(stop);
    const KafkaError error(rd_kafka_begin_transaction(client_->raw()));
    if (error) throw retry(rd_kafka_error_string(error.get()));
  }

  // Gives a bad record's receipt, and throws any other failure.
  std::optional<Receipt> await_receipts(const std::stop_token& stop) {
    const std::vector<Receipt> all = receipts(Millis(100));
    if (all.empty() && stop.stop_requested()) throw cancelled();
    // One refusal takes the rest of the transaction with it, and theirs only say so.
    const auto worst = std::ranges::max_element(all, {}, &Receipt::status);
    if (worst == all.end() || worst->status == GRAFT_OK) return std::nullopt;
    if (worst->status != GRAFT_BAD_RECORD) throw Error(worst->status, worst->error);
    return *worst;
  }

  // To purge a request in flight leaves a gap in the sequence numbers, and the broker refuses the next transaction.
  void await_answers(const std::stop_token& stop) {
    rd_kafka_purge(client_->raw(), RD_KAFKA_PURGE_F_QUEUE);
    const Millis deadline = system_clock().now() + Millis(2000);
    while (in_flight_ > 0 && system_clock().now() < deadline && !stop.stop_requested()) receipts(Millis(100));
  }

  // An open transaction holds its partitions' readers up. If the abort fails, the next producer of this id ends it.
  bool abandon_transaction() {
    KafkaError failure;
    if (has_transactions_) {
      rd_kafka_purge(client_->raw(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
      while (!receipts(Millis(100)).empty() && in_flight_ > 0) continue;
      failure.reset(rd_kafka_abort_transaction(client_->raw(), 1000));
    }
    if (!is_final_) connect();
    return !failure;
  }

  static Receipt refusal(uint64_t ticket, const std::string& topic, rd_kafka_resp_err_t code, bool is_own_fault) {
    return {ticket,
            is_own_fault         ? GRAFT_BAD_RECORD
            : is_permanent(code) ? GRAFT_FATAL
                                 : GRAFT_RETRY,
            topic, fmt::format("Kafka refused a record for topic {}: {}", topic, rd_kafka_err2str(code))};
  }

  Receipt receipt_of(const rd_kafka_message_t& message) const {
    const auto ticket = reinterpret_cast<uint64_t>(message._private);
    if (message.err == RD_KAFKA_RESP_ERR_NO_ERROR) return {ticket};
    // The broker refuses a batch as a whole, so only a record that filled one alone is surely too large.
    const bool is_too_large =
        message.err == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE && message.len + message.key_len >= batch_bytes_;
    return refusal(ticket, rd_kafka_topic_name(message.rkt), message.err, is_too_large);
  }

  TaskContext context_;
  Waiter waiter_;
  size_t batch_bytes_;
  ClientSettings settings_;
  bool is_final_;
  std::optional<Client> client_;
  bool has_transactions_ = false;
  KafkaQueue queue_;
  std::string topic_;
  std::vector<Receipt> early_;
  size_t in_flight_ = 0;
  Millis heard_at_{};
  bool is_new_ = true;
  bool was_stalled_ = false;
};

}  // namespace

std::unique_ptr<Producer> make_producer(const TaskContext& context, std::string_view role, Waiter waiter,
                                        const Transactions& transactions) {
  const TaskId& id = context.monitor.id();
  Config typed = context.plan.producer;
  typed.emplace("client.id", fmt::format("{}-{}-{}", role, id.connector, id.task));
  if (!transactions.id.empty()) {
    if (transactions.is_final) typed.erase("transactional.id");
    // One that a dead worker left open holds up all who read offsets. librdkafka wants it no shorter than a socket's.
    if (transactions.is_final && !typed.contains("socket.timeout.ms")) typed.emplace("transaction.timeout.ms", "15000");
    typed.emplace("transactional.id", transactions.id);
    // A poll is sent in one go, and the next transaction often has to wait for the markers of the last.
    typed.emplace("linger.ms", "1");
    typed.emplace("retry.backoff.ms", "10");
  } else {
    typed.erase("transactional.id");
  }
  return std::make_unique<KafkaProducer>(context, producer_settings(typed, context.plan.memory_budget / 4), waiter,
                                         transactions.is_final);
}

}  // namespace graft::core
