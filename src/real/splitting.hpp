#pragma once

#include "src/integer/memo.hpp"
#include "src/real/levels.hpp"

namespace teralimb::real {

/// T and Q, whose ratio is the sum to within 2^(76 - bits), and Q has at most `bits` bits. Every
/// |p(k)| is at most |q(k)|, and the sum from any term on, begun afresh, is below 2^64.
Node sum_to_precision(const Terms& terms, Word bits);

/// Divides all three by the power of two that leaves Q so many bits.
Node rounded(Node node, Word bits);

Node sum_exactly(const Terms& terms);

/// The terms that fall to ranks `first` to `end - 1`. All but the last rank's are even in number.
Terms share_of(const Terms& terms, Word first, Word end, Word ranks);

/// The P, Q and T of a run of terms, where P is 1 unless `with_p`. If `bits` is not 0, they are
/// divided by the power of two that leaves Q so many bits: exactly if `with_p`, and otherwise as
/// `sum_to_precision` gives them.
job::Name node_name(const Terms& terms, bool with_p, Word bits = 0);
integer::Integers to_integers(const Node& node);

/// The limbs of all the products in such a sum, for the progress meter.
double series_work(const Terms& terms);

}  // namespace teralimb::real
