#pragma once

#include "kernels/common/check_prime.hpp"
#include "teralimb/error.hpp"

namespace teralimb::product {

/// A number modulo `kCheckPrime`, gathered from its pieces in any order.
class Residue {
 public:
  using Word = kernels::Word;

  Residue() = default;
  explicit Residue(Word value) : value_(value) {}

  /// Adds a piece, given by its own residue, that starts at limb `first_limb`.
  void add(Word piece, Word first_limb = 0) {
    value_ = kernels::check_multiply_add(piece, kernels::limb_weight(first_limb), value_) %
             kernels::kCheckPrime;
  }

  void subtract(Word piece, Word first_limb) { add(kernels::kCheckPrime - piece, first_limb); }

  [[nodiscard]] Word value() const { return value_; }

 private:
  Word value_ = 0;
};

inline void check_product(kernels::Word a, kernels::Word b, kernels::Word product) {
  if (kernels::mul_mod(a, b, kernels::kCheckPrime) != product) {
    throw Error(ErrorCode::wrong_result,
                "the product failed its residue check, which points to faulty RAM, disk or GPU, or "
                "to an operand that changed meanwhile; run it again, and report it if it recurs");
  }
}

}  // namespace teralimb::product
