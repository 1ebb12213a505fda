// Bytes or a value that do not fit a schema. The place is gathered while the stack unwinds, so it costs nothing before.
#pragma once

#include <string>
#include <string_view>

#include "graft/error.hpp"
#include "graft/value.hpp"

namespace graft::registry {

class Misfit : public Error {
 public:
  explicit Misfit(const std::string& problem) : Error(GRAFT_BAD_RECORD, problem) {}

  void enter(std::string_view field);
  void enter(size_t index);

  // "at lines[2].price: ..."
  std::string message() const;

 private:
  void prepend(std::string_view step);

  std::string path_;
};

[[noreturn]] void refuse(std::string_view problem);
[[noreturn]] void refuse_kind(const Value& found, std::string_view expected);

// `step` is a field's name or an index.
template <class Step, class Body>
[[gnu::always_inline]] inline decltype(auto) within(const Step& step, Body&& body) {
  try {
    return body();
  } catch (Misfit& misfit) {
    misfit.enter(step);
    throw;
  }
}

// Nulls and absent fields take no bytes, so a small record could otherwise stand for any number of values.
class Allowance {
 public:
  explicit Allowance(size_t bytes) : left_(10'000 + bytes + std::min<size_t>(64 * bytes, 2'000'000)) {}

  void spend(uint64_t values) {
    if (values > left_) refuse("the record stands for more values than one of its size may hold");
    left_ -= values;
  }

 private:
  uint64_t left_;
};

// The depth of a container's content.
inline int deeper(int depth) {
  static_assert(GRAFT_MAX_DEPTH == 128);
  if (depth >= GRAFT_MAX_DEPTH) refuse("values nest deeper than 128 levels");
  return depth + 1;
}

}  // namespace graft::registry
