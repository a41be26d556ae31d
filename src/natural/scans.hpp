#pragma once

#include <vector>

#include "src/natural/context.hpp"

// The linear operations. Where the numbers do not fit the processor's memory, they stream through
// RAM in chunks. Nothing here is checked.

namespace teralimb::natural {

/// The bits of a slice from `first_bit` up, to be added or subtracted.
struct Term {
  Slice in;
  std::int64_t first_bit = 0;
  bool negative = false;

  Term(Slice slice) : in(std::move(slice)) {}  // NOLINT(google-explicit-constructor)

  friend Term operator-(Term term) {
    term.negative = !term.negative;
    return term;
  }
  friend Term operator>>(Term term, Word bits) {
    term.first_bit += static_cast<std::int64_t>(bits);
    return term;
  }
  friend Term operator<<(Term term, Word bits) {
    term.first_bit -= static_cast<std::int64_t>(bits);
    return term;
  }

  /// The same term from limb `from` on, less the limbs that cannot reach the next `count`.
  [[nodiscard]] Term window(Word from, Word count) const {
    Term part = *this >> 64 * from;
    const std::int64_t end_bit = part.first_bit + static_cast<std::int64_t>(64 * count);
    const auto low = static_cast<Word>(std::max<std::int64_t>(part.first_bit, 0)) / 64;
    const auto high = kernels::ceil_div(std::max<std::int64_t>(end_bit, 0), 64);
    part.in = in.part(low, high - low);
    return part << 64 * low;
  }
};

/// Of any of these, on so many limbs.
inline Cost scan_cost(Word limbs) { return {limbs, 0.02, 1}; }

/// Up to `kMaxTerms` terms and a small carry, modulo the size of `out`, which overlaps no term.
void sum(Context& context, const Slice& out, const std::vector<Term>& terms, int carry = 0);
Slice sum(Context& context, Word limbs, const std::vector<Term>& terms, int carry = 0);

/// The same in RAM, for up to `kMailboxLimbs`.
std::vector<Word> short_sum(Context& context, Word limbs, const std::vector<Term>& terms);

/// `sum` in chunks on the CPU, for a single item. Returns the carry out.
int sum_with_carry(Context& context, const Slice& out, const std::vector<Term>& terms, int carry);

struct HighLimbs {
  Slice slice;
  /// Of the limbs below, modulo `kCheckPrime`.
  Word low_residue = 0;
};
/// So many limbs of a sum, from limb `low_limbs` up. Out of core, the lower ones are never stored,
/// or on ranks not beside the others.
HighLimbs sum_above(Context& context, Word low_limbs, Word limbs, std::vector<Term> terms);

/// -1, 0 or 1.
int compare(Context& context, const Slice& a, const Slice& b);
Word significant_bits(Context& context, const Slice& x);

/// The significant bits, and the residue where a GPU gives both for one wait.
struct Extent {
  Word bits = 0;
  std::optional<Word> residue = {};
};
Extent extent_of(Context& context, const Slice& x);

/// Modulo `kCheckPrime`.
Word residue(Context& context, const Slice& x);
/// Of up to four numbers, for one wait if they lie in the processor's memory.
std::vector<Word> residues_of(Context& context, const std::vector<Slice>& numbers);
/// Decimal words, the most significant first, modulo `kCheckPrime` or `kHashPrime`.
Word decimal_residue(Context& context, const Slice& words, Word modulus);

}  // namespace teralimb::natural
