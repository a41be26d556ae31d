#pragma once

#include "src/real/graph.hpp"
#include "src/real/places.hpp"

namespace teralimb::real {

/// A formula on its way to so many places.
class Evaluation {
 public:
  /// Tries the formula with few bits, to learn how many it needs and to refuse what has no value.
  Evaluation(Formula formula, Word places, unsigned radix, bool verifies, job::Job& job);

  /// Of the first try.
  [[nodiscard]] natural::Cost cost() const { return cost_; }
  /// At least those of the sign, the integer part and the point.
  [[nodiscard]] Word lead_bytes() const;
  /// The checks that `run` makes, in words.
  [[nodiscard]] std::vector<std::string> checks() const;

  /// Goes again with more bits while the last place is in doubt.
  Places run();

 private:
  void probe();
  /// As the first try of `run`, and the writing of its text.
  void simulate(natural::Context& context) const;
  void simulate_fraction(natural::Context& context) const;
  /// Of each step up to the result's. A step that is saved uses no others.
  [[nodiscard]] std::vector<Word> count_uses(
      const std::function<bool(std::size_t)>& is_saved) const;
  /// Only a real try has phases and checkpoints.
  Real evaluate(Word precision, bool is_probe);
  void verify(const Real& value, Word precision);
  [[nodiscard]] const NamedConstant* constant() const;

  Formula formula_;
  Word places_;
  unsigned radix_;
  bool verifies_;
  job::Job& job_;
  Word precision_;
  /// Of the result, and of each step in the last try.
  std::int64_t magnitude_ = 0;
  std::vector<std::int64_t> magnitudes_;
  natural::Cost cost_;
  /// Of that, the steps'.
  double value_products_ = 0;
};

}  // namespace teralimb::real
