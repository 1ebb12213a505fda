// Plugins for tests of the host. A record's value is "<word> <number>", and the word says what becomes of it.
#pragma once

#include "core/plugin/registry.hpp"

namespace graft::test {

// The converter `text`, which refuses "garbled"; the transform `prune`, which drops "weed" and doubles "twin"; the
// predicate `odd`; the decoder `numbered`, whose publish sequence is the number; the sink `ledger`, which writes to the
// current World, refuses "rotten" and stalls at "slow"; and the preset org.example.LedgerConnector.
const core::Registry& test_plugins();

}  // namespace graft::test
