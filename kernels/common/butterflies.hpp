#pragma once

#include "kernels/common/primes.hpp"

namespace teralimb::kernels {

#include "kernels/common/butterflies.inc"

}  // namespace teralimb::kernels
