// Limits how many of the server's threads a slow path takes, so that the rest of the API is still answered.
#pragma once

#include <memory>
#include <semaphore>

#include "core/rest/http.hpp"

namespace graft::core {

class Turns {
 public:
  // `others` is such as "previews".
  explicit Turns(const std::string& others) : refusal_("Other " + others + " are under way; try again") {}

  // The turn lasts as long as the result. Throws HttpError if none is free.
  [[nodiscard]] std::shared_ptr<void> take() {
    if (!free_.try_acquire()) throw HttpError(429, refusal_);
    return {nullptr, [this](void*) { free_.release(); }};
  }

 private:
  std::counting_semaphore<2> free_{2};
  std::string refusal_;
};

}  // namespace graft::core
