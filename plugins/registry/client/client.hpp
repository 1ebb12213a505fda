// The Schema Registry's REST API.
//
// A registry that is down throws retry, and one that refuses us throws fatal. A schema that it lacks is flaky, since a
// replica may be behind, and one that it will not take is a bad record.
#pragma once

#include <optional>

#include "framing.hpp"
#include "login.hpp"
#include "plugins/registry/mapping/codec.hpp"

namespace graft::registry {

struct Registered {
  SchemaId id;
  SchemaId guid;  // not valid if the registry is too old to have them
  SchemaSource source;
};

class Client {
 public:
  static Options options();

  explicit Client(const Settings& settings);

  // Throws unless a registry answers, and takes the login.
  void probe(Call call);

  Registered by_id(const SchemaId& id, Call call);
  Registered latest(std::string_view subject, Call call);

  // Registers the schema, or only looks it up.
  Registered identify(std::string_view subject, SchemaSource source, bool may_register, Call call);

  // `role` is "key" or "value".
  std::optional<std::string> associated_subject(std::string_view topic, std::string_view role, Call call);

 private:
  struct Answer;
  struct Gathering;

  Answer ask(const std::string& path, const std::string& body, Call call);
  Answer ask_at(const Address& address, const std::string& path, const std::string& body, Call call);
  Registered with_references(const Value& json, Call call);
  void gather(const Value& json, Gathering& gathering, int depth, Call call);

  std::vector<Address> addresses_;  // the one that answered last is first
  Http http_;
  Login login_;
  bool normalizes_;
};

}  // namespace graft::registry
