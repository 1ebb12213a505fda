// Reads the collections as they are, and then every change since just before that.
#pragma once

#include <set>

#include "connection.hpp"
#include "selection.hpp"

namespace graft::mongodb {

struct Progress {
  // Where the stream goes on: after the token, or without one at the time. Neither at the very start.
  std::string token;
  int64_t time = 0;  // seconds << 32, plus the increment
  bool is_copying = false;
  // The snapshot goes by database.collection and then by _id, and has passed these.
  std::string collection;
  std::string id;  // Extended JSON; empty before the first document

  bool operator==(const Progress&) const = default;
};

struct Page {
  Bson reply;  // of a cursor over change events; null if there is only a position
  Progress reached;
};

class Reader {
 public:
  Reader(Uri uri, Selection selection, Progress start)
      : uri_(std::move(uri)), selection_(std::move(selection)), position_(std::move(start)) {}

  // Blocks. After a failure the next call goes on from the last page.
  Page next();

 private:
  Bson read(Connection& connection);
  void note_start(Connection& connection);
  std::set<std::string> collections_to_copy(Connection& connection) const;
  Bson copy(Connection& connection);
  std::string copy_command() const;
  Bson stream(Connection& connection);
  std::string stream_command() const;

  Uri uri_;
  Selection selection_;
  Progress position_;
  std::optional<Connection> connection_;
  std::optional<std::set<std::string>> uncopied_;
};

}  // namespace graft::mongodb
