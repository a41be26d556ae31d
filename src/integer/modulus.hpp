#pragma once

#include "teralimb/integer.hpp"

namespace teralimb::integer {

/// From 0 to `modulus` - 1, for a positive modulus.
inline Integer least_residue(Integer x, const Integer& modulus) {
  if (x.bits() > modulus.bits()) x %= modulus;
  if (x >= modulus) x -= modulus;
  while (x.sign() < 0) x += modulus;
  return x;
}

}  // namespace teralimb::integer
