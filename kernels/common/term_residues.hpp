#pragma once

#include <cstdint>

#include "kernels/common/check_prime.hpp"
#include "kernels/common/limb_shapes.hpp"

// Series modulo `kCheckPrime`. Residues are any congruent words until `canonical`.

namespace teralimb::kernels {

/// Of a word in two's complement.
TERALIMB_INLINE constexpr Word signed_residue(Word word) {
  return word - (word >> 63) * kLimbResidue;
}

TERALIMB_INLINE Word factors_residue(const Factors& factors, Word k) {
  const auto factor = [&](unsigned i) {
    return signed_residue(static_cast<Word>(factors.of[i].slope) * k +
                          static_cast<Word>(factors.of[i].offset));
  };
  if (factors.count == 0) return 1;
  Word product = factor(0);
  for (unsigned i = 1; i < factors.count; ++i) product = check_multiply_add(product, factor(i), 0);
  return product;
}

/// Of a(k).
TERALIMB_INLINE Word coefficient_residue(const Terms& terms, Word k) {
  Word a = 0;
  for (unsigned i = terms.coefficients; i-- != 0;) {
    a = check_multiply_add(a, k, signed_residue(static_cast<Word>(terms.a[i])));
  }
  return a;
}

/// Of terms `begin` to `end - 1`, from the last back.
TERALIMB_INLINE TermResidues term_residues(const Terms& terms, Word begin, Word end) {
  TermResidues tail;
  for (Word k = end; k-- != begin;) {
    const Word a = coefficient_residue(terms, k);
    const Word p = factors_residue(terms.p, k);
    tail = {check_multiply_add(tail.p, p, 0),
            check_multiply_add(tail.q, factors_residue(terms.q, k), 0),
            check_multiply_add(check_multiply_add(a, tail.q, tail.t), p, 0)};
  }
  return tail;
}

TERALIMB_INLINE constexpr TermResidues join(const TermResidues& left, const TermResidues& right) {
  return {check_multiply_add(left.p, right.p, 0), check_multiply_add(left.q, right.q, 0),
          check_multiply_add(left.t, right.q, check_multiply_add(left.p, right.t, 0))};
}

constexpr TermResidues canonical(const TermResidues& residues) {
  return {residues.p % kCheckPrime, residues.q % kCheckPrime, residues.t % kCheckPrime};
}

}  // namespace teralimb::kernels
