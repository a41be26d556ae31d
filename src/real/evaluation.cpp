#include "src/real/evaluation.hpp"

#include <algorithm>
#include <cmath>

#include "src/integer/approximate.hpp"
#include "src/integer/exchange.hpp"
#include "src/real/formulas.hpp"

namespace teralimb::real {
namespace {

/// A probe takes up to so many bits, and the last try so many more than twice the first.
constexpr Word kMostProbeBits = 1 << 16;
/// The numbers of its precision that one step holds at most.
constexpr double kStepNumbers = 20;
/// The scratch that its products are held to beside the live ones.
constexpr double kProductNumbers = 7.5;
constexpr double kSeriesNumbers = 4.7;
constexpr double kConversionProducts = 6;

/// Of those, about the ones that are alive during its longest products.
double live_numbers(const StepCost& cost) {
  return cost.products > 10 ? 7.5 : cost.series != 0 ? kSeriesNumbers : 3;
}

Real placeholder(Word bits) { return expected(Real(integer::placeholder(bits / 64 - 1), bits), 1); }

/// The parts that a step's cost counts, in place of the step. Its longest numbers have so many
/// times the precision.
void imitate(product::Simulation& simulation, const StepCost& cost, double width, Word bits) {
  // The top of a series' tree is joined by products of intervals.
  constexpr double kSeriesProducts = 3;
  const auto hold = [&](double numbers) {
    integer::Integers held;
    for (int i = 0; i + 0.5 < numbers; ++i) held.push_back(integer::placeholder(bits / 64));
    return held;
  };
  const double numbers = width * live_numbers(cost);
  integer::Integers held = hold(numbers - kSeriesNumbers);
  simulation.repeat(0.9 * cost.series, [&] { chudnovsky_sum(bits); });
  held.clear();
  held = hold(numbers - 4);
  const Real a = placeholder(bits);
  const Real b = placeholder(bits);
  simulation.repeat(StepCost{0, cost.means}.work(bits) / StepCost::kEachMean, [&] {
    const Reals means = {a + b, sqrt(a * b)};
  });
  simulation.repeat(cost.products + kSeriesProducts * cost.series,
                    [&] { const Real product = a * b; });
}

/// In memory a step's cost tells its time, and sooner than its own code would.
Real simulated(product::Simulation& simulation, const Graph::Step& step, const Reals& operands,
               Word bits) {
  const bool is_run =
      !simulation.is_resident() && !step.holds_large && bits > integer::kMostExactBits;
  try {
    if (is_run) {
      const Real result = step.compute(operands, bits);
      return result.mantissa() != 0 ? result : placeholder(bits);
    }
  } catch (const Error& refusal) {
    // A placeholder is not the true operand, and its huge powers overflow.
    if (refusal.code() != ErrorCode::invalid_argument) throw;
  }
  simulation.as_work(natural::Cost{bits / 64, step.cost.work(bits)}.work(), [&] {
    imitate(simulation, step.cost, step.constant != nullptr ? step.constant->width : 1, bits);
  });
  return placeholder(bits);
}

job::Name step_name(Word step, Word precision) { return {"real step", {step, precision}}; }

}  // namespace

Evaluation::Evaluation(Formula formula, Word places, unsigned radix, bool verifies, job::Job& job)
    : formula_(std::move(formula)),
      places_(places),
      radix_(radix),
      verifies_(verifies),
      job_(job),
      precision_(Places::bits_for(places, radix) + 2 * kGuardBits) {
  if (verifies && constant() == nullptr) {
    std::string names;
    for (const NamedConstant& row : named_constants()) names.append(" ").append(row.name);
    reject("only a named constant can be verified by a second formula; they are" + names);
  }
  if (const std::optional<Fraction>& exact = formula_.value.exact) {
    magnitude_ = static_cast<std::int64_t>(exact->numerator.bits() - exact->denominator.bits()) + 1;
    cost_ = {(precision_ + exact->numerator.bits()) / 64, 2 * kConversionProducts, kStepNumbers};
    cost_.steps = [this](natural::Context& context) { simulate_fraction(context); };
    return;
  }
  magnitudes_.resize(formula_.value.step + 1);
  probe();

  const std::vector<Graph::Step>& steps = formula_.graph.steps();
  cost_ = {precision_ / 64, kConversionProducts};
  cost_.scratch_numbers = 1 + kProductNumbers;
  if (verifies) cost_.products += constant()->second.cost.time(precision_);
  // From the last step back, a value is held from its last use until its own step.
  std::vector<bool> is_held(steps.size());
  is_held[formula_.value.step] = true;
  double held = 1;
  for (std::size_t i = steps.size(); i-- != 0;) {
    if (!is_held[i]) continue;
    for (const std::size_t operand : steps[i].operands) {
      if (!is_held[operand]) ++held;
      is_held[operand] = true;
    }
    const double width = steps[i].constant != nullptr ? steps[i].constant->width : 1;
    cost_.scratch_numbers = std::max(
        cost_.scratch_numbers, held - 1 + width * live_numbers(steps[i].cost) + kProductNumbers);
    cost_.numbers = std::max(cost_.numbers, held-- + width * kStepNumbers);
    value_products_ += steps[i].cost.time(precision_);
  }
  cost_.products += value_products_;
  cost_.steps = [this](natural::Context& context) { simulate(context); };
}

void Evaluation::simulate(natural::Context& context) const {
  const std::vector<Graph::Step>& steps = formula_.graph.steps();
  std::vector<Word> uses = count_uses([](std::size_t) { return false; });
  std::vector<Real> values(uses.size());
  context.job().enter("value");
  for (std::size_t i = 0; i < uses.size(); ++i) {
    if (uses[i] == 0) continue;
    Reals operands;
    for (const std::size_t operand : steps[i].operands)
      operands.push_back(--uses[operand] == 0 ? std::exchange(values[operand], {})
                                              : values[operand]);
    // Beyond these, a function's loops could be as long as a placeholder is far from its true
    // value.
    const std::int64_t magnitude = std::clamp<std::int64_t>(magnitudes_[i], -8, 8);
    values[i] = to_reals(integer::memo(step_name(i, precision_), [&] {
      return to_integers(
          {expected(simulated(*context.simulation(), steps[i], operands, precision_), magnitude)});
    }))[0];
    for (const std::size_t operand : steps[i].operands) {
      if (uses[operand] == 0) context.job().drop(step_name(operand, precision_));
    }
  }
  if (verifies_) {
    context.job().enter("verify");
    const Method& second = constant()->second;
    const auto compute = [&](const Reals&, Word bits) { return second.compute(bits); };
    simulated(*context.simulation(), {"", second.cost, compute, {}, constant()}, {}, precision_);
  }
  context.job().enter("conversion");
  const std::optional<Places> places = Places::of(values.back(), places_, radix_);
  context.job().enter("write");
  if (places) places->write([](std::string_view) {});
}

void Evaluation::simulate_fraction(natural::Context& context) const {
  const auto like = [](const Integer& x) {
    return x.limbs() > integer::kSmallLimbs ? integer::placeholder(x.limbs()) : abs(x);
  };
  const Fraction& x = formula_.value.exact.value();
  context.job().enter("conversion");
  const Places places({like(x.numerator), like(x.denominator)}, places_, radix_);
  context.job().enter("write");
  places.write([](std::string_view) {});
}

std::vector<Word> Evaluation::count_uses(const std::function<bool(std::size_t)>& is_saved) const {
  std::vector<Word> uses(formula_.value.step + 1);
  uses.back() = 1;
  for (std::size_t i = uses.size(); i-- != 0;) {
    if (uses[i] == 0 || is_saved(i)) continue;
    for (const std::size_t operand : formula_.graph.steps()[i].operands) ++uses[operand];
  }
  return uses;
}

const NamedConstant* Evaluation::constant() const {
  return formula_.value.exact ? nullptr : formula_.graph.steps()[formula_.value.step].constant;
}

Word Evaluation::lead_bytes() const {
  const double bits_each = radix_ == 16 ? 4 : 3.32;
  return 3 +
         static_cast<Word>(static_cast<double>(std::max<std::int64_t>(magnitude_, 0)) / bits_each);
}

std::vector<std::string> Evaluation::checks() const {
  std::vector<std::string> checks = {"residues of the arithmetic and the conversion"};
  if (!formula_.value.exact) checks.emplace_back("an interval that settles every digit");
  if (verifies_) {
    checks.push_back(std::string(constant()->first.name) + " against " +
                     std::string(constant()->second.name));
  }
  return checks;
}

void Evaluation::probe() {
  constexpr std::int64_t kSureBits = 32;
  const Word most = kMostProbeBits + 2 * formula_.graph.exact_bits();
  for (Word bits = 128;; bits = std::min(8 * bits, most)) {
    try {
      const Real x = evaluate(bits, true);
      const std::int64_t error = magnitude(x.radius());
      magnitude_ = magnitude(x);
      const bool is_narrow = error + kSureBits < std::max<std::int64_t>(magnitude_, 0);
      if (!is_narrow && bits < most) continue;
      const std::int64_t lost =
          error + static_cast<std::int64_t>(bits) +
          (is_narrow ? 0 : std::max<std::int64_t>(std::ranges::max(magnitudes_), 0));
      precision_ = std::max(bits, precision_ + std::max<std::int64_t>({lost, magnitude_, 0}));
      if (precision_ >> 56 != 0) reject("the value is too large: it needs over 2^56 bits");
      return;
    } catch (const Undecided& doubt) {
      if (bits == most) reject(doubt.what() + (", even with " + std::to_string(most) + " bits"));
    }
  }
}

Real Evaluation::evaluate(Word precision, bool is_probe) {
  const std::vector<Graph::Step>& steps = formula_.graph.steps();
  const std::size_t last = formula_.value.step;
  std::vector<std::optional<Real>> values(last + 1);
  double products = 0;
  std::vector<Word> uses = count_uses([&](std::size_t i) {
    const std::optional<job::Value> saved = job_.find(step_name(i, precision));
    if (saved) values[i] = to_reals(integer::from_value(*saved)).at(0);
    if (!saved) products += steps[i].cost.time(precision_);
    return saved.has_value();
  });
  if (!is_probe) {
    job_.enter("value");
    job_.reach(1 - (products + 1) / (value_products_ + 1));
  }

  for (std::size_t i = 0; i <= last; ++i) {
    if (uses[i] == 0 || values[i]) continue;
    const Graph::Step& step = steps[i];
    Reals operands;
    for (const std::size_t operand : step.operands) {
      operands.push_back(*values[operand]);
      if (--uses[operand] == 0) values[operand].reset();
    }
    if (!is_probe) job_.advance();
    try {
      values[i] = to_reals(integer::memo(step_name(i, precision), [&] {
        return to_integers({step.compute(operands, precision)});
      }))[0];
    } catch (const Undecided& doubt) {
      throw Undecided(step.where + ": " + doubt.what());
    } catch (const Error& error) {
      if (error.code() != ErrorCode::invalid_argument) throw;
      reject(step.where + ": " + error.what());
    }
    magnitudes_[i] = magnitude(*values[i]);
    for (const std::size_t operand : step.operands) {
      if (uses[operand] == 0) job_.drop(step_name(operand, precision));
    }
  }
  return std::move(*values[last]);
}

void Evaluation::verify(const Real& value, Word precision) {
  const Method& second = constant()->second;
  job_.enter("verify");
  integer::memo({"verified constant", {precision}}, [&] {
    if (agree(value, second.compute(precision + kGuardBits), precision - kGuardBits))
      return integer::Integers{};
    // The fault got past the residues, so there is no telling which checkpoint is free of it.
    if (job_.journal() != nullptr) job_.journal()->finish();
    throw Error(ErrorCode::wrong_result,
                "the two formulas disagree, which points to faulty RAM, disk or GPU; run it "
                "again, and report it if it recurs");
  });
}

Places Evaluation::run() {
  if (formula_.value.exact) {
    job_.enter("conversion");
    return {*formula_.value.exact, places_, radix_};
  }
  const Word most = 2 * precision_ + kMostProbeBits;
  for (Word more = 0;; more = 32 * more + 512) {
    const Word precision = std::min(precision_ + more, most);
    std::string doubt = "the last place cannot be settled";
    try {
      const Real value = evaluate(precision, false);
      if (verifies_) verify(value, precision);
      job_.enter("conversion");
      if (std::optional<Places> places = Places::of(value, places_, radix_))
        return std::move(*places);
    } catch (const Undecided& undecided) {
      doubt = undecided.what();
    }
    if (precision < most) continue;
    if (job_.journal() != nullptr) job_.journal()->finish();
    reject(doubt + ", even with " + std::to_string(most) +
           " bits; the value may be exactly a short fraction, which intervals cannot prove");
  }
}

}  // namespace teralimb::real
