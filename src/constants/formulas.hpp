#pragma once

#include <string>
#include <vector>

#include "src/constants/terms.hpp"
#include "src/integer/job.hpp"
#include "teralimb/constants.hpp"

namespace teralimb::constants {

/// The constant times 2^bits, to within 2.
Integer compute(Constant constant, Word bits, integer::Job& job);

/// What that takes, in products of numbers of `bits` bits.
double products_for(Constant constant, Word bits);

/// The parts of it that are checked, such as "the series".
std::vector<std::string> checked_parts(Constant constant);

/// Throws unless the 64 bits of `pi` that end `end_bit` places after the point, and some more, are
/// those of Bellard's formula. `pi` is from `compute`, with at least 64 bits more than `end_bit`.
void verify_pi(const Integer& pi, Word bits, Word end_bit);
inline constexpr double kVerifyProducts = 15;

}  // namespace teralimb::constants
