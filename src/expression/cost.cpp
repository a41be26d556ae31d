#include "src/expression/cost.hpp"

#include <algorithm>
#include <utility>

#include "src/integer/access.hpp"
#include "src/integer/exchange.hpp"
#include "src/natural/modulus.hpp"
#include "src/natural/products.hpp"
#include "src/natural/radix.hpp"

namespace teralimb::expression {
namespace {

using natural::Cost;

/// A step's sizes, in limbs.
struct Sizes {
  std::uint64_t a = 0;
  std::uint64_t b = 0;
  std::uint64_t c = 0;
  std::uint64_t result = 0;
};

bool is_power_of_two(const Bounds& x) {
  return x.value && mpz_popcount(integer::Access::mpz(abs(*x.value))) == 1;
}

/// Follows the stack of a program's values, at one end of their bounds.
class Side {
 public:
  Side(Tally& tally, BitsOf bits) : tally_(tally), bits_(bits) {}

  /// A count of -1 lets go of it.
  void hold(const Bounds& x, double count = 1) {
    held_limbs_ += count * static_cast<double>(limbs(x));
  }

  void take(const Step& step, const Operands<Bounds>& operands, const Bounds& result) {
    tally_.add(cost_of(step, operands, result, bits_), held_limbs_);
    for (unsigned i = 0; i < step.operands(); ++i) hold(operands[i], -1);
    hold(result);
  }

 private:
  [[nodiscard]] std::uint64_t limbs(const Bounds& x) const { return limbs_of((x.*bits_)()); }

  Tally& tally_;
  BitsOf bits_;
  double held_limbs_ = 0;
};

void require_room(const Step& step, const Bounds& result) {
  if (result.value || step.op == Op::name) return;
  try {
    integer::require_room(result.least_bits());
  } catch (const Error& error) {
    throw error_at(step.column, error.what(), error.code());
  }
}

}  // namespace

std::uint64_t limbs_of(double bits) {
  return static_cast<std::uint64_t>(std::ceil(std::min(bits / 64, 0x1p50)));
}

Cost cost_of(const Step& step, const Operands<Bounds>& operands, const Bounds& result,
             BitsOf bits) {
  const auto of = [&](unsigned i) {
    return i < step.operands() ? limbs_of((operands[i].*bits)()) : 0;
  };
  const Sizes limbs{of(0), of(1), of(2), limbs_of((result.*bits)())};
  const double b_bits = std::min((operands[1].*bits)(), 0x1p56);
  Cost linear = natural::scan_cost(limbs.result);
  const std::uint64_t half = limbs.result / 2 + 1;
  if (step.op == Op::powmod || (step.op == Op::remainder && step.is_modular)) {
    const Cost cost = natural::modular_product_cost(limbs.c);
    // A window's powers are held too.
    return {cost.limbs, cost.products * b_bits, cost.numbers + std::min(b_bits / 8, 16.0)};
  }
  const std::uint64_t longer = std::max(limbs.a, limbs.b);
  const std::uint64_t shorter = std::min(limbs.a, limbs.b) + 1;
  switch (step.op) {
    case Op::decimal:
      return natural::from_words_cost(limbs.result);
    case Op::value:
    case Op::name:
    case Op::negate:
    case Op::bits:
    case Op::abs:
    case Op::min:
    case Op::max:
      return {};
    case Op::popcount:
      return {limbs.a, linear.products, 0};
    case Op::multiply:
      return natural::multiply_cost(limbs.a, limbs.b);
    case Op::divide:
    case Op::remainder:
      return natural::divide_cost(limbs.a, limbs.b);
    case Op::sqrt:
      return natural::root_cost(limbs.result);
    case Op::power:
      return step.is_modular || is_power_of_two(operands[0]) ? linear : Cost{half, 1.5, 5};
    case Op::fibonacci:
      return {half, 2.5, 7};
    case Op::gcd:
    case Op::lcm:
    case Op::invert:
    case Op::jacobi:
      // A division, then about two products of the shorter at each level of the half-gcd.
      return {longer,
              1 + 2 * std::log2(shorter) * static_cast<double>(shorter) /
                      static_cast<double>(longer + 1),
              10};
    case Op::root:
      return {limbs.a / 2 + 1, 4, 10};
    case Op::primorial:
    case Op::binomial:
    case Op::factorial:
      return {half, std::log2(static_cast<double>(half)), 8};
    case Op::shift_right:
      return {limbs.a, linear.products, 3};
    default:
      return linear;
  }
}

void Tally::add(const Cost& cost, double held_limbs) {
  const auto limbs = static_cast<double>(cost.limbs);
  largest_limbs_ = std::max(largest_limbs_, cost.limbs);
  work_ += cost.work();
  peak_limbs_ = std::max(peak_limbs_, held_limbs + cost.numbers * limbs);
}

Cost Tally::cost() const {
  const auto limbs = static_cast<double>(largest_limbs_);
  return {largest_limbs_, work_ / (2 * limbs), peak_limbs_ / limbs};
}

Estimate estimate(const Program& program, const std::map<std::string, Bounds>& files,
                  double plannable_bits) {
  Estimate found;
  Side least(found.least, &Bounds::least_bits);
  Side most(found.most, &Bounds::most_bits);
  for (const auto& file : files) {
    least.hold(file.second);
    most.hold(file.second);
  }
  auto uses = count_uses(program);
  const auto take = [&](const Step& step, const Operands<Bounds>& operands) {
    const auto file = step.op == Op::name ? files.find(step.text) : files.end();
    // At its last use, a file's value is handed over.
    if (file != files.end() && --uses.at(step.text) == 0) return file->second;
    Bounds result = file != files.end() ? file->second : bounds_of(step, operands);
    if (result.least_bits() > plannable_bits) require_room(step, result);
    least.take(step, operands, result);
    most.take(step, operands, result);
    return result;
  };
  found.result = run_steps<Bounds>(program, take);
  return found;
}

}  // namespace teralimb::expression
