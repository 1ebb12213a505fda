#include "server.hpp"

#include <fmt/format.h>

#include <ctime>

#include "plugins/support/json.hpp"
#include "reads.hpp"
#include "rebuilding.hpp"

namespace graft::gremlin {
namespace {

constexpr int64_t most_lanes = 256;

// Neptune advises about 200 labels and properties a request, and fewer than 1,500 steps.
constexpr size_t weight_of_request = 400;

// The longest that Neptune allows.
constexpr int64_t stream_timeout_ms = INT32_MAX;

Config read_config(const Settings& settings) {
  Config config{neptune::read_endpoint(settings, {"ws://", "wss://"}), std::string(settings.text("traversal.source")),
                std::string(settings.text("username")), std::string(settings.text("password"))};
  if (config.endpoint.path.size() <= 1) config.endpoint.path = "/gremlin";
  if (settings.integer("connections") > most_lanes) {
    settings.complain("connections", fmt::format("must be at most {}", most_lanes));
  }
  return config;
}

}  // namespace

Options Server::options() {
  Options all{
      Option::text("endpoint", "The server, such as wss://my-cluster:8182/gremlin.").required().address(),
      Option::integer("connections", "How many requests of a task may be under way at once.")
          .fallback("8")
          .minimum("1"),
      Option::text("traversal.source", "The server's name for the graph.").fallback("g"),
      Option::text("username", "The user, for a TinkerPop server that asks for one."),
      Option::text("password", "That user's password.").secret(),
  };
  std::ranges::copy(neptune::endpoint_options(), std::back_inserter(all));
  return all;
}

Server::Server(const Settings& settings, Host host)
    : host_(host),
      config_(read_config(settings)),
      lanes_(std::clamp<int64_t>(settings.integer("connections"), 1, most_lanes)) {}

neptune::Abilities Server::abilities() const { return {lanes_.size(), weight_of_request, dialect_.rebuilding()}; }

void Server::distrust_connections() {
  for (Lane& lane : lanes_) lane.is_stale = true;
  is_introduced_ = false;
}

void Server::send(Call call, Lane& lane, std::string_view bytecode, size_t records, int64_t timeout_ms) {
  try {
    if (std::exchange(lane.is_stale, false) || !lane.connection || !lane.connection->is_ready()) {
      lane.connection.reset();
      lane.connection = std::make_unique<Connection>(call, config_, signer_);
      ++connection_count_;
    }
    lane.records = records;
    lane.connection->send(call, bytecode, timeout_ms);
  } catch (const Error&) {
    distrust_connections();
    throw;
  }
}

Part Server::receive(Call call, Lane& lane, Arena arena) {
  try {
    return lane.connection->receive(call, arena);
  } catch (const Error&) {
    distrust_connections();
    throw;
  }
}

Part Server::receive_all(Call call, Lane& lane, Arena arena) {
  Part whole = receive(call, lane, arena);
  while (!whole.is_last) {
    Part next = receive(call, lane, arena);
    whole.results.insert(whole.results.end(), next.results.begin(), next.results.end());
    whole.is_last = next.is_last;
    whole.refusal = std::move(next.refusal);
  }
  return whole;
}

void Server::throw_refusal(const Part& part, const Lane& lane) {
  if (!part.refusal) return;
  const auto [error, keeps_connections] = judge_.judge(*part.refusal, lane.records);
  if (!keeps_connections) distrust_connections();
  throw Error(error);
}

// A policy need not allow the status to be read, and a reader also gives itself away by refusing the first write.
std::string Server::check_writer(Call call) {
  const neptune::Endpoint& endpoint = config_.endpoint;
  const neptune::Headers headers = signer_.headers(call, "/status", std::time(nullptr));
  net::Socket socket(call, endpoint.address, endpoint.tls, endpoint.connect_timeout);
  const Value status =
      try_parse_json(http_get(call, socket, "/status", headers).body, call.arena()).value_or(null_value);
  const auto text_at = [&](std::string_view name) {
    return get(status, name).kind == GRAFT_STRING ? view(get(status, name)) : "";
  };
  if (text_at("role") == "reader") {
    distrust_connections();
    throw retry(fmt::format("{} is a reader: the endpoint must be the cluster's, which follows the writer",
                            endpoint.address.name()));
  }
  return text_at("dbEngineVersion").empty() ? "Neptune" : fmt::format("Neptune {}", text_at("dbEngineVersion"));
}

// Every server answers traversals, whereas a stock one may leave a request for its status unanswered.
void Server::introduce(Call call) {
  distrust_connections();
  Lane& lane = lanes_[0];
  const auto ask = [&](std::string_view step) {
    Encoder out;
    Traversal::write(out, [&](Traversal& g) { g("inject", "2000-01-01T00:00:00Z")(step); });
    send(call, lane, out.bytes, 0);
    return receive_all(call, lane, call.arena());
  };
  // The step came with TinkerPop 3.7.1, and the type of its result changed in 3.8.
  const Part date = ask("asDate");
  if (date.refusal && date.refusal->message.contains("asDate")) {
    throw fatal("the server is too old: it must be TinkerPop 3.7.1 or later, or Neptune 1.3.2.0 or later");
  }
  throw_refusal(date, lane);
  // Neptune wraps every failure in JSON of its own.
  const Part failure = ask("fail");
  dialect_ = {failure.refusal && failure.refusal->is_neptunes, date.has_offset_dates};
  const std::string product = dialect_.is_neptune ? check_writer(call) : "Gremlin Server";
  is_introduced_ = true;
  host_.log(GRAFT_LOG_INFO, fmt::format("connected to {} (TinkerPop {}) at {}", product,
                                        dialect_.has_offset_dates ? "3.8" : "3.7", config_.endpoint.address.name()));
}

std::vector<neptune::Element> Server::read(Call call, const neptune::Lookups& lookups, Arena arena) {
  if (!is_introduced_) introduce(call);
  const std::vector<std::string> traversals = lookup_traversals(lookups, dialect_.is_neptune);
  std::vector<neptune::Element> elements;
  for (size_t sent = 0, received = 0; received < traversals.size(); ++received) {
    for (; sent < std::min(traversals.size(), received + lanes_.size()); ++sent) {
      send(call, lanes_[sent % lanes_.size()], traversals[sent], 0);
    }
    Lane& lane = lanes_[received % lanes_.size()];
    const Part reply = receive_all(call, lane, arena);
    throw_refusal(reply, lane);
    for (const Value& result : reply.results) {
      std::string_view& id = elements.emplace_back(read_element(result, arena)).id;
      if (id.starts_with(parking_prefix)) id.remove_prefix(parking_prefix.size());
    }
  }
  return elements;
}

void Server::start(Call call, size_t lane, const neptune::Request& request) {
  const std::string traversal = write_traversal(request, dialect_);
  if (const std::string parking = parking_traversal(request, dialect_); !parking.empty()) {
    send(call, lanes_[lane], parking, request.record_count);
    await_commit(call, lanes_[lane]);
  }
  send(call, lanes_[lane], traversal, request.record_count);
}

void Server::await_commit(Call call, Lane& lane) {
  const Part reply = receive_all(call, lane, call.arena());
  throw_refusal(reply, lane);
  if (reply.results.empty()) throw neptune::guard_failed();
}

void Server::finish(Call call, size_t lane) {
  await_commit(call, lanes_[lane]);
  judge_.note_write();
}

std::string Server::explain(Call call, const neptune::Request& request) {
  const std::string bytecode = write_traversal(request, dialect_);
  return fmt::format("g.{}\n", view(Decoder(bytecode, call.arena()).value()));
}

void Server::open_scan(Call call, uint8_t entity, int64_t skipped) {
  send(call, lanes_[0], scan_traversal(entity, skipped), 0, stream_timeout_ms);
}

bool Server::scan_on(Call call, std::vector<neptune::Element>& elements) {
  const Part part = receive(call, lanes_[0], call.arena());
  throw_refusal(part, lanes_[0]);
  for (const Value& result : part.results) elements.push_back(read_element(result, call.arena()));
  return !part.is_last;
}

}  // namespace graft::gremlin
