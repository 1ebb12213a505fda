// The options of Neo4j's sources, which the presets declare under names of their own.
#pragma once

#include "graft/options.hpp"

namespace graft::neo4j::option {

constexpr Option payload_mode(const char* name) {
  return Option::text(name, "The form of values. EXTENDED wraps each with its type; COMPACT leaves that to the schema.")
      .choices("EXTENDED,COMPACT,RAW_JSON_STRING,LEGACY")
      .fallback("EXTENDED");
}

constexpr Option start_from(const char* name) {
  return Option::text(name, "Where to start without a stored offset.")
      .choices("NOW,EARLIEST,USER_PROVIDED")
      .fallback("NOW");
}

constexpr Option start_value(const char* name) {
  return Option::text(name, "With USER_PROVIDED: the id of the change to start after, or a query's first $lastCheck.");
}

constexpr Option ignore_stored_offset(const char* name) {
  return Option::boolean(name, "Whether every start of the task is like the first.").fallback("false");
}

constexpr Option batch_size(const char* name) {
  return Option::integer(name, "The most changes or rows in one poll.").fallback("1000").minimum("1");
}

constexpr Option cdc_topics(const char* name) {
  return Option::text(name,
                      "After a topic's name: patterns.<number>.<part>, key-strategy, value-strategy, or "
                      "patterns such as (),()-[]->().");
}

constexpr Option cdc_interval(const char* name) {
  return Option::duration(name, "The pause after a query that found no more.").fallback("50").minimum("1");
}

constexpr Option query(const char* name) {
  return Option::text(name,
                      "Cypher that gives the rows after $lastCheck, such as "
                      "MATCH (u:User) WHERE u.timestamp > $lastCheck RETURN u.id AS id, u.timestamp AS timestamp.");
}

constexpr Option query_topic(const char* name) { return Option::text(name, "The topic that the rows go to."); }

constexpr Option streaming_property(const char* name) {
  return Option::text(name, "The integer column that $lastCheck follows. Blank: it follows the worker's clock.")
      .fallback("timestamp");
}

constexpr Option query_interval(const char* name) {
  return Option::duration(name, "The pause between two runs of the query.").fallback("1s").minimum("1");
}

constexpr Option late_window(const char* name) {
  return Option::integer(name,
                         "How far below the cursor a row may still appear, in the streaming property's unit. "
                         "Unset: 10000, or ten seconds of microseconds or nanoseconds.")
      .minimum("0");
}

constexpr Option maps_as_structs(const char* name) {
  return Option::boolean(name, "Whether even a map whose values are of one type is a struct.").fallback("true");
}

}  // namespace graft::neo4j::option
