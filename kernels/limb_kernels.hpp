#pragma once

#include "kernels/common/limb_shapes.hpp"
#include "kernels/kernels.hpp"

namespace teralimb::kernels {

inline constexpr Word kMailboxLimbs = 16;

/// The arithmetic between transforms, on memory that the back end can address. Calls take effect
/// in order, among those of `Kernels` on the same stream too. Those that return a value wait.
class LimbKernels {
 public:
  LimbKernels() = default;
  LimbKernels(const LimbKernels&) = delete;
  LimbKernels& operator=(const LimbKernels&) = delete;
  virtual ~LimbKernels() = default;

  /// Holds for the calls that follow. Only `sum` and `divide_by_limb` use the workspace.
  virtual void bind(const Launch& launch) = 0;

  [[nodiscard]] virtual Word sum_workspace_words(const Target& out) const = 0;
  /// Takes linear time however far a carry ripples.
  virtual void sum(const Sum& sum) = 0;

  /// RAM for `kMailboxLimbs`, which a sum can write. A call that returns a value may overwrite it.
  virtual Word* mailbox() = 0;

  /// One more than the index of the highest limb in which two single numbers differ, or 0.
  virtual Word differing_limbs(const Limbs& a, const Limbs& b) = 0;

  /// a * b + addend for each item of `out`, without transforms. Neither operand is empty, nor on a
  /// GPU longer than `kMaxShortLimbs`. `addend` may have no data, and may be `out` itself.
  virtual void multiply_short(const Target& out, const Limbs& a, const Limbs& b,
                              const Limbs& addend) = 0;

  /// The quotient and the remainder of one term by an odd limb. The term is neither negative nor
  /// shifted left, fits `out` and does not overlap it. It takes `division_workspace_words`.
  virtual void divide_by_limb(const Target& out, Word* remainder, const Term& dividend,
                              Word divisor) = 0;

  virtual LeafSigns series_leaves(const Leaves& leaves) = 0;
  /// From the terms' formula, sharing no arithmetic with `series_leaves`.
  virtual TermResidues series_residues(const ModularTerms& terms) = 0;

  /// Item i, read as a fraction below 1, gives words `i * kLeafWords` onward, of which the first
  /// `count` are kept. It has one limb more than `kLeafWords` words need. The words may be those of
  /// a fraction that is lower by 2^-32 of the last digit's unit.
  virtual void fractions_to_words(const Limbs& fractions, Word* words, Word count) = 0;
  /// Item i is the value of the `kLeafWords` words that end `i * kLeafWords` before the last of
  /// `count`. Words before the first are zero.
  virtual void words_to_integers(const Word* words, Word count, const Target& out) = 0;
  /// 19 characters for each word. `text` is aligned as a word is.
  virtual void spell(const Word* words, Word count, char* text) = 0;
  /// The value of any words, the most significant first, in `base` modulo `kCheckPrime` or
  /// `kHashPrime`, canonical.
  virtual Word evaluate(const Word* words, Word count, Word base, Word modulus) = 0;
  /// The value of the text of `count` words modulo `kCheckPrime`, canonical.
  virtual Word evaluate_text(const char* text, Word count) = 0;

  /// What terms `first` to `first + count - 1` of Bellard's series add to the fractional part of
  /// pi * 2^bit, in units of 2^-128 and to within 8 units a term. The terms from
  /// `pi_bit_terms(bit)` on add less than a unit. `bit` is below 2^60.
  virtual Wide pi_bits(Word bit, Word first, Word count) = 0;

  virtual void finish() = 0;
};

constexpr Word division_workspace_words(Word limbs) { return limbs / 8 + 256; }
constexpr Word pi_bit_terms(Word bit) { return bit / 10 + 16; }

}  // namespace teralimb::kernels
