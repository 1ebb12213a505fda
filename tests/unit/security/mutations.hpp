#pragma once

#include <random>
#include <string>

// `sample` with a few bytes changed, dropped or repeated. The same round gives the same damage.
inline std::string mutated(std::string sample, unsigned round) {
  std::mt19937 random(round);
  for (unsigned edits = 1 + random() % 3; edits > 0 && !sample.empty(); --edits) {
    const size_t at = random() % sample.size();
    const size_t other = random() % sample.size();
    switch (random() % 6) {
      case 0:
        sample.erase(at, 1 + random() % 8);
        break;
      case 1:
        sample.insert(at, sample.substr(other, 1 + random() % 8));
        break;
      case 2:
        sample.resize(std::max(at, other));
        break;
      case 3:
        sample[at] = sample[other];
        break;
      default:
        sample[at] = static_cast<char>(random());
    }
  }
  return sample;
}
