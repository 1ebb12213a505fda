// Sends messages through the host's own chain: JsonConverter with envelopes, the transforms, and back to bytes.
#pragma once

#include "core/config/config.hpp"
#include "core/pipeline/chain.hpp"

namespace graft::test {

class ChainRunner {
 public:
  // Takes a connector's `transforms*` and `predicates*` keys. Throws core::Refusal.
  explicit ChainRunner(const core::Config& config);

  struct Outcome {
    std::vector<core::Message> messages;
    std::string failure;
  };
  // One for each input. They last until the next batch, which is given the same memory.
  std::vector<Outcome> run(std::span<const core::Message> batch);

 private:
  core::Monitor monitor_{{"test"}, {}, true};
  core::Chain reader_;
  core::Chain writer_;
  ArenaStorage storage_;
};

}  // namespace graft::test
