#pragma once

#include <functional>
#include <optional>

#include "src/integer/exchange.hpp"
#include "src/integer/large.hpp"

namespace teralimb::constants {

using kernels::Word;

/// The first places of an irrational number from 1 to 9, truncated and checked.
class Places {
 public:
  /// The number times 2^bits, to within 2.
  using Approximate = std::function<Integer(Word bits)>;

  /// The bits that hold the places, in whole limbs.
  static Word bits_for(Word places, unsigned radix);

  /// Asks for more bits for as long as a run of 9s or 0s leaves the last place in doubt.
  Places(Word places, unsigned radix, const Approximate& approximate);

  /// The digit before the point, the point and the places.
  void write(const integer::TextSink& sink) const;

  /// All the digits as one integer, modulo `kHashPrime`.
  [[nodiscard]] Word hash() const { return hash_; }

 private:
  bool settle_hex(const Integer& value, Word bits);
  bool settle_decimal(const Integer& value, Word bits, Word guard_bits);

  Word places_;
  unsigned radix_;
  Word whole_ = 0;
  Word hash_ = 0;
  /// All the digits, in radix 16.
  Integer digits_;
  /// The places, padded to whole words, in radix 10.
  integer::Slice words_;
  Word words_residue_ = 0;
};

}  // namespace teralimb::constants
