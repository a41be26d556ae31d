#pragma once

#include <functional>
#include <optional>
#include <string>

#include "src/integer/exchange.hpp"
#include "src/integer/large.hpp"
#include "teralimb/constants.hpp"
#include "teralimb/real.hpp"
#include "teralimb/series.hpp"

namespace teralimb::real {

using kernels::Word;

/// The first places of a number, truncated toward zero and checked.
class Places {
 public:
  /// A number from 1 to 9, times 2^bits, to within 2.
  using Approximate = std::function<Integer(Word bits)>;

  /// The bits that hold the places, in whole limbs.
  static Word bits_for(Word places, unsigned radix);

  /// Asks for more bits for as long as a run of 9s or 0s leaves the last place in doubt.
  Places(Constant constant, Word places, unsigned radix, const Approximate& approximate);

  Places(const Fraction& x, Word places, unsigned radix);

  /// None unless all of the interval has the same digits.
  static std::optional<Places> of(const Real& x, Word places, unsigned radix);

  /// Throws unless there can be so many places in this radix.
  static void require_valid(Word places, unsigned radix);

  /// In radix 16, all the digits as an `Integer`. In radix 10, the digit before the point as a
  /// word, and the places as checked decimal words.
  static job::Name name(Constant constant, Word places, unsigned radix) {
    return {"places", {static_cast<Word>(constant), places, radix}};
  }

  [[nodiscard]] double bytes() const { return static_cast<double>(places_ + lead_.size()); }
  [[nodiscard]] Word count() const { return places_; }
  /// The sign, the integer part and the point.
  [[nodiscard]] const std::string& lead() const { return lead_; }
  /// Those, and then the places.
  void write(const integer::TextSink& sink, const integer::TextSkip& skip = {}) const;

  /// All the digits as one integer, modulo `kHashPrime`.
  [[nodiscard]] Word hash() const { return hash_; }

 private:
  Places(Word places, unsigned radix) : places_(places), radix_(radix) {}

  /// The number times radix^places.
  void take_digits(const Integer& scaled);
  void take_words(const job::Limbs& words, const Integer& whole, bool is_negative);

  Word places_;
  unsigned radix_;
  std::string lead_;
  Word hash_ = 0;
  /// The places are its last digits. In radix 10 they follow a 1, or else it is zero.
  Integer digits_;
  /// The places, padded to whole words, in radix 10 if `digits_` is zero.
  integer::Slice words_;
  Word words_residue_ = 0;
};

}  // namespace teralimb::real
