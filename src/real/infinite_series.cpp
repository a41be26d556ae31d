// The terms are cut into runs, each about twice as long as the bits that the sum needs of it. A run
// is summed exactly, and Horner's rule joins the runs as intervals, starting from a bound on all
// the terms that are left out. So only that bound needs a proof: the rest are estimates, which
// decide how narrow the result is.

#include "src/real/infinite_series.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "src/integer/exchange.hpp"
#include "src/integer/powers.hpp"
#include "src/real/iteration.hpp"
#include "src/real/splitting.hpp"

namespace teralimb::real {
namespace {

/// The terms that are left out shrink by at least 2^-10 bits each, so they sum to under 2^11 times
/// the first.
constexpr double kLeastDecay = 0x1p-10;
constexpr double kTailBits = 11;
/// The terms that are searched for a zero of q.
constexpr Word kMostIrregularTerms = 1 << 20;

[[noreturn]] void refuse_series(const std::string& reason) {
  reject("the series cannot be summed: " + reason);
}

/// Zero counts as 1.
double log2_of(const Integer& x) { return x.sign() == 0 ? 0 : integer::log2_magnitude(x); }

/// The size of a trimmed polynomial from some k on, beside that of its leading term.
class Growth {
 public:
  explicit Growth(const Polynomial& f) : degree_(f.size() - 1), leading_(log2_of(f.back())) {
    for (std::size_t i = 0; i < degree_; ++i) {
      if (f[i].sign() != 0)
        others_.push_back({static_cast<double>(i), log2_of(f[i]), f[i].sign() != f.back().sign()});
    }
  }

  /// The most that the other terms add, or only those of the other sign, as a share of the leading
  /// one. It falls as k grows.
  [[nodiscard]] double spread(double k, bool only_opposed = false) const {
    double sum = 0;
    for (const Monomial& term : others_) {
      if (term.is_opposed || !only_opposed) sum += std::exp2(term.bits_at(k) - bits(k));
    }
    return sum;
  }
  /// Whether it is sure to have no zero from k on.
  [[nodiscard]] bool is_regular(double k) const { return spread(k, true) <= 0.5; }
  [[nodiscard]] double most_bits(double k) const { return bits(k) + std::log2(1 + spread(k)); }
  [[nodiscard]] double degree() const { return static_cast<double>(degree_); }
  [[nodiscard]] double leading_bits() const { return leading_; }

  /// An upper bound on log2 |this / q| from k on, where q is regular and of no lower degree. Each
  /// term is set against the largest of q's that grow as fast.
  [[nodiscard]] double ratio_bits(const Growth& q, double k) const {
    double below = q.bits(k) + std::log2(1 - q.spread(k, true));
    auto next = q.others_.rbegin();
    const auto share = [&](const Monomial& term) {
      for (; next != q.others_.rend() && next->degree >= term.degree; ++next) {
        if (!next->is_opposed) below = std::max(below, next->bits_at(k));
      }
      return term.bits_at(k) - below;
    };
    const double leading = share({degree(), leading_});
    double sum = 1;
    for (std::size_t i = others_.size(); i-- != 0;) sum += std::exp2(share(others_[i]) - leading);
    return leading + std::log2(sum);
  }

 private:
  struct Monomial {
    double degree;
    double coefficient_bits;
    bool is_opposed = false;

    [[nodiscard]] double bits_at(double k) const {
      return coefficient_bits + degree * std::log2(k);
    }
  };

  [[nodiscard]] double bits(double k) const { return leading_ + degree() * std::log2(k); }

  std::size_t degree_;
  double leading_;
  std::vector<Monomial> others_;
};

struct Run {
  Word first;
  Word end;
  Word precision;
  /// Of its P, Q and T.
  double bits = 0;
};

class Summation {
 public:
  Summation(const InfiniteSeries& series, Word precision)
      : series_{trimmed(series.a), trimmed(series.p), trimmed(series.q), series.shift, series.end},
        a_(series_.a),
        p_(series_.p),
        q_(series_.q) {
    if (!series.end) require_convergence();
    cut_into_runs(static_cast<double>(precision));
  }

  [[nodiscard]] double products(Word precision) const {
    double sum = 3;
    for (const Run& run : runs_) {
      const double levels = std::max(std::log2(run.bits) - 12, 1.0);
      sum += (levels * run.bits + 3 * static_cast<double>(run.precision)) /
             static_cast<double>(precision);
    }
    return sum;
  }

  [[nodiscard]] Quotient sum(Word precision) const {
    integer::require_room(static_cast<double>(precision));
    const Word end = runs_.back().end;
    const Polynomials polynomials{series_.a, series_.p, series_.q, series_.shift};
    const Terms terms = terms_of(polynomials, end);
    const auto join = [&](Word i, Reals& later) {
      const Run& run = runs_[runs_.size() - 1 - i];
      Node node = sum_exactly(part_of(terms, run.first, run.end - run.first));
      later[0] = Real(std::move(node.p), run.precision) * later[0];
      later[0] = later[0] + Real(std::move(node.t), run.precision) * later[1];
      later[1] = later[1] * Real(std::move(node.q), static_cast<std::int64_t>(node.q_shift), {},
                                 run.precision);
      // The denominator is a factor of all the earlier terms too, so it must be exact.
      const Radius share = over(later[1].radius(), lower(later[1]));
      later = {widened(later[0], times(upper(later[0]), share)), midpoint(later[1], run.precision)};
      return i + 1 < runs_.size();
    };
    const Radius tail =
        series_.end ? Radius{} : two_to(static_cast<std::int64_t>(std::ceil(tail_bits(end))));
    const Reals sum = iterate("later terms", {Real(0, 0, tail, 0), Real(1, 0)}, join,
                              fingerprint({node_name(terms, true).numbers[0], precision, end}));
    return {with_precision(sum[0] + sum[1] * series_.a[0], precision),
            with_precision(sum[1], precision)};
  }

