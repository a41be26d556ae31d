#pragma once

#include "src/integer/workbench.hpp"

// Quotients and roots by Newton's iteration. A divisor or a square has a top limb that is not zero.

namespace teralimb::integer {

struct WithRemainder {
  Slice value;
  Slice remainder;
};

/// For `a` no shorter than `b`.
WithRemainder divide(Workbench& bench, const Slice& a, const Slice& b);
/// The quotient, or one less.
Slice estimate_quotient(Workbench& bench, const Slice& a, const Slice& b);

WithRemainder square_root(Workbench& bench, const Slice& a);

}  // namespace teralimb::integer
