#pragma once

#include <bit>

#include "kernels/common/butterflies.hpp"
#include "kernels/common/coefficients.hpp"
#include "kernels/common/shapes.hpp"

// From a polynomial's coefficients to residues and back, one coefficient at a time.

namespace teralimb::kernels {

__extension__ using SignedWide = __int128;

struct SignedWord {
  Word magnitude;
  bool negative;
};

/// The part of a coefficient that `load` asks for.
TERALIMB_INLINE SignedWord coefficient_part(Word word, const PolynomialLoad& load) {
  if (load.modulus != 0 && word >= load.modulus) word %= load.modulus;
  const bool negative = load.modulus == 0 && static_cast<std::int64_t>(word) < 0;
  if (load.part == PolynomialLoad::Part::low) return {word & low_mask(32), false};
  if (load.part == PolynomialLoad::Part::high) word = (word >> 32) | (negative ? ~low_mask(32) : 0);
  return {negative ? -word : word, negative};
}

/// Writes a coefficient from Garner's digits.
class CoefficientWriter {
 public:
  CoefficientWriter(const PolynomialStore& store, unsigned primes)
      : modulus_(store.modulus), primes_(primes), accumulate_(store.accumulate) {
    if (modulus_ == 0) return;
    shift_ = std::countl_zero(modulus_);
    reciprocal_ = static_cast<Word>(~Wide{0} / (modulus_ << shift_));
    Word weight = 1 % modulus_;
    for (unsigned k = 0; k < primes; ++k) {
      weights_[k] = weight;
      weight = mul_mod(weight, prime(k), modulus_);
    }
    minus_product_ = modulus_ - weight;
  }

  [[nodiscard]] TERALIMB_INLINE Word words() const { return modulus_ == 0 ? 3 : 1; }

  /// Digits beyond the primes in use are ignored.
  TERALIMB_INLINE void write(Word v0, Word v1, Word v2, Word* out) const {
    if (primes_ < 3) v2 = 0;
    if (primes_ < 2) v1 = 0;
    const Word top = primes_ == 3 ? v2 : primes_ == 2 ? v1 : v0;
    const bool negative = top > prime(primes_ - 1) / 2;
    if (modulus_ == 0) return write_integer(v0, v1, v2, negative, out);
    Wide sum = static_cast<Wide>(v0) * weights_[0] + static_cast<Wide>(v1) * weights_[1] +
               static_cast<Wide>(v2) * weights_[2] + (negative ? minus_product_ : 0);
    if (accumulate_) sum += static_cast<Wide>(*out) << 32;
    *out = remainder(sum);
  }

 private:
  TERALIMB_INLINE void write_integer(Word v0, Word v1, Word v2, bool negative, Word* out) const {
    // A negative value has its top digit less that digit's prime.
    const auto digit = [&](Word v, unsigned k) {
      return static_cast<std::int64_t>(v - (negative && k + 1 == primes_ ? prime(k) : 0));
    };
    const auto p = [](unsigned k) { return static_cast<std::int64_t>(prime(k)); };
    const SignedWide upper = static_cast<SignedWide>(digit(v2, 2)) * p(1) + digit(v1, 1);
    SignedWide low = static_cast<SignedWide>(static_cast<Word>(upper)) * p(0) + digit(v0, 0);
    auto high = static_cast<Wide>((upper >> 64) * p(0));
    if (accumulate_) {
      low += static_cast<SignedWide>(out[0]) << 32;
      high += ((static_cast<Wide>(out[2]) << 64) | out[1]) << 32;
    }
    high += static_cast<Wide>(low >> 64);
    out[0] = static_cast<Word>(low);
    out[1] = static_cast<Word>(high);
    out[2] = static_cast<Word>(high >> 64);
  }

  /// For `value` below 2^64 times the modulus (Moller and Granlund, "Improved division by
  /// invariant integers", 2011).
  [[nodiscard]] TERALIMB_INLINE Word remainder(Wide value) const {
    const Word divisor = modulus_ << shift_;
    value <<= shift_;
    const Wide estimate = static_cast<Wide>(reciprocal_) * static_cast<Word>(value >> 64) + value;
    Word rest = static_cast<Word>(value) - (static_cast<Word>(estimate >> 64) + 1) * divisor;
    if (rest > static_cast<Word>(estimate)) rest += divisor;
    if (rest >= divisor) rest -= divisor;
    return rest >> shift_;
  }

  Word modulus_;
  unsigned primes_;
  bool accumulate_;
  int shift_ = 0;
  Word reciprocal_ = 0;
  Word weights_[kPrimes] = {};
  Word minus_product_ = 0;
};

/// Residue i of all the rows, for each prime.
template <class Field>
struct LoadCoefficient {
  PolynomialLoad load;
  Planes out;
  Field fields[kPrimes] = {Field::of(0), Field::of(1), Field::of(2)};
  int log_length = std::countr_zero(load.length);

  TERALIMB_INLINE void operator()(Word i) const {
    const Word power = i & (load.length - 1);
    const Word word =
        power < load.in.limbs ? load.in.data[(i >> log_length) * load.in.stride + power] : 0;
    const SignedWord part = coefficient_part(word, load);
    for (unsigned k = 0; k < out.primes; ++k) {
      const auto residue = fields[out.first_prime + k].from_coefficient(part.magnitude);
      out.data[k * out.stride + i] = Field::to_word(part.negative ? -residue : residue);
    }
  }
};

/// Coefficient i of all the polynomials.
template <class Field>
struct StoreCoefficient {
  using Value = typename Field::Value;

  Planes in;
  PolynomialStore store;
  CoefficientWriter writer;
  CrtConstants<Value> crt;
  Field fields[kPrimes] = {Field::of(0), Field::of(1), Field::of(2)};

  static StoreCoefficient of(const Planes& in, const PolynomialStore& store) {
    return {in, store, {store, in.primes}, crt_constants<Field>(std::countr_zero(store.length), 1)};
  }

  TERALIMB_INLINE void operator()(Word i) const {
    const Word item = store.items == 1 ? 0 : i / store.coefficients;
    const Word power = i - item * store.coefficients;
    const bool folds = store.fold != 0 && power + store.coefficients < store.length;
    Value x[kPrimes] = {};
    TERALIMB_UNROLL
    for (unsigned k = 0; k < kPrimes; ++k) {
      if (k >= in.primes) continue;
      const Word* residue = in.data + k * in.stride + item * store.length + power;
      const Value wrapped = folds ? Field::from_word(residue[store.coefficients]) : 0;
      x[k] = Field::from_word(*residue) + (store.fold < 0 ? -wrapped : wrapped);
    }
    Butterflies<Field>::mixed_radix(fields, crt, x);
    writer.write(Field::to_integer(x[0]), Field::to_integer(x[1]), Field::to_integer(x[2]),
                 store.out + i * writer.words());
  }
};

}  // namespace teralimb::kernels
