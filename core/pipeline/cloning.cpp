#include "core/pipeline/cloning.hpp"

namespace graft::core {

size_t bytes_in(const Message& message) {
  size_t bytes = message.key.size + message.value.size;
  for (const graft_header& header : message.headers) bytes += header.name.size + header.bytes.size;
  return bytes;
}

Message clone(Arena arena, Message message) {
  message.key = arena.copy(message.key);
  message.value = arena.copy(message.value);
  if (!message.headers.empty()) {
    const auto headers = arena.copy(message.headers);
    for (graft_header& header : headers) header = {arena.copy(header.name), arena.copy(header.bytes)};
    message.headers = headers;
  }
  return message;
}

std::span<Change> ChangeCloner::clone(std::span<const Change> changes) {
  const auto copies = arena_.copy(changes);
  for (Change& change : copies) {
    change.identity = clone(change.identity);
    change.properties = clone(properties(change));
    change.added_labels = clone(added_labels(change));
    change.removed_labels = clone(removed_labels(change));
    if (change.entity == GRAFT_RELATIONSHIP) {
      const auto both = arena_.copy(ends(change));
      for (End& end : both) end.node = clone(end.node);
      change.ends = both.data();
    }
    if (change.spared_count > 0) {
      const auto identities = arena_.copy(spared(change));
      for (Identity& identity : identities) identity = clone(identity);
      change.spared = identities.data();
    }
  }
  return copies;
}

Text ChangeCloner::name(Text original) {
  if (original.size == 0) return text("");
  const auto letter = [&](size_t index) { return size_t{static_cast<unsigned char>(original.data[index])}; };
  const size_t last = original.size - 1;
  Text& cached = names_[((letter(0) * 31) + (letter(last / 2) * 11) + letter(last) + (last * 67)) % names_.size()];
  if (view(cached) != view(original)) cached = arena_.copy(original);
  return cached;
}

const Text* ChangeCloner::clone(std::span<const Text> names) {
  if (names.empty()) return nullptr;
  const auto copies = arena_.allocate<Text>(names.size());
  std::ranges::transform(names, copies.begin(), [this](Text original) { return name(original); });
  return copies.data();
}

const Member* ChangeCloner::clone(std::span<const Member> members) {
  if (members.empty()) return nullptr;
  const auto copies = arena_.allocate<Member>(members.size());
  std::ranges::transform(members, copies.begin(), [this](const Member& member) {
    return Member{name(member.name), arena_.clone(member.value)};
  });
  return copies.data();
}

Identity ChangeCloner::clone(Identity identity) {
  identity.labels = clone(labels(identity));
  identity.keys = clone(keys(identity));
  identity.id = arena_.copy(identity.id);
  return identity;
}

}  // namespace graft::core
