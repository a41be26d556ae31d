#include "src/expression/simulate.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "src/expression/cost.hpp"
#include "src/expression/run.hpp"
#include "src/expression/steps.hpp"
#include "src/integer/exchange.hpp"
#include "src/integer/large.hpp"
#include "src/integer/memo.hpp"
#include "src/natural/scans.hpp"
#include "src/natural/simulated.hpp"

namespace teralimb::expression {
namespace {

using integer::kSmallLimbs;
using integer::Word;

struct Operand {
  Bounds bounds;
  /// Zero unless it is long.
  Integer placeholder;
};

/// Whether its steps depend only on the sizes of its operands, or on values that are known.
bool is_oblivious(const Step& step, const Operands<Bounds>& operands) {
  switch (step.op) {
    case Op::add:
    case Op::subtract:
    case Op::multiply:
    case Op::divide:
    case Op::sqrt:
    case Op::negate:
    case Op::abs:
      return true;
    case Op::remainder:
      return !step.is_modular;
    case Op::root:
    case Op::power:
    case Op::shift_left:
    case Op::shift_right:
      return !step.is_modular && operands[1].value && operands[1].value->bits() <= 58;
    case Op::factorial:
    case Op::fibonacci:
      return operands[0].value.has_value();
    default:
      return false;
  }
}

/// Steps that take about as much as one that is not oblivious.
void imitate(natural::Context& context, const Step& step, const Operands<Integer>& operands,
             Word result_limbs, const natural::Cost& cost) {
  const auto& [a, b, c] = operands;
  switch (step.op) {
    case Op::decimal:
      integer::read_decimal(step.text.size(), false, [](std::span<std::uint8_t>) {});
      return;
    case Op::gcd:
    case Op::lcm:
    case Op::invert:
    case Op::jacobi: {
      if (a == 0 || b == 0) return;
      // A division, then the matrices of the half-gcd.
      const Integer rest = a.limbs() < b.limbs() ? b % a : a % b;
      const Word limbs = std::min(a.limbs(), b.limbs());
      const Integer matrix = integer::placeholder(2 * limbs);
      natural::simulate_tree(context, limbs / 2, 12);
      return;
    }
    case Op::primorial:
    case Op::binomial:
    case Op::factorial:
      natural::simulate_tree(context, result_limbs);
      return;
    case Op::popcount:
      return integer::with_limbs(a, [](storage::Store&) {});
    default:
      if (cost.products >= 1) return cost.simulate(context);
      if (cost.products == 0) return;
      integer::Calculation linear(cost, a, b);
      measure(context, sum(context, result_limbs, {linear.a().slice, linear.b().slice}));
  }
}

}  // namespace

Integer simulate(natural::Context& context, const Program& program,
                 const std::map<std::string, Bounds>& files, std::map<std::string, Integer> values,
                 BitsOf bits) {
  const auto limbs = [&](const Bounds& x) { return std::max<Word>(limbs_of((x.*bits)()), 1); };
  const auto number = [&](Operand& x) -> Integer {
    if (x.bounds.value) return abs(*x.bounds.value);
    if (x.placeholder != 0) return std::move(x.placeholder);
    const Integer whole = integer::placeholder(limbs(x.bounds));
    // A power of a short number depends on its very bits.
    const double spare_bits = static_cast<double>(whole.bits()) - std::max((x.bounds.*bits)(), 1.0);
    return whole.limbs() > kSmallLimbs
               ? whole
               : whole >> static_cast<Word>(std::max(std::ceil(spare_bits), 0.0));
  };
  auto uses = count_uses(program);
  const auto take = [&](const Step& step, Operands<Operand>& operands) -> Operand {
    if (step.op == Op::name) {
      Integer& value = values[step.text];
      return {files.at(step.text), --uses.at(step.text) == 0 ? std::exchange(value, {}) : value};
    }
    const Operands<Bounds> bounds = {operands[0].bounds, operands[1].bounds, operands[2].bounds};
    Operand result{bounds_of(step, bounds), {}};
    const Word result_limbs = limbs(result.bounds);
    const natural::Cost cost = cost_of(step, bounds, result.bounds, bits);
    const bool is_long = result_limbs > kSmallLimbs;
    if (!is_long && cost.limbs <= kSmallLimbs &&
        limbs(bounds[0]) * step.operands() <= kSmallLimbs) {
      context.simulation()->batches(cost.work());
      return result;
    }

    Operands<Integer> given;
    for (unsigned i = 0; i < step.operands(); ++i) given[i] = number(operands[i]);
    if (is_oblivious(step, bounds) && result_limbs <= plan::kMaxLimbs / 8) {
      result.placeholder = integer::memo(
          subexpression_name(0), [&] { return integer::Integers{abs(compute(step, given))}; })[0];
      // What holds the result is its operand.
      context.job().drop(subexpression_name(0));
    } else {
      imitate(context, step, given, result_limbs, cost);
    }
    // Limbs may cancel, which only the bounds know.
    const Word found_limbs = result.placeholder.limbs();
    if (!is_long ||
        std::max(found_limbs, result_limbs) > std::min(found_limbs, result_limbs) / 32 * 33) {
      result.placeholder = 0;
      if (is_long) result.placeholder = integer::placeholder(result_limbs);
    }
    return result;
  };
  Operand result = run_steps<Operand>(program, take);
  return number(result);
}

}  // namespace teralimb::expression
