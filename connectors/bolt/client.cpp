#include "client.hpp"

#include <algorithm>
#include <chrono>

namespace graft::bolt {
namespace {

int64_t steady_seconds() { return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::seconds(1); }

}  // namespace

void Client::refresh_table(Call call) {
  table_ = connection_->route(call);
  table_expiry_ = steady_seconds() + table_.ttl_seconds;
  if (table_.writers.empty()) throw retry(connection_->address().name() + " knows of no server that takes writes");
}

void Client::connect_to_any(Call call, const std::vector<Address>& addresses, bool asks_the_way) {
  std::string causes;
  for (const Address& address : addresses) {
    try {
      connection_ = std::make_unique<Connection>(call, config_, address);
      if (asks_the_way) refresh_table(call);
      return;
    } catch (const Error& error) {
      connection_.reset();
      if (error.status() != GRAFT_RETRY) throw;
      causes += (causes.empty() ? "" : "; ") + std::string(error.what());
    }
  }
  throw retry(causes);
}

Connection& Client::connection(Call call) {
  if (connection_ && !connection_->is_ready()) connection_.reset();
  if (connection_ && config_.routes && steady_seconds() >= table_expiry_) {
    try {
      refresh_table(call);
    } catch (const Error& error) {
      connection_.reset();
      if (error.status() != GRAFT_RETRY) throw;
    }
  }
  if (!connection_) {
    std::vector<Address> candidates = config_.seeds;
    for (const Address& router : table_.routers) {
      if (!std::ranges::contains(candidates, router)) candidates.push_back(router);
    }
    connect_to_any(call, candidates, config_.routes);
  }
  if (config_.routes && !std::ranges::contains(table_.writers, connection_->address())) {
    connect_to_any(call, table_.writers, false);
  }
  return *connection_;
}

}  // namespace graft::bolt
