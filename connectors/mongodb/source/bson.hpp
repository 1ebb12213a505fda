// Owning and reading libbson's documents.
#pragma once

#include <bson/bson.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace graft::mongodb {

template <auto Destroy>
struct Destroyer {
  void operator()(auto* owned) const { Destroy(owned); }
};

template <class T, auto Destroy>
using Owned = std::unique_ptr<T, Destroyer<Destroy>>;

// By its tag, since a template would drop the alignment of the typedef.
using Bson = Owned<_bson_t, bson_destroy>;

// Null unless the text is an object or a list in Extended JSON.
inline Bson parse_bson(std::string_view json) {
  return Bson(bson_new_from_json(reinterpret_cast<const uint8_t*>(json.data()), std::ssize(json), nullptr));
}

// The element at a dotted path within the document or array that `parent` is at.
inline std::optional<bson_iter_t> element_at(const bson_iter_t& parent, const char* path) {
  bson_iter_t inner;
  bson_iter_t found;
  if (!bson_iter_recurse(&parent, &inner) || !bson_iter_find_descendant(&inner, path, &found)) return {};
  return found;
}

inline std::optional<bson_iter_t> element_at(const bson_t& document, const char* path) {
  bson_iter_t inner;
  bson_iter_t found;
  if (!bson_iter_init(&inner, &document) || !bson_iter_find_descendant(&inner, path, &found)) return {};
  return found;
}

// Empty unless there is a string.
inline std::string_view string_in(const std::optional<bson_iter_t>& element) {
  if (!element || !BSON_ITER_HOLDS_UTF8(&*element)) return "";
  uint32_t size = 0;
  const char* content = bson_iter_utf8(&*element, &size);
  return {content, size};
}

// Visits what a document or an array holds.
void for_each_element(const std::optional<bson_iter_t>& parent, auto&& visit) {
  bson_iter_t each;
  if (!parent || !bson_iter_recurse(&*parent, &each)) return;
  while (bson_iter_next(&each)) visit(each);
}

}  // namespace graft::mongodb
