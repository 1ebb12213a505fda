// Where and how to connect, and the plugin options that say so.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "graft/options.hpp"

namespace graft::bolt {

struct Address {
  std::string host;
  uint16_t port = 0;

  std::string name() const;
  bool operator==(const Address&) const = default;
};

struct Tls {
  bool enabled = false;
  bool verifies_authority = true;
  bool verifies_host_name = true;
  std::vector<std::string> authority_files;    // the system's authorities when empty
  std::string authority_key = "tls.ca.files";  // as the user would type it
};

using TextPairs = std::vector<std::pair<std::string, std::string>>;

// Times are in milliseconds.
struct Config {
  std::vector<Address> seeds;
  bool routes = false;
  TextPairs routing_context;
  Tls tls;
  TextPairs authentication;  // Bolt's token: scheme, principal, credentials, realm
  std::string database;      // the user's home database when empty
  int64_t connect_timeout = 30'000;
  int64_t silence_timeout = 0;      // 0 leaves it to the server's hint
  int64_t transaction_timeout = 0;  // 0 leaves it to the server
  bool only_bolt_4 = false;
};

Options connection_options();

// Complains of every option that is wrong.
Config read_config(const Settings& settings);

// `host:port`, as in a routing table.
Address parse_address(std::string_view authority);

}  // namespace graft::bolt
