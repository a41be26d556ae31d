#pragma once

#include <optional>

#include "src/integer/large.hpp"

// Fixed-point steps that make as few passes over long numbers as they can. Each is checked.

namespace teralimb::integer {

/// (a * 2^a_shift + b * 2^b_shift) / 2^cut, truncated toward zero. A caller that knows the high
/// bits to cancel says how many `bits` are left.
Integer add_shifted(const Integer& a, Word a_shift, const Integer& b, Word b_shift, Word cut = 0,
                    std::optional<Word> bits = {});

/// Up to this many bits, exact results are as quick.
inline constexpr Word kMostExactBits = Word{64} * 4096;

/// a * 2^shift / b to within 2, for a positive b. It is exact, truncated toward zero, if it or b
/// has no more than those bits.
Integer approximate_quotient(const Integer& a, Word shift, const Integer& b);

/// 2^bits / sqrt(square), and x / sqrt(square), each to within 2.
Integer inverse_root(Word square, Word bits);
Integer divided_by_root(Integer x, Word square);

}  // namespace teralimb::integer
