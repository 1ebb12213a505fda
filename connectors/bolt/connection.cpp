#include "connection.hpp"

#include <fmt/format.h>

#include "reader.hpp"
#include "structures.hpp"
#include "tags.hpp"

namespace graft::bolt {
namespace {

using namespace std::string_view_literals;

constexpr size_t largest_chunk = UINT16_MAX;
constexpr int64_t default_silence_ms = 300'000;
constexpr std::string_view agent = "Graft/" GRAFT_BOLT_AGENT_VERSION;

// The magic number, then four offers: 5.8 down to 5.0, and 4.4.
constexpr auto offer_all = "\x60\x60\xB0\x17\0\x08\x08\x05\0\0\x04\x04\0\0\0\0\0\0\0\0"sv;
constexpr auto offer_4_4 = "\x60\x60\xB0\x17\0\0\x04\x04\0\0\0\0\0\0\0\0\0\0\0\0"sv;
constexpr auto offer_4_0 = "\x60\x60\xB0\x17\0\0\0\x04\0\0\0\0\0\0\0\0\0\0\0\0"sv;

constexpr auto pull_all = "\xB1\x3F\xA1\x81n\xFF"sv;
// The server rests between pages, and may hold a whole one in memory, where a row takes more than its bytes.
constexpr size_t rows_of_first_page = 2000;
constexpr size_t bytes_of_a_page = size_t{32} << 20U;
constexpr size_t overhead_of_a_row = 200;

std::string_view text_of(const Value& map, std::string_view name) {
  const Value& value = get(map, name);
  return value.kind == GRAFT_STRING ? view(value) : "";
}

int64_t integer_of(const Value& map, std::string_view name) {
  const Value& value = get(map, name);
  return value.kind == GRAFT_INT ? value.as.integer : 0;
}

std::vector<Member> as_members(const TextPairs& pairs) {
  std::vector<Member> members;
  for (const auto& [name, content] : pairs) members.push_back(member(name, make_string(content)));
  return members;
}

}  // namespace

Connection::Connection(Call call, const Config& config, Address address)
    : config_(config), address_(std::move(address)), socket_(call, address_, config.tls, config.connect_timeout) {
  agree_on_version(call);
  log_on(call);
}

void Connection::agree_on_version(Call call) {
  std::string_view answer;
  try {
    socket_.send(call, config_.only_bolt_4_0 ? offer_4_0 : config_.only_bolt_4 ? offer_4_4 : offer_all);
    answer = socket_.receive(call, 4);
  } catch (const Error& error) {
    if (error.status() != GRAFT_RETRY || config_.tls.enabled) throw;
    throw retry(fmt::format("{}. If the server requires TLS, use bolt+s:// or neo4j+s://", error.what()));
  }
  version_ = 100 * answer[3] + answer[2];
  const bool is_offered =
      config_.only_bolt_4_0 ? version_ == 400 : version_ == 404 || (version_ >= 500 && version_ <= 508);
  if (answer.starts_with("\0\0"sv) && is_offered) return;
  std::string_view cause = "does not speak Bolt 4.4 or 5: it must be the Bolt port of Neo4j 4.4 or later";
  if (config_.only_bolt_4_0) cause = "does not speak Bolt 4.0";
  if (answer == "HTTP") cause = "speaks HTTP: use the Bolt port, which is usually 7687";
  if (answer.starts_with("\x15\x03")) cause = "requires TLS: use bolt+s:// or neo4j+s://";
  throw fatal(fmt::format("{} {}", address_.name(), cause));
}

void Connection::log_on(Call call) {
  const TextPairs authentication = config_.sign ? config_.sign(call) : config_.authentication;
  const std::vector<Member> token = as_members(authentication);
  const std::array product{member("product", make_string(agent))};
  const std::array patches{make_string("utc")};
  const std::vector<Member> context = routing_context();
  std::vector<Member> hello = version_ < 501 ? token : std::vector<Member>();
  hello.push_back(member("user_agent", make_string(agent)));
  if (config_.routes) hello.push_back(member("routing", make_map(context)));
  if (version_ == 404) hello.push_back(member("patch_bolt", make_list(patches)));
  if (version_ >= 502) hello.push_back(member("notifications_minimum_severity", make_string("OFF")));
  if (version_ >= 503) hello.push_back(member("bolt_agent", make_map(product)));
  start(tag::hello, 1).members(hello);
  queue(tag::hello);
  sync(call);

  server_ = text_of(last_success_, "server");
  if (version_ < 500 && items(get(last_success_, "patch_bolt")).empty()) dialect_ = Dialect::local_seconds;
  const int64_t hint = integer_of(get(last_success_, "hints"), "connection.recv_timeout_seconds");
  if (version_ >= 501) {
    start(tag::logon, 1).members(token);
    queue(tag::logon);
    sync(call);
  }
  const int64_t suggested = hint > 0 && hint < INT32_MAX ? hint * 1000 : default_silence_ms;
  socket_.set_timeout(config_.silence_timeout > 0 ? config_.silence_timeout : suggested);
}

std::vector<Member> Connection::routing_context() {
  std::vector<Member> context = as_members(config_.routing_context);
  context.push_back(member("address", make_string(first_seed_)));
  return context;
}

bool Connection::is_ready() { return !is_broken_ && !in_transaction_ && requests_.empty() && socket_.is_open(); }

void Connection::abandon_unfinished() {
  if (!is_broken_ && !in_transaction_ && requests_.empty()) return;
  is_broken_ = true;
  socket_.close();
}

Writer& Connection::start(uint8_t tag, size_t field_count) {
  message_.clear();
  message_.structure(tag, field_count);
  return message_;
}

void Connection::queue(uint8_t tag, size_t records) {
  queue({tag, Failure::no_statement, records}, {message_.bytes()});
}

void Connection::queue(Request request, std::initializer_list<std::string_view> parts) {
  size_t left = 0;
  for (const std::string_view part : parts) left += part.size();
  size_t room = 0;
  for (std::string_view part : parts) {
    while (!part.empty()) {
      if (room == 0) {
        room = std::min(left, largest_chunk);
        left -= room;
        outbox_ += {static_cast<char>(room >> 8), static_cast<char>(room)};
      }
      const size_t count = std::min(room, part.size());
      outbox_ += part.substr(0, count);
      part.remove_prefix(count);
      room -= count;
    }
  }
  outbox_ += "\0\0"sv;
  requests_.push_back(request);
}

void Connection::write_transaction_options(bool only_reads, std::span<const Member> metadata) {
  std::array<Member, 4> options{};
  size_t count = 0;
  if (only_reads) options[count++] = member("mode", make_string("r"));
  if (!config_.database.empty()) options[count++] = member("db", make_string(config_.database));
  if (config_.transaction_timeout > 0) options[count++] = member("tx_timeout", make_int(config_.transaction_timeout));
  if (!metadata.empty()) options[count++] = member("tx_metadata", make_map(metadata));
  message_.members(std::span(options).first(count));
}

void Connection::begin(std::span<const Member> metadata) {
  start(tag::begin, 1);
  write_transaction_options(false, metadata);
  queue(tag::begin);
  in_transaction_ = true;
  transaction_records_ = 0;
}

size_t Connection::run(std::string_view cypher, std::string_view parameters, size_t records) {
  start(tag::run, 3).string(cypher);
  const size_t split = message_.size();
  in_transaction_ ? message_.map(0) : write_transaction_options();
  const std::string_view bytes = message_.bytes();
  queue({tag::run, statement_count_, records}, {bytes.substr(0, split), parameters, bytes.substr(split)});
  queue({tag::pull, statement_count_, records}, {pull_all});
  transaction_records_ = std::max(transaction_records_, records);
  return statement_count_++;
}

void Connection::commit() {
  start(tag::commit, 0);
  queue(tag::commit, transaction_records_);
  in_transaction_ = false;
}

void Connection::rollback() {
  start(tag::rollback, 0);
  queue(tag::rollback);
  in_transaction_ = false;
}

void Connection::send(Call call) {
  if (is_broken_) throw retry(fmt::format("lost the connection to {}", address_.name()));
  is_broken_ = true;  // stays so if this throws
  socket_.send(call, outbox_);
  outbox_.clear();
  is_broken_ = false;
}

std::string_view Connection::receive_message(Call call, Arena arena) {
  chunks_.clear();
  for (;;) {
    const std::string_view header = socket_.receive(call, 2);
    const size_t size = static_cast<uint8_t>(header[0]) * 256U + static_cast<uint8_t>(header[1]);
    // An end with nothing before it is the server's sign of life.
    if (size == 0 && !chunks_.empty()) return arena.copy(std::string_view(chunks_));
    chunks_ += socket_.receive(call, size);
    bytes_received_ += size;
  }
}

std::optional<Failure> Connection::receive_reply(Call call, const Request& request) {
  for (;;) {
    Reader reader(receive_message(call, replies_.arena()), replies_.arena());
    const uint8_t reply = reader.message_tag();
    const Value body = reader.is_at_end() ? null_value : reader.value();
    if (reply == tag::record && request.tag == tag::pull) {
      results_[request.statement].rows.push_back(body);
    } else if (reply == tag::success) {
      if (request.tag == tag::run) results_[request.statement].fields = get(body, "fields");
      if (request.tag == tag::pull) results_[request.statement].summary = body;
      last_success_ = body;
      return std::nullopt;
    } else {
      return refusal(reply, body, request);
    }
  }
}

// Throws for a reply that is not even a refusal.
Failure Connection::refusal(uint8_t reply, const Value& body, const Request& request) const {
  if (reply == tag::ignored) throw retry(fmt::format("{} has interrupted the connection's work", address_.name()));
  if (reply != tag::failure) throw malformed("a message is out of place");
  return {std::string(text_of(body, version_ >= 507 ? "neo4j_code" : "code")), text_of(body, "message"),
          request.records, request.statement};
}

// Finding a bad record takes many refusals, so the connection is kept for them. After any other it is given up, and
// the next one looks for the leader anew.
void Connection::recover(Call call, const Failure& failure) {
  requests_.clear();
  in_transaction_ = false;
  const bool is_about_work = failure.code().contains(".Statement.") || failure.code().contains(".Schema.") ||
                             failure.code().contains(".Procedure.") || failure.code().ends_with(".DeadlockDetected");
  if (!is_about_work) return;
  try {
    start(tag::reset, 0);
    queue(tag::reset);
    socket_.send(call, outbox_);
    uint8_t reply = tag::ignored;
    while (reply == tag::ignored)
      reply = Reader(receive_message(call, replies_.arena()), replies_.arena()).message_tag();
    is_broken_ = reply != tag::success;
  } catch (const Error&) {
    is_broken_ = true;  // the refusal is what the caller needs to hear of
  }
  outbox_.clear();
  requests_.clear();
}

std::span<const Result> Connection::sync(Call call) {
  send(call);
  is_broken_ = true;  // stays so if this throws
  replies_.reset();
  results_.assign(std::exchange(statement_count_, 0), {});
  for (const Request& request : requests_) {
    if (const std::optional<Failure> failure = receive_reply(call, request)) {
      recover(call, *failure);
      throw *failure;
    }
  }
  requests_.clear();
  is_broken_ = false;
  return results_;
}

const Result& Connection::query(Call call, std::string_view cypher, std::string_view parameters) {
  const size_t place = run(cypher, parameters);
  return sync(call)[place];
}

Value Connection::stream(Call call, std::string_view cypher, std::string_view parameters) {
  start(tag::run, 3).string(cypher);
  message_.raw(parameters);
  write_transaction_options(true);
  queue({tag::run, statement_count_++, 0}, {message_.bytes()});
  const Value columns = sync(call).back().fields;
  in_transaction_ = true;  // stays so unless the last row is read
  pull_page(call, rows_of_first_page);
  return columns;
}

void Connection::pull_page(Call call, size_t rows) {
  page_rows_ = rows;
  page_start_ = bytes_received_;
  start(tag::pull, 1).members(std::array{member("n", make_int(static_cast<int64_t>(rows)))});
  queue(tag::pull);
  send(call);
}

std::optional<Value> Connection::next_row(Call call, Arena arena) {
  for (;;) {
    Reader reader(receive_message(call, arena), arena);
    const uint8_t reply = reader.message_tag();
    const Value body = reader.is_at_end() ? null_value : reader.value();
    if (reply == tag::record) return body;
    if (reply != tag::success) throw refusal(reply, body, requests_.front());
    requests_.clear();
    if (get(body, "has_more").as.integer == 0) break;
    const size_t bytes_of_a_row = (bytes_received_ - page_start_) / page_rows_ + overhead_of_a_row;
    pull_page(call, std::min(8 * page_rows_, 1 + bytes_of_a_page / bytes_of_a_row));
  }
  in_transaction_ = false;
  return std::nullopt;
}

RoutingTable Connection::route(Call call) {
  const std::array database{member("db", make_string(config_.database))};
  start(tag::route, 3).members(routing_context());
  message_.list(0);
  message_.members(std::span(database).first(config_.database.empty() ? 0 : 1));
  queue(tag::route);
  sync(call);

  const Value& answer = get(last_success_, "rt");
  RoutingTable table{std::clamp<int64_t>(integer_of(answer, "ttl"), 0, INT32_MAX)};
  for (const Value& group : items(get(answer, "servers"))) {
    const std::string_view role = text_of(group, "role");
    for (const Value& address : items(get(group, "addresses"))) {
      if (address.kind != GRAFT_STRING) throw malformed("an address is not a string");
      if (role == "ROUTE") table.routers.push_back(parse_address(view(address)));
      if (role == "WRITE") table.writers.push_back(parse_address(view(address)));
    }
  }
  return table;
}

}  // namespace graft::bolt
