#pragma once

#include <utility>

#include "src/natural/context.hpp"

// Checked arithmetic. Each number carries its residue from its making, and each result, as
// stored, must have the residue that its operands imply. So a fault shows whether it struck a
// kernel or a number at rest, and throws `ErrorCode::wrong_result`.

namespace teralimb::natural {

/// A natural number whose top limb is not zero.
struct Magnitude {
  Slice slice;
  Word bits = 0;
  /// Modulo `kCheckPrime`.
  Word residue = 0;
};

/// For limbs from outside, which there is nothing to check against.
Magnitude measure(Context& context, const Slice& slice);
/// Throws unless the limbs that `operation` gave have this residue.
Magnitude accept(Context& context, const Slice& slice, Word residue, const char* operation);
/// Before limbs leave the engine as they are.
void require_intact(Context& context, const Magnitude& x);
void require_check(bool passed, const char* operation);
/// The same where the numbers may be placeholders.
inline void require_check(const Context& context, bool passed, const char* operation) {
  require_check(passed || context.simulation() != nullptr, operation);
}

int compare(Context& context, const Magnitude& a, const Magnitude& b);
Magnitude add(Context& context, const Magnitude& a, const Magnitude& b);
/// For `a >= b`.
Magnitude subtract(Context& context, const Magnitude& a, const Magnitude& b);
Magnitude shift_left(Context& context, const Magnitude& x, Word bits);
/// The bits from `bit` up, and those below it.
Magnitude high_part(Context& context, const Magnitude& x, Word bit);
Magnitude low_part(Context& context, const Magnitude& x, Word bit);
/// So many limbs from `bit` up, high zeros and all, and the residue of the number above them.
struct BitField {
  Magnitude field;
  Word high_residue = 0;
};
BitField bit_field(Context& context, const Magnitude& x, Word bit, Word limbs);

/// A magnitude times 2^bits, to be added or subtracted.
struct Shifted {
  Magnitude magnitude;
  Word bits = 0;
  bool negative = false;
};
struct Signed {
  Magnitude magnitude;
  bool negative = false;
};
/// (a + b) / 2^cut, truncated toward zero, in one pass. It fails its check unless it has at most
/// `bits` bits, and limbs above those are not read.
Signed add_shifted(Context& context, const Shifted& a, const Shifted& b, Word cut, Word bits);

Magnitude multiply(Context& context, const Magnitude& a, const Magnitude& b);
/// The quotient or root, then the remainder. `a` has no fewer limbs than `b`, and neither is zero.
std::pair<Magnitude, Magnitude> divide(Context& context, const Magnitude& a, const Magnitude& b);
std::pair<Magnitude, Magnitude> square_root(Context& context, const Magnitude& a);
/// a * 2^shift / b, less under 2, which has four limbs or more. It needs no remainder, and so is
/// quicker than `divide`.
Magnitude approximate_quotient(Context& context, const Magnitude& a, Word shift,
                               const Magnitude& b);
/// By a short divisor, it keeps no quotient.
Magnitude remainder(Context& context, const Magnitude& a, const Magnitude& b);

}  // namespace teralimb::natural
