#include "src/real/evaluation.hpp"

#include <algorithm>
#include <cmath>

#include "src/natural/newton.hpp"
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

/// A step, with the numbers of its precision that are held beside it.
struct HeldStep {
  StepCost cost;
  double numbers = 0;
};

void account_step(natural::Ledger& ledger, const HeldStep& step, Word bits) {
  const double limbs = static_cast<double>(bits) / 64;
  // The top of a series' tree is joined by products of intervals.
  constexpr double kSeriesProducts = 3;
  constexpr double kDivisionProducts = 4;
  {
    const auto held = ledger.hold(std::max(step.numbers - kSeriesNumbers, 0.0) * limbs);
    ledger.repeat(0.9 * step.cost.series, [&] { account_chudnovsky(ledger, bits); });
  }
  const auto held = ledger.hold(step.numbers * limbs);
  const auto product = [&] {
    ledger.product(limbs, limbs);
    ledger.pass(2 * limbs, limbs);
  };
  ledger.repeat(StepCost{0, step.cost.means}.work(bits) / StepCost::kEachMean, [&] {
    product();
    natural::root_cost(bits / 64).account(ledger);
  });
  // Several products are as a rule a mixture of lengths, like a division's.
  const double products = step.cost.products + kSeriesProducts * step.cost.series;
  if (products <= 1) return ledger.repeat(products, product);
  ledger.repeat(products / kDivisionProducts,
                [&] { natural::account_division(ledger, 2 * limbs, limbs, true); });
}

void begin_step(job::Job& job, std::string_view phase, const StepCost& cost, Word bits) {
  job.begin(phase, cost.time(bits), natural::Cost{bits / 64, cost.work(bits)}.work());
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
    return;
  }
  probe();

  const std::vector<Graph::Step>& steps = formula_.graph.steps();
  cost_ = {precision_ / 64, kConversionProducts};
  cost_.scratch_numbers = 1 + kProductNumbers;
  if (verifies) cost_.products += constant()->second.cost.time(precision_);
  std::vector<HeldStep> taken;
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
    taken.push_back({steps[i].cost, held - 1 + width * live_numbers(steps[i].cost)});
    cost_.scratch_numbers = std::max(cost_.scratch_numbers, taken.back().numbers + kProductNumbers);
    cost_.numbers = std::max(cost_.numbers, held-- + width * kStepNumbers);
    cost_.products += steps[i].cost.time(precision_);
  }
  cost_.steps = [this, taken](natural::Ledger& ledger) {
    ledger.begin("value");
    for (const HeldStep& step : taken) account_step(ledger, step, precision_);
    if (verifies_) {
      ledger.begin("verify");
      account_step(
          ledger,
          {constant()->second.cost, 1 + constant()->width * live_numbers(constant()->second.cost)},
          precision_);
    }
    ledger.begin("conversion");
    const auto value = ledger.hold(static_cast<double>(precision_) / 64);
    Places::account(ledger, places_, radix_);
  };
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
      peak_magnitude_ = 0;
      const Real x = evaluate(bits, true);
      const std::int64_t error = magnitude(x.radius());
      magnitude_ = magnitude(x);
      const bool is_narrow = error + kSureBits < std::max<std::int64_t>(magnitude_, 0);
      if (!is_narrow && bits < most) continue;
      const std::int64_t lost =
          error + static_cast<std::int64_t>(bits) + (is_narrow ? 0 : peak_magnitude_);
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
  std::vector<Word> uses(last + 1);
  uses[last] = 1;
  double products = 0;
  for (std::size_t i = last + 1; i-- != 0;) {
    if (uses[i] == 0) continue;
    if (const std::optional<job::Value> saved = job_.find(step_name(i, precision))) {
      values[i] = to_reals(integer::from_value(*saved)).at(0);
      continue;
    }
    for (const std::size_t operand : steps[i].operands) ++uses[operand];
    if (!is_probe) products += steps[i].cost.time(precision);
  }
  if (!is_probe) {
    job_.skip_to(products + kConversionProducts + 1 +
                 (verifies_ ? constant()->second.cost.time(precision) : 0));
  }

  for (std::size_t i = 0; i <= last; ++i) {
    if (uses[i] == 0 || values[i]) continue;
    const Graph::Step& step = steps[i];
    Reals operands;
    for (const std::size_t operand : step.operands) {
      operands.push_back(*values[operand]);
      if (--uses[operand] == 0) values[operand].reset();
    }
    if (!is_probe) begin_step(job_, "value", step.cost, precision);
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
    peak_magnitude_ = std::max(peak_magnitude_, magnitude(*values[i]));
    for (const std::size_t operand : step.operands) {
      if (uses[operand] == 0) job_.drop(step_name(operand, precision));
    }
  }
  return std::move(*values[last]);
}

void Evaluation::verify(const Real& value, Word precision) {
  const Method& second = constant()->second;
  begin_step(job_, "verify", second.cost, precision);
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
  const auto begin_conversion = [&] {
    job_.begin("conversion", kConversionProducts,
               natural::Cost{cost_.limbs, kConversionProducts}.work());
  };
  if (formula_.value.exact) {
    begin_conversion();
    return {*formula_.value.exact, places_, radix_};
  }
  const Word most = 2 * precision_ + kMostProbeBits;
  for (Word more = 0;; more = 32 * more + 512) {
    const Word precision = std::min(precision_ + more, most);
    std::string doubt = "the last place cannot be settled";
    try {
      const Real value = evaluate(precision, false);
      if (verifies_) verify(value, precision);
      begin_conversion();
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
