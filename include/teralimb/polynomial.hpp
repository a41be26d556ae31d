#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "teralimb/engine.hpp"

// Exact products of polynomials of any length, constant coefficient first.

namespace teralimb {

enum class Wrap {
  none,        ///< the product has one coefficient fewer than its factors together
  cyclic,      ///< modulo x^n - 1, where the product has n coefficients and no factor has more
  negacyclic,  ///< modulo x^n + 1, likewise
};

struct Convolution {
  Wrap wrap = Wrap::none;
  /// Each span holds this many polynomials of one length, end to end.
  std::uint64_t count = 1;
};

/// A signed integer in two's complement, low word first.
using Int192 = std::array<std::uint64_t, 3>;

/// With integer coefficients.
void multiply_polynomials(Engine& engine, std::span<Int192> product,
                          std::span<const std::int64_t> a, std::span<const std::int64_t> b,
                          const Convolution& convolution = {}, Location location = {});

/// With coefficients modulo any `modulus` from 1. The factors' need not be reduced.
void multiply_polynomials(Engine& engine, std::span<std::uint64_t> product,
                          std::span<const std::uint64_t> a, std::span<const std::uint64_t> b,
                          std::uint64_t modulus, const Convolution& convolution = {},
                          Location location = {});

}  // namespace teralimb
