#include "src/integer/approximate.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "src/integer/memo.hpp"
#include "src/natural/newton.hpp"
#include "src/natural/scans.hpp"

namespace teralimb::integer {
namespace {

/// Newton's step from so many more than half the bits leaves an error far below the last.
constexpr Word kGuardBits = 96;

/// One step of Newton's iteration for `inverse_root`. With y that to `half` bits, and e = 1 -
/// square
/// * y^2, the root is y * (1 + e / 2).
class RootStep {
 public:
  RootStep(Word square, Word half) : half_(half), y_(inverse_root(square, half)) {
    error_ = memo({"error of inverse root", {square, half, residue_of(y_)}}, [&] {
      const Word bits = half + std::bit_width(square) / 2 + 4;
      return Integers{add_shifted(1, 2 * half, -(y_ * y_ * square), 0, 0, bits)};
    })[0];
  }

  [[nodiscard]] const Integer& y() const { return y_; }

  /// `multiple`, which is one of y, as the same of the root, times 2^bits.
  [[nodiscard]] Integer corrected(const Integer& multiple, Word bits) const {
    const Word unseen = multiple.bits() - std::min(multiple.bits(), half_ + 1);
    const Word point = 2 * half_ + 1 - unseen;
    return add_shifted(multiple, point, (multiple >> unseen) * error_, 0, point + half_ - bits);
  }

 private:
  Word half_;
  Integer y_;
  Integer error_;
};

}  // namespace

Integer add_shifted(const Integer& a, Word a_shift, const Integer& b, Word b_shift, Word cut,
                    std::optional<Word> bits) {
  const Word whole_bits = std::max(a.bits() + a_shift, b.bits() + b_shift) + 1;
  if (whole_bits <= 64 * kSmallLimbs || (a.sign() == 0 && b.sign() == 0)) {
    const Integer whole = (a << a_shift) + (b << b_shift);
    return whole.sign() < 0 ? -(-whole >> cut) : whole >> cut;
  }
  Calculation c(natural::scan_cost(whole_bits / 64), a, b);
  return c.checked([&] {
    const natural::Signed sum =
        add_shifted(c.context(), {c.a(), a_shift, a.sign() < 0}, {c.b(), b_shift, b.sign() < 0},
                    cut, bits.value_or(whole_bits - std::min(whole_bits, cut)));
    return c.result(sum.magnitude, sum.negative);
  });
}

Integer approximate_quotient(const Integer& a, Word shift, const Integer& b) {
  const Word bits = a.bits() + shift - std::min(a.bits() + shift, b.bits());
  if (std::min(bits, b.bits()) <= kMostExactBits || a.sign() == 0) return (a << shift) / b;
  Calculation c(natural::divide_cost(b.limbs() + bits / 64, b.limbs()), a, b);
  return c.checked([&] {
    return c.result(approximate_quotient(c.context(), c.a(), shift, c.b()), a.sign() < 0);
  });
}

Integer inverse_root(Word square, Word bits) {
  if (bits <= kMostExactBits) return sqrt((Integer(1) << 2 * bits) / square);
  return memo({"inverse root", {square, bits}}, [&]() -> Integers {
    const RootStep step(square, bits / 2 + kGuardBits);
    return {step.corrected(step.y(), bits)};
  })[0];
}

Integer divided_by_root(Integer x, Word square) {
  const RootStep step(square, x.bits() / 2 + kGuardBits);
  const Integer multiple = memo("a b", {&x, &step.y()}, [&] { return x * step.y(); });
  x = 0;
  return step.corrected(multiple, 0);
}

}  // namespace teralimb::integer
