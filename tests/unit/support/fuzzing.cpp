#include "tests/unit/support/fuzzing.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <graft/error.hpp>
#include <random>

namespace graft::test {
namespace {

using Random = std::minstd_rand;

// Seeds that are close would give draws that are.
Random random_for(unsigned round) { return Random(static_cast<uint32_t>((round + 1) * 0x9E3779B1U)); }

constexpr std::array<std::string_view, 20> extremes{"0",
                                                    "-1",
                                                    "60",
                                                    "1.5",
                                                    "2147483647",
                                                    "-2147483648",
                                                    "999999999",
                                                    "9223372036854775807",
                                                    "-9223372036854775808",
                                                    "1e308",
                                                    "1e-2000",
                                                    "null",
                                                    "true",
                                                    "[]",
                                                    "{}",
                                                    "[[1]]",
                                                    R"({"a":{}})",
                                                    R"("")",
                                                    R"("\u0000")",
                                                    "é"};

// The start and size of a word, or of a whole text in quotes.
std::pair<size_t, size_t> any_word(std::string_view sample, Random& random) {
  constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.$#/";
  const std::string_view kind = std::array{letters, letters, letters.substr(52, 10)}.at(random() % 3);
  const size_t inside = std::min(sample.find_first_of(kind, random() % sample.size()), sample.size() - 1);
  const size_t start = sample.find_last_not_of(kind, inside) + 1;
  const size_t end = std::max(start, std::min(sample.find_first_not_of(kind, inside), sample.size()));
  const bool is_quoted = start > 0 && sample[start - 1] == '"' && sample.substr(end).starts_with('"');
  return is_quoted && random() % 3 == 0 ? std::pair(start - 1, end - start + 2) : std::pair(start, end - start);
}

bool accepts(const Parser& parser, std::string_view input, graft_status refusal) {
  // Without a closing NUL, so that the sanitizer sees a read past the end.
  const std::vector<char> exact(input.begin(), input.end());
  ArenaStorage storage;
  bool is_accepted = false;
  try {
    is_accepted = parser({exact.data(), exact.size()}, storage.arena());
  } catch (const Error& error) {
    if (error.status() != refusal) throw;
  } catch (const std::invalid_argument&) {
    is_accepted = false;
  }
  if (storage.bytes() > 1'000'000 + 200 * input.size()) throw std::length_error("it took too much memory");
  return is_accepted;
}

}  // namespace

unsigned fuzz_rounds(unsigned usual) {
  const char* times = std::getenv("GRAFT_FUZZ_ROUNDS");
  return times == nullptr ? usual : usual * std::stoul(times);
}

std::string mutated(std::string sample, unsigned round) {
  Random random = random_for(round);
  for (unsigned edits = 1 + random() % 3; edits > 0 && !sample.empty(); --edits) {
    const size_t at = random() % sample.size();
    const size_t other = random() % sample.size();
    const size_t count = 1 + random() % 8;
    // clang-format off
    switch (random() % 9) {
      case 0: sample.erase(at, count); break;
      case 1: sample.insert(at, sample.substr(other, 2 * count)); break;
      case 2: sample.resize(std::max(at, other)); break;
      case 3: sample[at] = sample[other]; break;
      case 4: sample[at] = static_cast<char>(sample[at] ^ (1U << (count - 1))); break;
      case 5: sample.replace(at, other % 2 * count, count, '\xFF'); break;
      case 6: sample.replace(at, count, other % 2 == 0 ? '\x80' + std::string(count - 1, '\0') : '\x7F' + std::string(count - 1, '\xFF')); break;
      default: sample[at] = static_cast<char>(random());
    }
    // clang-format on
  }
  return sample;
}

std::string reworded(std::string sample, unsigned round) {
  Random random = random_for(round);
  for (unsigned edits = 1 + random() % 4 / 3; edits > 0 && !sample.empty(); --edits) {
    const auto [from, size] = any_word(sample, random);
    const auto [to, replaced] = any_word(sample, random);
    const std::string word(random() % 2 == 0 ? extremes.at(random() % extremes.size()) : sample.substr(from, size));
    sample.replace(to, replaced, word);
  }
  return sample;
}

std::string mutated_or_reworded(std::string sample, unsigned round) {
  return (round % 3 == 0 ? mutated : reworded)(std::move(sample), round);
}

void fuzz(const std::vector<std::string>& samples, const Fuzz& how, const Parser& parser) {
  const auto attempt = [&](const std::string& input, graft_status refusal) {
    try {
      return accepts(parser, input, refusal);
    } catch (const std::exception& error) {
      throw std::runtime_error(fmt::format("{}, given {:?}", error.what(), input));
    }
  };
  for (const std::string& sample : samples) {
    if (!attempt(sample, GRAFT_OK)) throw std::runtime_error(fmt::format("the sample {:?} is refused", sample));
  }
  const unsigned rounds = fuzz_rounds(how.rounds);
  unsigned accepted = 0;
  for (unsigned round = 0; round < rounds; ++round) {
    accepted += attempt(how.damage(samples[round / 3 % samples.size()], round), how.refusal) ? 1 : 0;
  }
  if (std::min(accepted, rounds - accepted) <= rounds / 200) {
    throw std::runtime_error(fmt::format("{} of {} damaged inputs were accepted", accepted, rounds));
  }
}

}  // namespace graft::test
