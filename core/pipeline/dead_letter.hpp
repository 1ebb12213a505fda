// What a dead letter says about its record, in headers that follow the record's own.
#pragma once

#include "core/pipeline/kafka_ports.hpp"

namespace graft::core {

inline constexpr std::string_view context_header = "__graft.error";

struct LetterContext {
  std::string connector;
  std::string topic;
  int32_t partition = -1;
  int64_t offset = -1;
  std::string stage;
  std::string plugin;
  std::string cause;
  bool is_skipped = true;  // otherwise the task failed before the record, and will read it again
  size_t own_headers = 0;
};

// The content of that header.
std::string header_text(const LetterContext& context);

// From that header, or else from Kafka Connect's. Nothing if the letter has neither, or they make no sense.
std::optional<LetterContext> read_context(const Message& letter);

// The record as it was consumed, but with the letter's offset as its position. It borrows from both.
Message record_in(const Message& letter, const LetterContext& context);

}  // namespace graft::core
