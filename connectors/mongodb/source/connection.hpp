// Commands and cursors on the primary. Calls block, and throw `retry` for an outage and `fatal` for the rest.
#pragma once

#include <mongoc/mongoc.h>

#include "bson.hpp"
#include "graft/options.hpp"

namespace graft::mongodb {

using Uri = Owned<mongoc_uri_t, mongoc_uri_destroy>;

// From the options uri, username and password. Null after a complaint.
Uri read_uri(const Settings& settings);

// Of no use after a failure. The driver's own cursors are not used, since they hide where a batch ends.
class Connection {
 public:
  explicit Connection(const mongoc_uri_t& uri);

  // The command is Extended JSON.
  Bson run(const std::string& database, const std::string& command);

  // Runs a command that opens a cursor, and gives its first batch. There is one cursor at a time.
  Bson open(const std::string& database, const std::string& command);
  bool has_more() const { return cursor_ != 0; }
  // `options` are further members of getMore, each after a comma.
  Bson more(std::string_view options = "");

 private:
  Bson follow(Bson reply);

  Owned<mongoc_client_t, mongoc_client_destroy> client_;
  Owned<mongoc_client_session_t, mongoc_client_session_destroy> session_;
  Bson routing_{bson_new()};
  int64_t cursor_ = 0;
  std::string cursor_namespace_;
};

// The array of documents in a cursor's reply.
std::optional<bson_iter_t> batch_in(const bson_t& reply);

// As a JSON string.
std::string json_string(std::string_view text);

}  // namespace graft::mongodb
