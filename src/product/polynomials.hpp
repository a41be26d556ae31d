#pragma once

#include "src/product/batch.hpp"

namespace teralimb::product {

/// Products of polynomials of given lengths, and the transforms that they take.
class PolynomialProduct {
 public:
  /// `wrap` is +1 for a cyclic product, -1 for a negacyclic one, else 0. A `modulus` of 0 stands
  /// for signed integers.
  PolynomialProduct(Word a_length, Word b_length, Word product_length, int wrap, Word modulus,
                    bool square);

  /// All but its items and their tier.
  [[nodiscard]] plan::BatchJob job() const;

  void operator()(const Lot& lot) const;

 private:
  Word a_length_;
  Word b_length_;
  Word product_length_;
  int wrap_;
  Word modulus_;
  /// Whether the transform itself wraps. If not, a plain product is folded afterwards.
  bool transform_wraps_;
  Word points_;
  unsigned primes_ = 1;
  /// Whether the second factor goes in two halves.
  bool halves_ = false;
  bool square_;
};

}  // namespace teralimb::product
