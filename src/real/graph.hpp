#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "src/real/infinite_series.hpp"
#include "src/real/iteration.hpp"
#include "src/real/named_constants.hpp"

namespace teralimb::real {

/// A rational number, with a positive denominator, or else a step of a graph.
struct Operand {
  std::optional<Fraction> exact = {};
  std::size_t step = 0;
};

inline Operand whole(Integer n) { return {Fraction{std::move(n), 1}}; }

/// The steps that give a real number to any precision. Whatever is rational is worked out as the
/// graph is built, and those calls throw for what has no value.
class Graph {
 public:
  struct Step {
    std::string where;
    StepCost cost;
    std::function<Real(const Reals& operands, Word precision)> compute;
    std::vector<std::size_t> operands = {};
    const NamedConstant* constant = nullptr;
    /// Whether `compute` holds a large `Integer`, which belongs to one engine.
    bool holds_large = false;
  };

  /// Such as "expression, column 3", for the errors of the next steps.
  void locate(std::string where) { where_ = std::move(where); }

  Operand constant(std::string_view name);
  Operand series(const InfiniteSeries& series);
  Operand add(const Operand& a, const Operand& b);
  Operand negate(const Operand& x) { return multiply(x, whole(-1)); }
  Operand multiply(const Operand& a, const Operand& b);
  Operand divide(const Operand& a, const Operand& b);
  Operand power(const Operand& base, const Operand& exponent);
  Operand root(const Operand& x, const Operand& degree);
  Operand agm(const Operand& a, const Operand& b);
  Operand sqrt(const Operand& x) { return root(x, whole(2)); }
  Operand log(const Operand& x);
  Operand exp(const Operand& x);
  Operand sin(const Operand& x);
  Operand cos(const Operand& x);
  Operand atan(const Operand& x);
  Operand acoth(const Operand& x);
  /// Of a rational number.
  Operand lemniscate_arcsine(const Operand& x);
  Operand zeta(const Operand& x);
  Operand gamma(const Operand& x);

  /// Each comes after its operands.
  [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }
  /// Of all the rational numbers that the steps take.
  [[nodiscard]] Word exact_bits() const { return exact_bits_; }

 private:
  std::size_t step_of(const Operand& x);
  Operand append(Step step, std::initializer_list<const Operand*> operands = {});
  /// `function`, which has the rational `value` at `point` and at no other rational.
  Operand transcendental(Real (*function)(const Real&), const StepCost& cost, const Operand& x,
                         int point, int value);
  [[noreturn]] void fail(const std::string& cause) const { reject(where_ + ": " + cause); }

  std::vector<Step> steps_;
  std::map<const NamedConstant*, std::size_t> constants_;
  std::string where_;
  Word exact_bits_ = 0;
};

/// A graph and its result.
struct Formula {
  Graph graph;
  Operand value;
};

}  // namespace teralimb::real