 private:
  [[nodiscard]] double shift() const { return static_cast<double>(series_.shift); }

  void require_convergence() const {
    if (series_.q.back() == 0) refuse_series("q is zero");
    const double limit = p_.leading_bits() - q_.leading_bits() - shift();
    if (series_.p.back() != 0 && p_.degree() >= q_.degree()) {
      if (p_.degree() > q_.degree() || limit > 0) refuse_series("it diverges");
      if (limit > -2 * kLeastDecay) {
        refuse_series(
            "it converges too slowly, if at all, since the ratio of its terms tends to 1 or "
            "nearly");
      }
    }
    if (!q_.is_regular(kMostIrregularTerms))
      refuse_series("q may have a zero beyond its first million terms");
    for (Word k = 1; !q_.is_regular(static_cast<double>(k)); ++k) {
      if (evaluated(series_.q, k) == 0) refuse_series("q is zero at term " + std::to_string(k));
    }
  }

  /// An upper bound on log2 |p / q| from k on, or infinity.
  [[nodiscard]] double ratio_bound(double k) const {
    if (!q_.is_regular(k)) return std::numeric_limits<double>::infinity();
    // The last term covers the roundings.
    return p_.ratio_bits(q_, k) - shift() +
           0x1p-30 * (p_.most_bits(k) + q_.most_bits(k) + shift() + 1);
  }

  /// An upper bound on log2 of the sum from term `first` on, begun afresh, or infinity.
  [[nodiscard]] double tail_bits(Word first) const {
    if (series_.p.back() == 0) return 0;
    const auto k = static_cast<double>(first);
    if (ratio_bound(k) + a_.degree() * std::log2(1 + 1 / k) > -kLeastDecay)
      return std::numeric_limits<double>::infinity();
    return a_.most_bits(k) * (1 + 0x1p-30) + ratio_bound(k) + kTailBits + 1;
  }

  void cut_into_runs(double precision) {
    constexpr double kSpare = 32;
    constexpr double kLeastRunBits = 4096;
    const auto ratio_at = [&](Word k) {
      return log2_of(evaluated(series_.p, k)) - log2_of(evaluated(series_.q, k)) - shift();
    };
    // log2 of the product of the p / q before term k, and the most that it has been.
    double weight = 0;
    double peak = 0;
    const auto needs = [&](Word k) {
      if (series_.end) return k < *series_.end;
      return series_.p.back() != 0 && weight + tail_bits(k) > peak - precision;
    };
    for (Word k = 1; runs_.empty() || needs(k);) {
      if (k >> 56 != 0) refuse_series("it converges too slowly, and needs over 2^56 terms");
      const Word count = std::clamp<Word>(k / 512 * 2, 1, series_.end.value_or(2 * k) - k);
      const auto last = static_cast<double>(k + count - 1);
      if (runs_.empty() ||
          runs_.back().bits >= 2 * std::max({static_cast<double>(runs_.back().precision),
                                             precision / 8, kLeastRunBits})) {
        const double bits = precision + weight - peak + a_.most_bits(last) + kSpare;
        runs_.push_back({k, k, static_cast<Word>(std::clamp(bits, 64.0, precision + kSpare))});
      }
      weight += static_cast<double>(count) * std::max(ratio_at(k), ratio_at(k + count - 1));
      peak = std::max(peak, weight);
      runs_.back().bits += static_cast<double>(count) *
                           std::max({p_.most_bits(last), q_.most_bits(last) + shift(), 1.0});
      runs_.back().end = k += count;
    }
    // A run is at least a 256th of the terms before it.
    if (runs_.back().bits > 0x1p30 + 64 * precision)
      refuse_series("it converges too slowly, and needs " + std::to_string(runs_.back().end) +
                    " terms");
  }

  InfiniteSeries series_;
  Growth a_, p_, q_;
  std::vector<Run> runs_;
};

void require_few_coefficients(const InfiniteSeries& series) {
  if (std::max({series.a.size(), series.p.size(), series.q.size()}) > kMostCoefficients)
    refuse_series("a polynomial has more than 256 coefficients");
}

}  // namespace

Quotient sum_of(const InfiniteSeries& series, Word precision) {
  require_few_coefficients(series);
  const Quotient sum = Summation(series, precision).sum(precision);
  return {expected(sum.numerator, 1), expected(sum.denominator, 1)};
}

double products_for(const InfiniteSeries& series, Word precision) {
  require_few_coefficients(series);
  return Summation(series, precision).products(precision);
}

InfiniteSeries from_first_term(const Polynomial& a, const Polynomial& p, const Polynomial& q,
                               Word shift) {
  require_few_coefficients({a, p, q});
  return {advanced(a), p, advanced(q), shift};
}

}  // namespace teralimb::real

namespace teralimb {

Real sum_series(const PolynomialSeries& series, std::uint64_t precision) {
  return real::sum_of({series.a, series.p, series.q}, Real(0, precision).precision()).value();
}

}  // namespace teralimb
