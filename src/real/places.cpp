#include "src/real/places.hpp"

#include <algorithm>
#include <optional>

#include "kernels/common/check_prime.hpp"
#include "src/integer/digits.hpp"
#include "src/integer/memo.hpp"
#include "src/natural/radix.hpp"
#include "src/natural/residues.hpp"
#include "src/natural/scans.hpp"
#include "src/real/ball.hpp"

namespace teralimb::real {
namespace {

using integer::low_limb;
using kernels::ceil_div;
using kernels::kCheckPrime;
using kernels::kHashPrime;
using kernels::kWordDigits;
using kernels::mul_mod;
using kernels::pow_mod;

Word words_for(Word places) { return std::max<Word>(ceil_div(places, kWordDigits), 1); }

/// Whether bits that are within 3 of the true ones could have borrowed or carried.
bool is_in_doubt(const Integer& guard, Word bits) {
  return guard < 4 || guard + 4 >= Integer(1) << bits;
}

/// The digit before the point, in its place among so many more.
Word whole_residue(Word whole, Word digits, Word modulus) {
  return mul_mod(whole, pow_mod(10, digits, modulus), modulus);
}

Integer times_radix(const Integer& x, Word places, unsigned radix) {
  return radix == 16 ? x << 4 * places : x * pow(5, places) << places;
}

/// These two give the value of `Places::name`, unless the last place is in doubt.
std::optional<job::Value> hex_places(const Integer& value, Word bits, Word places) {
  const Word guard_bits = bits - 4 * places;
  if (is_in_doubt(low_bits(value, guard_bits), guard_bits)) return std::nullopt;
  return integer::to_value({value >> guard_bits});
}

std::optional<job::Value> decimal_places(const Integer& value, Word bits, Word guard_bits,
                                         Word places) {
  const Word words = words_for(places);
  const Word whole = low_limb(value >> bits);
  integer::Calculation c(natural::fraction_cost(words), value);
  return c.checked([&]() -> std::optional<job::Value> {
    const auto found = fraction_to_words(c.context(), c.a(), words, guard_bits / 64);
    if (!found) return std::nullopt;
    const Word expected = natural::residues::minus(
        found->residue, whole_residue(whole, words * kWordDigits, kCheckPrime));
    natural::require_check(c.context(),
                           decimal_residue(c.context(), found->words, kCheckPrime) == expected,
                           "conversion to decimal");
    return job::Value{{whole}, {{found->words, expected, true}}};
  });
}

}  // namespace

Word Places::bits_for(Word places, unsigned radix) {
  return 64 * (radix == 16 ? places / 16 + 1 : natural::limbs_for_words(words_for(places)));
}

Places::Places(Constant constant, Word places, unsigned radix, const Approximate& approximate)
    : places_(places), radix_(radix) {
  integer::Calculation c({});
  const job::Value settled = c.context().job().memo(name(constant, places, radix), [&] {
    for (Word guard_bits = 64;; guard_bits *= 2) {
      const Word bits = bits_for(places, radix) + guard_bits;
      const Integer value = approximate(bits);
      std::optional<job::Value> found = radix == 16
                                            ? hex_places(value, bits, places)
                                            : decimal_places(value, bits, guard_bits, places);
      if (found) return std::move(*found);
    }
  });
  if (radix == 16) {
    take_digits(integer::from_value(settled).at(0));
  } else {
    take_words(settled.limbs.at(0), settled.words.at(0), false);
  }
}

Places::Places(const Fraction& x, Word places, unsigned radix) : Places(places, radix) {
  take_digits(times_radix(x.numerator, places, radix) / x.denominator);
}

std::optional<Places> Places::of(const Real& x, Word places, unsigned radix) {
  Places result(places, radix);
  const Word bits = bits_for(places, radix) + 64;
  const auto point = static_cast<std::int64_t>(bits);
  const std::int64_t error = magnitude(x.radius());
  if (error > 2) return std::nullopt;
  // A negative number that may have only zeros has no sign, which the other way sees.
  const bool is_negative = x.mantissa().sign() < 0;
  if (radix == 10 && error <= -point &&
      (!is_negative || magnitude(lower(x)) > -3 * static_cast<std::int64_t>(places))) {
    Integer value = shifted(abs(x.mantissa()), x.exponent() + point);
    const Integer whole = value >> bits;
    if (value.bits() <= bits || value.bits() > bits + 3)
      value = low_bits(value, bits) + (Integer(1) << bits);
    if (const std::optional<job::Value> found = decimal_places(value, bits, 64, places)) {
      result.take_words(found->limbs.at(0), whole, is_negative);
      return result;
    }
  }
  const std::int64_t unit = std::max(x.radius().mantissa == 0 ? x.exponent() : x.radius().exponent,
                                     -8 * point - (1 << 20));
  // Bits below the unit are a unit more of doubt.
  const Radius radius =
      x.exponent() < unit && x.mantissa() != 0 ? plus(x.radius(), two_to(unit)) : x.radius();
  const Integer reach = radius.exponent < unit ? Integer(radius.mantissa)
                                               : shifted(radius.mantissa, radius.exponent - unit);
  const Integer middle = shifted(x.mantissa(), x.exponent() - unit);
  const Integer least = shifted(times_radix(middle - reach, places, radix), unit);
  if (least != shifted(times_radix(middle + reach, places, radix), unit)) return std::nullopt;
  result.take_digits(least);
  return result;
}

void Places::require_valid(Word places, unsigned radix) {
  constexpr Word kMaxPlaces = 10'000'000'000'000'000;
  if (radix != 10 && radix != 16) reject("a constant's radix is 10 or 16");
  if (places > kMaxPlaces) reject("a constant has at most 1e16 places");
}

void Places::take_digits(const Integer& scaled) {
  digits_ = abs(scaled);
  hash_ = low_limb(digits_ % kHashPrime);
  Integer whole;
  if (radix_ == 16) {
    whole = digits_ >> 4 * places_;
  } else {
    const Integer unit = times_radix(1, places_, radix_);
    Division parts = divide(digits_, unit);
    whole = std::move(parts.quotient);
    digits_ = parts.remainder + unit;
  }
  lead_ = std::string(scaled < 0 ? "-" : "") + whole.to_string(radix_) + ".";
}

void Places::take_words(const job::Limbs& words, const Integer& whole, bool is_negative) {
  lead_ = std::string(is_negative ? "-" : "") + whole.to_string() + ".";
  const Word whole_hash = low_limb(whole % kHashPrime);
  words_ = words.slice;
  words_residue_ = words.residue.value();
  integer::Calculation c({});
  const Word digits = words_.limbs * kWordDigits;
  const Word scale = pow_mod(10, digits - places_, ~Word{0});
  const Word dropped = c.context().download(words_.top(1))[0] % scale % kHashPrime;
  hash_ = mul_mod(whole_residue(whole_hash, digits, kHashPrime) +
                      decimal_residue(c.context(), words_, kHashPrime) + kHashPrime - dropped,
                  kernels::inverse_mod(scale % kHashPrime, kHashPrime), kHashPrime);
}

void Places::write(const integer::TextSink& sink, const integer::TextSkip& skip) const {
  sink(lead_);
  if (radix_ == 16) return integer::write_hex(digits_, places_, sink);
  if (digits_ != 0) {
    bool is_first = true;
    return integer::write_decimal(
        digits_,
        [&](std::string_view text) {
          if (!text.empty() && std::exchange(is_first, false)) text.remove_prefix(1);
          if (!text.empty()) sink(text);
        },
        skip);
  }
  Word left = places_;
  integer::Calculation c({});
  integer::spell_words(
      c.context(), words_, words_residue_,
      [&](std::string_view text) {
        text = text.substr(0, left);
        left -= text.size();
        if (!text.empty()) sink(text);
      },
      [&](Word characters) {
        const storage::View skipped = skip ? skip(characters) : storage::View{};
        if (skipped.store != nullptr) left -= characters;
        return skipped;
      });
}

}  // namespace teralimb::real

namespace teralimb {

std::string Real::to_string(std::uint64_t places, unsigned radix) const {
  real::Places::require_valid(places, radix);
  std::string text = integer::text_with_room(places + 2, "`write_digits`");
  const std::optional<real::Places> settled = real::Places::of(*this, places, radix);
  if (!settled) {
    real::reject("the interval does not settle " + std::to_string(places) +
                 " places; ask for fewer, or compute with more bits");
  }
  settled->write([&](std::string_view piece) { text += piece; });
  return text;
}

}  // namespace teralimb
