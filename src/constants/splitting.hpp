#pragma once

#include "src/constants/levels.hpp"

namespace teralimb::constants {

/// T and Q, whose ratio is the sum to within 2^(76 - bits), and Q has at most `bits` bits. Every
/// |p(k)| is at most |q(k)|, and the sum from any term on, begun afresh, is below 2^64.
Node sum_to_precision(const Terms& terms, Word bits);

/// The limbs of all the products in such a sum, for the progress meter.
double series_work(const Terms& terms);

}  // namespace teralimb::constants
