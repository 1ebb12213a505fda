#include "core/conformance/well_formed.hpp"

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <numeric>
#include <stdexcept>

namespace graft::core::conformance {
namespace {

template <class T>
std::span<const T> present(std::span<const T> array) {
  require(array.data() != nullptr || array.empty(), "it gave an array that has a size and no address");
  return array;
}

void require_utf8(std::string_view content) {
  namespace utf = boost::locale::utf;
  present(std::span(content));
  for (auto next = content.begin(); next != content.end();) {
    const utf::code_point letter = utf::utf_traits<char>::decode(next, content.end());
    require(letter != utf::illegal && letter != utf::incomplete, "it gave text that is not UTF-8");
  }
}

void walk(const Value& value, int depth);

void walk(std::span<const Member> members, int depth) {
  for (const Member& each : present(members)) {
    require_utf8(view(each.name));
    walk(each.value, depth);
  }
}

void walk(const Value& value, int depth) {
  require(value.kind <= GRAFT_POINT, "it gave a value of an unknown kind");
  require(depth <= GRAFT_MAX_DEPTH, "it gave a value that nests deeper than GRAFT_MAX_DEPTH");
  require(value.kind != GRAFT_PAIRS || value.size % 2 == 0, "it gave pairs with a key that has no value");
  require(value.kind < GRAFT_TIME || value.as.moment != nullptr,
          "it gave a time, duration or point without an address");
  if (value.kind == GRAFT_STRING || value.kind == GRAFT_DECIMAL) require_utf8(view(value));
  if (value.kind == GRAFT_BYTES) require_readable({value.as.bytes, value.size});
  for (const Value& item : present(items(value))) walk(item, depth + 1);
  walk(members(value), depth + 1);
}

void walk(std::span<const Text> labels) {
  for (const Text label : present(labels)) require_utf8(view(label));
}

void walk(const Identity& identity) {
  require(identity.by <= GRAFT_BY_INTERNAL_ID, "it gave an identity of an unknown kind");
  walk(labels(identity));
  walk(keys(identity), 0);
  require_readable(identity.id);
}

}  // namespace

void require(bool condition, const char* fault) {
  if (!condition) throw std::runtime_error(fault);
}

void require_readable(Text bytes) {
  const auto all = present(std::span(bytes.data, bytes.size));
  [[maybe_unused]] const volatile unsigned sum = std::accumulate(all.begin(), all.end(), 0U);
}

void require_well_formed(const Value& value) { walk(value, 0); }

void require_well_formed(const Record& record) {
  require(!is_absent(record.topic), "it gave a record without a topic");
  require_readable(record.topic);
  require(record.headers.kind == GRAFT_MAP || is_null(record.headers), "it gave headers that are no map");
  walk(record.key, 0);
  walk(record.value, 0);
  walk(members(record.headers), 0);
}

void require_well_formed(const Change& change) {
  require(change.entity <= GRAFT_RELATIONSHIP && change.operation <= GRAFT_DELETE,
          "it gave a change of an unknown kind");
  walk(change.identity);
  for (const End& end : present(ends(change))) {
    require(end.mode <= GRAFT_END_ANY, "it gave an end of an unknown kind");
    walk(end.node);
  }
  walk(properties(change), 0);
  walk(added_labels(change));
  walk(removed_labels(change));
  for (const Identity& identity : present(spared(change))) walk(identity);
}

void require_well_formed(const graft_source_offset& offset) {
  for (const Value& map : {offset.partition, offset.offset}) {
    walk(map, 0);
    const bool is_flat =
        std::ranges::all_of(members(map), [](const Member& each) { return each.value.kind <= GRAFT_STRING; });
    require(map.kind == GRAFT_MAP && is_flat,
            "it gave an offset that is no map of null, boolean, number or text values");
  }
}

}  // namespace graft::core::conformance
