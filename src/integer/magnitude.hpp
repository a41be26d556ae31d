#pragma once

#include <functional>
#include <utility>

#include "src/integer/workbench.hpp"

// Checked arithmetic. Each number carries its residue from the day it is made, and each result, as
// stored, must have the residue that its operands imply. So a fault shows whether it struck a
// kernel or a number at rest, and throws `ErrorCode::wrong_result`.

namespace teralimb::integer {

/// A natural number whose top limb is not zero.
struct Magnitude {
  Slice slice;
  Word bits = 0;
  /// Modulo `kCheckPrime`.
  Word residue = 0;
};

/// For limbs from outside, which there is nothing to check against.
Magnitude measure(Workbench& bench, const Slice& slice);
/// Throws unless the limbs that `operation` gave have this residue.
Magnitude accept(Workbench& bench, const Slice& slice, Word residue, const char* operation);
/// Before limbs leave the engine as they are.
void require_intact(Workbench& bench, const Magnitude& x);
void require_check(bool passed, const char* operation);

int compare(Workbench& bench, const Magnitude& a, const Magnitude& b);
Magnitude add(Workbench& bench, const Magnitude& a, const Magnitude& b);
/// For `a >= b`.
Magnitude subtract(Workbench& bench, const Magnitude& a, const Magnitude& b);
Magnitude shift_left(Workbench& bench, const Magnitude& x, Word bits);
/// The bits from `bit` up, and those below it.
Magnitude high_part(Workbench& bench, const Magnitude& x, Word bit);
Magnitude low_part(Workbench& bench, const Magnitude& x, Word bit);
Magnitude multiply(Workbench& bench, const Magnitude& a, const Magnitude& b);
/// The quotient or root, then the remainder. `a` has no fewer limbs than `b`, and neither is zero.
std::pair<Magnitude, Magnitude> divide(Workbench& bench, const Magnitude& a, const Magnitude& b);
std::pair<Magnitude, Magnitude> square_root(Workbench& bench, const Magnitude& a);

/// Calls `work`, and after a warning once more if it fails a check. A try that began in an earlier
/// run does not count, so no fault in a checkpoint's unchecked numbers can end a resumed job.
void retry_once(Workbench& bench, const std::function<void()>& work);

}  // namespace teralimb::integer
