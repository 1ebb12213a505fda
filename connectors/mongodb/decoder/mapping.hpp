// Documents as graph changes. Each version says all that its document is, and the sink sweeps away what was left over.
#pragma once

#include "events.hpp"
#include "graft/outputs.hpp"

namespace graft::mongodb {

struct Naming {
  bool numbers_items = true;  // an array's items are labelled lines0, lines1 and so on, and not all lines
};

// For an event that puts or removes a document. Throws bad_record past the limits.
void map_event(const Event& event, Naming naming, Arena arena, Output<Change> output);

}  // namespace graft::mongodb
