// Keeps one connection to the server that takes writes. For a second connection, make a second client.
#pragma once

#include <memory>

#include "connection.hpp"

namespace graft::bolt {

class Client {
 public:
  // Does no I/O. `config` must outlive the client.
  explicit Client(const Config& config) : config_(config) {}

  // Ready for a new transaction. Connects anew after an outage or a change of leader, which ends the life of the
  // connection given before, and of its results.
  Connection& connection(Call call);

 private:
  void connect_to_any(Call call, const std::vector<Address>& addresses, bool asks_the_way);
  void refresh_table(Call call);

  const Config& config_;
  std::unique_ptr<Connection> connection_;
  RoutingTable table_;
  int64_t table_expiry_ = 0;  // seconds of the steady clock
};

}  // namespace graft::bolt
