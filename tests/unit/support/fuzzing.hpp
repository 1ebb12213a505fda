// Seeded damage, for the tests of parsers. Their tag is [fuzz], and `./dev fuzz` runs them long.
#pragma once

#include <functional>
#include <graft/arena.hpp>
#include <string>
#include <vector>

namespace graft::test {

// `usual`, times the environment's GRAFT_FUZZ_ROUNDS.
unsigned fuzz_rounds(unsigned usual);

// The same round gives the same damage.
using Damage = std::string (*)(std::string sample, unsigned round);
// A few bytes are changed, dropped or repeated.
std::string mutated(std::string sample, unsigned round);
// A word gives way to another of the sample's, or to an extreme. That mostly leaves the syntax whole.
std::string reworded(std::string sample, unsigned round);
// Mostly the second.
std::string mutated_or_reworded(std::string sample, unsigned round);

// Says whether it accepted the input.
using Parser = std::function<bool(std::string_view input, Arena arena)>;

struct Fuzz {
  unsigned rounds = 300;
  Damage damage = mutated_or_reworded;
  // An Error of this status is a refusal, as std::invalid_argument is.
  graft_status refusal = GRAFT_BAD_RECORD;
};

// Throws, with the input, if the parser throws anything else or takes memory out of proportion. Throws too if it
// refuses a sample, or hardly ever accepts or refuses what is damaged, since that would try little of it.
void fuzz(const std::vector<std::string>& samples, const Fuzz& how, const Parser& parser);

}  // namespace graft::test
