// What a record says about a document, in whichever producer's shape it comes.
#pragma once

#include "graft/arena.hpp"

namespace graft::mongodb {

enum class Format : uint8_t { detect, document, change_stream, debezium };

struct Namespace {
  std::string_view database;  // may be empty
  std::string_view collection;
};

struct Event {
  enum Kind : uint8_t {
    put,               // the document is now this
    removal,           // it is gone
    tombstone,         // it is gone, and a delete may have said so already
    without_document,  // it was updated, and the producer found nothing when it looked it up
    of_collection,     // a drop or a rename
    other
  };

  Kind kind = other;
  Namespace place;
  Value id{};
  Value document{};
  Value other_id{};     // of a tombstone whose key is bare text, such as 5, which may as well be JSON
  int64_t seconds = 0;  // when the database made the change, if the event says
};

// Throws bad_record.
Event read_event(Format format, std::string_view topic, const Value& key, const Value& value, Arena arena);

}  // namespace graft::mongodb
