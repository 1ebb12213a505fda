#include "core/operations/successors.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace graft::core {

std::string Successors::Letter::objection() const {
  // Retention, compaction or a topic that was created anew may have taken its successors too.
  if (!is_found) return "Kafka no longer has its record, so what followed that is unknown";
  if (overtaken_at < 0) return "";
  return fmt::format("the record at offset {} came later, and {}", overtaken_at,
                     lacks_key ? "without keys the two cannot be told apart" : "has the same key");
}

Successors::Successors(std::vector<Letter> letters) : letters_(std::move(letters)) {
  std::ranges::sort(letters_, {}, &Letter::offset);
  next_ = letters_.at(0).offset;
}

void Successors::see(const Message& record) {
  const std::hash<std::string_view> hash;
  const size_t key = hash(view(record.key));
  next_ = record.offset + 1;
  Letter* own = nullptr;
  for (; reached_ < letters_.size() && letters_[reached_].offset <= record.offset; ++reached_) {
    Letter& letter = letters_[reached_];
    if (letter.offset == record.offset && letter.key_hash == key && letter.value_hash == hash(view(record.value))) {
      own = &letter;
    }
  }

  const Place place = own != nullptr ? own->place : Place(-1, -1);
  const bool has_key = record.key.size > 0;
  overtake(has_key ? keyless_ : all_, record, place, true);
  if (const auto same = by_key_.find(key); same != by_key_.end()) overtake(same->second, record, place, false);
  if (own == nullptr) return;
  own->is_found = true;
  ++safe_;
  all_.emplace(place, own - letters_.data());
  (has_key ? by_key_[key] : keyless_).emplace(place, own - letters_.data());
}

void Successors::overtake(Waiting& waiting, const Message& record, const Place& own, bool lacks_key) {
  for (; !waiting.empty() && waiting.top().first > own; waiting.pop()) {
    Letter& letter = letters_[waiting.top().second];
    if (letter.overtaken_at >= 0) continue;
    letter.overtaken_at = record.offset;
    letter.lacks_key = lacks_key;
    --safe_;
  }
}

}  // namespace graft::core
