// One connection to a Gremlin server, with one request at a time: a server may commit pipelined ones in any order.
#pragma once

#include "connectors/neptune/service/refusals.hpp"
#include "graph_binary.hpp"
#include "websocket.hpp"

namespace graft::gremlin {

struct Config {
  neptune::Endpoint endpoint;
  std::string traversal_source;
  std::string username;
  std::string password;
};

// One message of a reply.
struct Part {
  std::vector<Value> results;  // a traverser's bulk is ignored
  bool has_offset_dates = false;
  bool is_last = true;
  std::optional<neptune::Refusal> refusal;
};

// One that has thrown is of no more use.
class Connection {
 public:
  // `config` must outlive the connection.
  Connection(Call call, const Config& config, neptune::Signer& signer);

  bool is_ready() { return !is_awaiting_ && socket_.is_open(); }

  // `bytecode` is what `Traversal::write` gave. A timeout of 0 leaves the server's own.
  void send(Call call, std::string_view bytecode, int64_t timeout_ms = 0);
  Part receive(Call call, Arena arena);

 private:
  Encoder& start(std::string_view operation, std::string_view processor, size_t argument_count);
  void log_on(Call call);

  const Config& config_;
  WebSocket socket_;
  Encoder message_;
  uint64_t request_number_ = 0;
  bool is_awaiting_ = false;
};

}  // namespace graft::gremlin
