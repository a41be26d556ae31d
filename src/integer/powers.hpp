#pragma once

#include "teralimb/integer.hpp"

namespace teralimb::integer {

/// To a double's precision. `x` is not zero.
double log2_magnitude(const Integer& x);

}  // namespace teralimb::integer
