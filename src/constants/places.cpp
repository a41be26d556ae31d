#include "src/constants/places.hpp"

#include <algorithm>

#include "kernels/common/check_prime.hpp"
#include "src/integer/digits.hpp"
#include "src/integer/estimates.hpp"
#include "src/integer/radix.hpp"
#include "src/integer/scans.hpp"

namespace teralimb::constants {
namespace {

using kernels::ceil_div;
using kernels::kCheckPrime;
using kernels::kHashPrime;
using kernels::kWordDigits;
using kernels::mul_mod;
using kernels::pow_mod;

Word words_for(Word places) { return std::max<Word>(ceil_div(places, kWordDigits), 1); }

Word low_limb(const Integer& x) {
  Word limb = 0;
  x.to_limbs({&limb, 1});
  return limb;
}

/// Whether bits that are within 3 of the true ones could have borrowed or carried.
bool is_in_doubt(const Integer& guard, Word bits) {
  return guard < 4 || guard + 4 >= Integer(1) << bits;
}

}  // namespace

Word Places::bits_for(Word places, unsigned radix) {
  return 64 * (radix == 16 ? places / 16 + 1 : integer::limbs_for_words(words_for(places)));
}

Places::Places(Word places, unsigned radix, const Approximate& approximate)
    : places_(places), radix_(radix) {
  for (Word guard_bits = 64;; guard_bits *= 2) {
    const Word bits = bits_for(places, radix) + guard_bits;
    const Integer value = approximate(bits);
    whole_ = low_limb(value >> bits);
    if (radix == 16 ? settle_hex(value, bits) : settle_decimal(value, bits, guard_bits)) return;
  }
}

bool Places::settle_hex(const Integer& value, Word bits) {
  const Word guard_bits = bits - 4 * places_;
  if (is_in_doubt(low_bits(value, guard_bits), guard_bits)) return false;
  digits_ = value >> guard_bits;
  hash_ = low_limb(digits_ % kHashPrime);
  return true;
}

bool Places::settle_decimal(const Integer& value, Word bits, Word guard_bits) {
  const Word words = words_for(places_);
  const Word digits = words * kWordDigits;
  // The tree never forms the digits as one integer, so this product is a check of its own.
  Integer scaled = value * pow(5, digits) >> (bits - digits - guard_bits);
  const Integer guard = low_bits(scaled, guard_bits);
  if (is_in_doubt(guard, guard_bits)) return false;
  scaled >>= guard_bits;
  const Word expected = integer::Calculation(words, 0, scaled).a().residue;
  scaled = 0;

  integer::Calculation c(words, integer::decimal_effort(words).products / 2, value);
  const auto of_whole = [&](Word modulus) {
    return mul_mod(whole_, pow_mod(10, digits, modulus), modulus);
  };
  words_residue_ = (expected + kCheckPrime - of_whole(kCheckPrime)) % kCheckPrime;
  words_ = c.checked([&] {
    integer::Slice all = fraction_to_words(c.bench(), c.a().slice.low(bits / 64),
                                           low_limb(guard >> (guard_bits - 64)), words);
    integer::require_check(decimal_residue(c.bench(), all, kCheckPrime) == words_residue_,
                           "conversion to decimal");
    return all;
  });

  const Word padding = digits - places_;
  const Word scale = pow_mod(10, padding, ~Word{0});
  const Word dropped = c.bench().download(words_.top(1))[0] % scale % kHashPrime;
  hash_ = mul_mod(
      of_whole(kHashPrime) + decimal_residue(c.bench(), words_, kHashPrime) + kHashPrime - dropped,
      kernels::inverse_mod(scale % kHashPrime, kHashPrime), kHashPrime);
  return true;
}

void Places::write(const integer::TextSink& sink) const {
  sink(std::to_string(whole_) + ".");
  if (radix_ == 16) return integer::write_hex(digits_, places_, sink);
  Word left = places_;
  integer::Calculation c(words_.limbs, 0);
  spell_words(c.bench(), words_, words_residue_, [&](std::string_view text) {
    text = text.substr(0, left);
    left -= text.size();
    if (!text.empty()) sink(text);
  });
}

}  // namespace teralimb::constants
