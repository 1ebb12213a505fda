#include "server.hpp"

#include <fmt/format.h>

#include <ctime>

#include "connectors/bolt/reader.hpp"
#include "plugins/support/json.hpp"

namespace graft::opencypher {
namespace {

// A statement is compiled once for all its rows, so a request can hold far more than one in Gremlin.
constexpr size_t weight_of_request = 5000;

constexpr size_t elements_per_page = 256;

constexpr std::string_view no_rows = "\xA1\x84rows\x90";

}  // namespace

Options Server::options() {
  Options all{Option::text("endpoint", "The cluster, such as bolt+s://my-cluster:8182.").required().address()};
  std::ranges::copy(neptune::endpoint_options(), std::back_inserter(all));
  std::ranges::copy(neo4j::TemplateSet::options(), std::back_inserter(all));
  return all;
}

Server::Server(const Settings& settings, Host host)
    : host_(host),
      endpoint_(neptune::read_endpoint(settings, {"bolt://", "bolt+s://"})),
      config_{.seeds = {endpoint_.address},
              .tls = endpoint_.tls,
              .sign = [this](Call call) { return token(call); },
              .connect_timeout = endpoint_.connect_timeout,
              .silence_timeout = endpoint_.silence_timeout,
              .only_bolt_4_0 = true},
      templates_(settings, host, neo4j::Wrapping::none) {}

neptune::Abilities Server::abilities() const { return {.request_weight = weight_of_request}; }

// The signed headers are the password, as JSON. Each connection asks once.
bolt::TextPairs Server::token(Call call) {
  ++connection_count_;
  const neptune::Headers headers = signer_.headers(call, "/opencypher", std::time(nullptr));
  if (headers.size() == 1) return {{"scheme", "none"}};
  std::vector<Member> credentials{member("HttpMethod", make_string("GET"))};
  for (const auto& [name, value] : headers) credentials.push_back(member(name, make_string(value)));
  return {{"scheme", "basic"}, {"principal", "graft"}, {"credentials", to_json(make_map(credentials))}};
}

// Whatever goes wrong ends the connection, as Neptune does, and with it the transaction.
void Server::judged(size_t records, const std::function<void()>& work) {
  try {
    work();
  } catch (const bolt::Failure& failure) {
    client_.emplace(config_);
    throw Error(judge_.judge(neptune::read_refusal(failure.code(), failure.message()), records).error);
  } catch (const Error&) {
    client_.emplace(config_);
    throw;
  }
}

void Server::probe(Call call) {
  templates_.check_text();
  judged(0, [&] { client_->connection(call).query(call, "RETURN 1"); });
  host_.log(GRAFT_LOG_INFO, fmt::format("connected to {}", endpoint_.address.name()));
  for (const neo4j::NamedTemplate* each : templates_.all()) {
    try {
      judged(0, [&] {
        bolt::Connection& connection = client_->connection(call);
        connection.begin();
        connection.run(each->cypher.statement(), no_rows);
        connection.rollback();
        connection.sync(call);
      });
    } catch (const Error& error) {
      throw Error(error.status(),
                  fmt::format("the template in {} was refused: {}", each->key, each->cypher.locate(error.what())));
    }
  }
}

bool Server::check_records(Call call, const Batch& batch) {
  size_t rejected = 0;
  bolt::Writer discarded;
  for (size_t index = 0; index < batch.item_count; ++index) {
    const Record* record = batch.items[index].record;
    if (record == nullptr) continue;
    discarded.clear();
    const neo4j::Template& cypher = templates_.for_topic(view(record->topic)).cypher;
    rejected += templates_.rows().write(call, cypher, batch, index, 1, discarded).rejected;
  }
  return rejected == 0;
}

std::vector<neptune::Element> Server::read(Call call, const neptune::Lookups& lookups, Arena arena) {
  std::vector<neptune::Element> elements;
  judged(0, [&] {
    bolt::Connection& connection = client_->connection(call);
    send_lookups(lookups, [&](std::string_view cypher, std::string_view rows) { connection.run(cypher, rows); });
    for (const bolt::Result& result : connection.sync(call)) {
      for (const Value& row : result.rows) elements.push_back(read_element(arena.clone(row), arena));
    }
  });
  return elements;
}

void Server::open_scan(Call call, uint8_t entity, int64_t skipped) {
  judged(0, [&] {
    connection_ = &client_->connection(call);
    connection_->stream(call, scan_statement(entity, skipped), bolt::Connection::no_parameters);
  });
}

bool Server::scan_on(Call call, std::vector<neptune::Element>& elements) {
  std::optional<Value> row;
  judged(0, [&] {
    while (elements.size() < elements_per_page && (row = connection_->next_row(call, call.arena()))) {
      elements.push_back(read_element(*row, call.arena()));
    }
  });
  return row.has_value();
}

// A template has a statement for each record, so that it sees what it wrote for the ones before.
neo4j::RowCounts Server::send_request(Call call, const neptune::Request& request, const Send& send) {
  send_plan(request.plan, send);
  neo4j::RowCounts total;
  bolt::Writer parameters(bolt::Dialect::local_seconds);
  const Batch batch{sizeof(Batch), 0, request.undecoded.data(), request.undecoded.size()};
  for (size_t index = 0; index < batch.item_count; ++index) {
    const neo4j::Template& cypher = templates_.for_topic(view(batch.items[index].record->topic)).cypher;
    parameters.clear();
    const neo4j::RowCounts counts = templates_.rows().write(call, cypher, batch, index, 1, parameters);
    total.tombstones += counts.tombstones;
    if (counts.sent != 0) send(cypher.statement(), parameters.bytes());
  }
  return total;
}

void Server::start(Call call, size_t /*lane*/, const neptune::Request& request) {
  records_ = request.record_count;
  judged(records_, [&] {
    connection_ = &client_->connection(call);
    connection_->begin();
    send_guards(request.guards, [&](std::string_view cypher, std::string_view rows) {
      if (connection_->query(call, cypher, rows).rows.size() != request.guards.size()) throw neptune::guard_failed();
    });
    counts_ = send_request(call, request,
                           [&](std::string_view cypher, std::string_view rows) { connection_->run(cypher, rows); });
    connection_->commit();
  });
}

void Server::finish(Call call, size_t /*lane*/) {
  judged(records_, [&] { connection_->sync(call); });
  judge_.note_write();
  templates_.count(counts_);
}

std::string Server::explain(Call call, const neptune::Request& request) {
  std::string explanation;
  send_request(call, request, [&](std::string_view cypher, std::string_view parameters) {
    explanation += fmt::format("{}\n{}\n", cypher, to_json(bolt::Reader(parameters, call.arena()).value()));
  });
  return explanation;
}

}  // namespace graft::opencypher
