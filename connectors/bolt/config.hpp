// Where and how to connect, and the plugin options that say so.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "connectors/net/peer.hpp"

namespace graft::bolt {

using net::Address;

using TextPairs = std::vector<std::pair<std::string, std::string>>;

// Times are in milliseconds.
struct Config {
  std::vector<Address> seeds;
  bool routes = false;
  TextPairs routing_context;
  net::Tls tls{.plain_scheme = "bolt://"};
  TextPairs authentication;             // Bolt's token: scheme, principal, credentials, realm
  std::function<TextPairs(Call)> sign;  // gives each connection a token of its own instead
  std::string database;                 // the user's home database when empty
  int64_t connect_timeout = 30'000;
  int64_t silence_timeout = 0;      // 0 leaves it to the server's hint
  int64_t transaction_timeout = 0;  // 0 leaves it to the server
  bool only_bolt_4 = false;
  bool only_bolt_4_0 = false;  // for servers other than Neo4j
};

Options connection_options();

// Complains of every option that is wrong.
Config read_config(const Settings& settings);

// `host:port`, as in a routing table.
Address parse_address(std::string_view authority);

}  // namespace graft::bolt
