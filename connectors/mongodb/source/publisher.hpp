// Change events as records.
#pragma once

#include "extended_writer.hpp"
#include "graft/outputs.hpp"
#include "selection.hpp"

namespace graft::mongodb {

class Publisher {
 public:
  Publisher(const Settings& settings, Selection::Test is_selected, Host host);

  // Adds a record for each event of a cursor's reply.
  void publish(const bson_t& reply, Arena arena, ArenaVector<Record>& records);

 private:
  struct Form {
    Dialect dialect;
    bool is_text;
    bool is_document_only;
    bool has_tombstones;
  };

  Value event_of(const bson_iter_t& element, ExtendedWriter& writer, Arena arena) const;
  std::string topic_of(std::string_view database, std::string_view collection) const;
  Value as_text(const Value& value, Arena arena);

  Host host_;
  Selection::Test is_selected_;
  bool ignores_drops_;
  FieldFilter filter_;
  Form form_;
  std::string_view prefix_;
  std::string_view separator_;
  std::string_view suffix_;
  ArenaStorage storage_;
  Value topic_map_{};
  std::string json_;  // kept for its memory
};

}  // namespace graft::mongodb
