#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace teralimb::real {

/// What a step takes, in units that each grow in their own way with the precision. The figures come
/// from counting the work that steps report, from 3e5 to 1e9 places.
struct StepCost {
  /// In products: a step of a mean, which is one of them and a root.
  static constexpr double kEachMean = 4.8;

  /// Of two numbers of the full precision.
  double products = 0;
  /// Arithmetic-geometric means of two numbers near 1.
  double means = 0;
  /// Sums of the Chudnovskys' series.
  double series = 0;

  /// The limbs of all its products, over those of one full product.
  [[nodiscard]] double work(std::uint64_t bits) const {
    const double doublings = std::log2(static_cast<double>(bits));
    return products + means * kEachMean * (doublings - 5) +
           series * 2.2 * std::pow(std::max(doublings - 11, 1.0), 1.25);
  }
  /// In full products. The short ones of a series cost less for each limb.
  [[nodiscard]] double time(std::uint64_t bits) const {
    return StepCost{products, means, 0.7 * series}.work(bits);
  }
};

}  // namespace teralimb::real
