// A Gremlin server as a store, with a connection for each lane.
#pragma once

#include "connection.hpp"
#include "writes.hpp"

namespace graft::gremlin {

class Server final : public neptune::Store {
 public:
  static Options options();

  // Does no I/O.
  Server(const Settings& settings, Host host);

  // Connects anew, and finds out which dialect the server speaks.
  void introduce(Call call);

  neptune::Abilities abilities() const override;
  std::vector<neptune::Element> read(Call call, const neptune::Lookups& lookups, Arena arena) override;
  void start(Call call, size_t lane, const neptune::Request& request) override;
  void finish(Call call, size_t lane) override;
  std::string explain(Call call, const neptune::Request& request) override;
  size_t connection_count() const override { return connection_count_; }
  void open_scan(Call call, uint8_t entity, int64_t skipped) override;
  bool scan_on(Call call, std::vector<neptune::Element>& elements) override;

 private:
  struct Lane {
    std::unique_ptr<Connection> connection;
    bool is_stale = false;  // it may lead to an instance that is no longer the writer
    size_t records = 0;
  };

  void send(Call call, Lane& lane, std::string_view bytecode, size_t records, int64_t timeout_ms = 0);
  Part receive(Call call, Lane& lane, Arena arena);
  Part receive_all(Call call, Lane& lane, Arena arena);
  void throw_refusal(const Part& part, const Lane& lane);
  void await_commit(Call call, Lane& lane);
  void distrust_connections();
  std::string check_writer(Call call);

  Host host_;
  Config config_;
  neptune::Signer signer_{config_.endpoint};
  neptune::Judge judge_{signer_};
  std::vector<Lane> lanes_;
  size_t connection_count_ = 0;
  Dialect dialect_;
  bool is_introduced_ = false;  // an upgrade ends all connections, and may change the dialect
};

}  // namespace graft::gremlin
