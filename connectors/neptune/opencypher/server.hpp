// Neptune's openCypher as a store. It is spoken over Bolt, since only there can statements share a transaction.
#pragma once

#include "connectors/neptune/service/refusals.hpp"
#include "connectors/templates/template_set.hpp"
#include "statements.hpp"

namespace graft::opencypher {

class Server final : public neptune::Store {
 public:
  static Options options();

  // Does no I/O.
  Server(const Settings& settings, Host host);

  // Connects, and has the server compile the templates.
  void probe(Call call);

  // Rejects each record that cannot be a template's parameter. False if there was one.
  bool check_records(Call call, const Batch& batch);

  neptune::Abilities abilities() const override;
  std::vector<neptune::Element> read(Call call, const neptune::Lookups& lookups, Arena arena) override;
  void start(Call call, size_t lane, const neptune::Request& request) override;
  void finish(Call call, size_t lane) override;
  std::string explain(Call call, const neptune::Request& request) override;
  size_t connection_count() const override { return connection_count_; }
  void open_scan(Call call, uint8_t entity, int64_t skipped) override;
  bool scan_on(Call call, std::vector<neptune::Element>& elements) override;

 private:
  bolt::TextPairs token(Call call);
  void judged(size_t records, const std::function<void()>& work);
  neo4j::RowCounts send_request(Call call, const neptune::Request& request, const Send& send);

  Host host_;
  neptune::Endpoint endpoint_;
  neptune::Signer signer_{endpoint_};
  neptune::Judge judge_{signer_};
  bolt::Config config_;
  std::optional<bolt::Client> client_{config_};
  neo4j::TemplateSet templates_;
  size_t connection_count_ = 0;

  // Of the request or scan that has been started.
  bolt::Connection* connection_ = nullptr;
  size_t records_ = 0;
  neo4j::RowCounts counts_;
};

}  // namespace graft::opencypher
