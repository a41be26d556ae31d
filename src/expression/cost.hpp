#pragma once

#include <map>
#include <string>

#include "src/expression/bounds.hpp"
#include "src/natural/cost.hpp"

namespace teralimb::expression {

/// Adds up steps of many sizes, in limbs.
class Tally {
 public:
  /// `held_limbs` is all that is in hand beside what the cost counts.
  void add(const natural::Cost& cost, double held_limbs);

  /// The sum of the steps' `Cost::work`.
  [[nodiscard]] double work() const { return work_; }
  [[nodiscard]] natural::Cost cost() const;

 private:
  std::uint64_t largest_limbs_ = 1;
  double work_ = 0;
  double peak_limbs_ = 0;
};

/// What a program will give and take, by the sizes of its values.
struct Estimate {
  Bounds result;
  /// With every value at its smallest, and at its largest.
  Tally least;
  Tally most;
};

/// Throws if a step is sure to fail, or to give more than `plannable_bits` that could never fit the
/// current engine. Of a name that `files` lacks, nothing is known.
Estimate estimate(const Program& program, const std::map<std::string, Bounds>& files,
                  double plannable_bits = 0);

/// Its numbers count the result and what is held on the way, but not the operands.
natural::Cost cost_of(const Step& step, const Operands<Bounds>& operands, const Bounds& result,
                      BitsOf bits);

/// Rounded up, and no more than any engine could be asked about.
std::uint64_t limbs_of(double bits);

}  // namespace teralimb::expression
