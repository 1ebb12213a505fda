// One logged-on Bolt connection. Requests are queued, and go out together.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "config.hpp"
#include "connectors/net/socket.hpp"
#include "failure.hpp"
#include "writer.hpp"

namespace graft::bolt {

struct Result {
  Value fields{};           // a list of the columns' names
  std::vector<Value> rows;  // each a list
  Value summary{};          // a map, with `type` and perhaps `stats`
};

struct RoutingTable {
  int64_t ttl_seconds = 0;
  std::vector<Address> routers;
  std::vector<Address> writers;
};

class Connection {
 public:
  static constexpr std::string_view no_parameters = "\xA0";

  // `config` must outlive the connection.
  Connection(Call call, const Config& config, Address address);

  const Address& address() const { return address_; }
  Dialect dialect() const { return dialect_; }
  const std::string& server() const { return server_; }  // such as Neo4j/5.26.0

  // Whether a new transaction can start. One that was left unfinished ends with the connection.
  bool is_ready();

  // Hangs up if a transaction may be unfinished, so that the server frees its locks now.
  void abandon_unfinished();

  // These only queue. Outside `begin` and `commit`, a statement is a transaction of its own. `parameters` is a packed
  // map, and is copied. `records` is as for `classify`. Returns the statement's place in what `sync` gives.
  // `metadata` is what SHOW TRANSACTIONS tells of it.
  void begin(std::span<const Member> metadata = {});
  size_t run(std::string_view cypher, std::string_view parameters = no_parameters, size_t records = 0);
  void commit();
  void rollback();

  // Sends what is queued, so that the server can start on it.
  void send(Call call);

  // Sends, and waits for every reply. The results stay valid until the next `sync`. A refusal is thrown as a Failure:
  // the server has then ignored all that followed, a commit too, and has rolled the transaction back.
  std::span<const Result> sync(Call call);

  // One statement alone.
  const Result& query(Call call, std::string_view cypher, std::string_view parameters = no_parameters);

  // For a result of any size: runs one statement that may only read, and gives the names of its columns, which are
  // valid until the next `sync`. No other request may be made until `next_row` has given nothing.
  Value stream(Call call, std::string_view cypher, std::string_view parameters);
  std::optional<Value> next_row(Call call, Arena arena);
  size_t bytes_received() const { return bytes_received_; }

  RoutingTable route(Call call);

 private:
  struct Request {
    uint8_t tag;
    size_t statement;
    size_t records;
  };

  void agree_on_version(Call call);
  void log_on(Call call);
  std::vector<Member> routing_context();
  void write_transaction_options(bool only_reads = false, std::span<const Member> metadata = {});
  Writer& start(uint8_t tag, size_t field_count);
  void queue(Request request, std::initializer_list<std::string_view> parts);
  void queue(uint8_t tag, size_t records = 0);
  std::string_view receive_message(Call call, Arena arena);
  void pull_page(Call call, size_t rows);
  Failure refusal(uint8_t reply, const Value& body, const Request& request) const;
  std::optional<Failure> receive_reply(Call call, const Request& request);
  void recover(Call call, const Failure& failure);

  const Config& config_;
  Address address_;
  std::string first_seed_ = config_.seeds.front().name();
  net::Socket socket_;
  int version_ = 0;  // 100 * major + minor
  Dialect dialect_ = Dialect::utc;
  std::string server_;
  bool is_broken_ = false;
  bool in_transaction_ = false;
  size_t transaction_records_ = 0;

  Writer message_;
  std::string outbox_;
  std::vector<Request> requests_;
  size_t statement_count_ = 0;

  std::string chunks_;
  size_t bytes_received_ = 0;
  size_t page_start_ = 0;  // in those bytes
  size_t page_rows_ = 0;
  ArenaStorage replies_;
  std::vector<Result> results_;
  Value last_success_{};
};

}  // namespace graft::bolt
