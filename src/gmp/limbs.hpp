#pragma once

#include <cstdint>
#include <span>

#include "teralimb/engine.hpp"

// Arithmetic on a caller's limbs. Outputs may overlap inputs, and a call that throws leaves its
// inputs as they were. An output that is empty is not wanted.

namespace teralimb::gmp {

using Input = std::span<const std::uint64_t>;
using Output = std::span<std::uint64_t>;

/// Writes `a.size() + b.size()` limbs.
void multiply(Engine& engine, std::uint64_t* product, Input a, Input b);

/// a * b modulo 2^(64 * limbs) - 1, as `mpn_mulmod_bnm1` gives it: neither operand is longer than
/// `limbs`, no more than `a.size() + b.size()` limbs are written, and only a zero product gives 0.
void multiply_wrapped(Engine& engine, std::uint64_t* product, std::uint64_t limbs, Input a,
                      Input b);

// These two work on `current_engine()`.

void divide(Output quotient, Output remainder, Input a, Input b);
/// Returns how many limbs the remainder's value has.
std::uint64_t square_root(Output root, Output remainder, Input a);

/// Speeds up the first writes to a long output, whose pages may never have been touched.
void prefer_huge_pages(Output out);

}  // namespace teralimb::gmp
