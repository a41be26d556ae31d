#pragma once

#include <memory>

#include "kernels/common/primes.hpp"

namespace teralimb::kernels {

/// root(j) as a canonical residue. root(0) is 1, root(2j)^2 is root(j), and root(2j + 1)^2 is
/// -root(j). For i and j with no bit in common, root(i + j) is root(i) * root(j).
constexpr Word root(Word block, unsigned prime_index) {
  const Word p = prime(prime_index);
  Word exponent = 0;
  for (unsigned bit = 0; bit < kMaxLogLength - 1; ++bit) {
    exponent = (exponent << 1) | ((block >> bit) & 1);
  }
  return pow_mod(pow_mod(generator(prime_index), p >> kMaxLogLength, p), exponent, p);
}

/// root(j), or its inverse, for every j below 2^41, as a product of up to four twiddles.
template <class Field>
struct RootTable {
  using Value = typename Field::Value;
  static constexpr unsigned kDigitBits = 11;
  static constexpr unsigned kDigits = 4;
  static constexpr unsigned kEntries = 1U << kDigitBits;

  /// `digits[d][i]` is root(i << (d * kDigitBits)).
  Value digits[kDigits][kEntries];

  [[nodiscard]] TERALIMB_INLINE Value at(const Field& f, Word block) const {
    Value twiddle = digits[0][block % kEntries];
    TERALIMB_UNROLL
    for (unsigned digit = 1; digit < kDigits; ++digit) {
      block >>= kDigitBits;
      if (block == 0) break;
      twiddle = f.mul(twiddle, digits[digit][block % kEntries]);
    }
    return twiddle;
  }
};

/// The twiddles of block 0 in heap order, for `Butterflies`.
template <class Field>
struct FirstTwiddles {
  typename Field::Value heap[16];
};

/// Everything that transforms modulo one prime look up.
template <class Field>
struct PrimeTables {
  Field field;
  typename Field::Value half;
  FirstTwiddles<Field> first;
  FirstTwiddles<Field> first_inverse;
  RootTable<Field> roots;
  RootTable<Field> inverse_roots;
};

template <class Field>
struct Tables {
  PrimeTables<Field> primes[kPrimes];
};

/// Built on first use, for `Fp64Field` and `IntegerField`.
template <class Field>
const Tables<Field>& tables();

}  // namespace teralimb::kernels
