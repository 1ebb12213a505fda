// A connector's templates: which topic has which, their check by the server, and what their failures mean.
#pragma once

#include <map>

#include "connectors/bolt/client.hpp"
#include "rows.hpp"

namespace graft::neo4j {

struct NamedTemplate {
  std::string key;  // as the user typed it
  Template cypher;
};

class TemplateSet {
 public:
  static Options options();

  TemplateSet(const Settings& settings, Host host, Wrapping wrapping = Wrapping::subquery);

  std::vector<const NamedTemplate*> all() const;

  // Throws a fatal error that names the key to set.
  const NamedTemplate& for_topic(std::string_view topic) const;

  RowWriter& rows() { return rows_; }
  void count(const RowCounts& counts) const;

  // Throws a fatal error for a template that no record can make right. The first needs no server.
  void check_text() const;
  void check(Call call, bolt::Client& client);

  // Withdraws advice that has been taken. Asks the server now and then, and only while there is advice.
  void review(Call call, bolt::Client& client);

  // Throws what the failure of this template's statement means.
  [[noreturn]] void blame(Call call, bolt::Client& client, const NamedTemplate& failed, const bolt::Failure& failure);

 private:
  bool check_one(Call call, bolt::Client& client, const NamedTemplate& each) const;

  Host host_;
  RowWriter rows_;
  std::string missing_key_;
  std::map<std::string, std::optional<NamedTemplate>, std::less<>> by_topic_;  // the default has an empty name
  std::string faults_;
  std::optional<int64_t> next_review_;
};

}  // namespace graft::neo4j
