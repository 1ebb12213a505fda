#pragma once

namespace graft {

// The double with the float's shortest digits, so that 0.1 is the 0.1 that JSON gives.
double widen(float number);

}  // namespace graft
