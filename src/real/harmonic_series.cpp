// With (k + t)^2 in place of each factor k^2, the derivative of term k at t = 0 is the term times
// -2 (1 + 1/2 + ... + 1/k). So this is binary splitting of one series, with every number followed
// by its derivative. Runs of terms are summed exactly, and Horner's rule joins them as intervals.

#include "src/real/harmonic_series.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "kernels/cpu/threads.hpp"
#include "src/integer/exchange.hpp"
#include "src/integer/powers.hpp"
#include "src/natural/products.hpp"
#include "src/natural/residues.hpp"
#include "src/natural/simulated.hpp"
#include "src/real/iteration.hpp"

namespace teralimb::real {
namespace {

/// Of a run of terms, whose sum, begun afresh, is x T / D^2. D is the product of their k, C is
/// twice its derivative, and U is the derivative of T.
template <class Number>
struct Dual {
  Number d, c, t, u;
};

class HarmonicTree {
 public:
  HarmonicTree(natural::Context& context, Word shift) : context_(context), shift_(shift) {}

  /// `count` is a power of two.
  [[nodiscard]] Dual<storage::Slice> sum_run(Word first, Word count) const {
    product::Simulation* const simulation = context_.simulation();
    if (simulation == nullptr) return find_or_sum(first, count);
    Nodes run = allocate(count, first + count, 1);
    if (simulation->subtree("harmonic series", run.t.limbs, false,
                            [&] { run = find_or_sum(first, count); }))
      return run;
    for (storage::Slice* x : {&run.d, &run.c, &run.t, &run.u})
      *x = placeholder(context_, x->limbs).slice;
    return run;
  }

  /// From the terms' formula.
  [[nodiscard]] Dual<Word> residues(Word first, Word count) const {
    using natural::residues::plus, natural::residues::times;
    constexpr Word kThreadTerms = 1 << 22;
    const Word piece = context_.threads() * kThreadTerms;
    Dual<Word> all{1, 0, 0, 0};
    Word power = 1;
    for (Word done = 0; done < count; done += piece) {
      const Word terms = std::min(piece, count - done);
      const auto parts =
          kernels::cpu::Team(terms, context_.threads()).map_ranges(terms, [&](Word from, Word to) {
            return std::pair(residues_by_terms(first + done + from, to - from), to - from);
          });
      for (const auto& [next, its_count] : parts) {
        const Word q = times(next.d, next.d);
        const Word u = plus(times(all.u, q), times(all.t, times(next.d, next.c)));
        all = {times(all.d, next.d), plus(times(all.c, next.d), times(all.d, next.c)),
               plus(times(all.t, q), times(power, next.t)), plus(u, times(power, next.u))};
        power = natural::residues::shifted(power, shift_ * its_count);
      }
      context_.tick();
    }
    return all;
  }

 private:
  /// An item for each run.
  using Nodes = Dual<storage::Slice>;

  [[nodiscard]] Nodes find_or_sum(Word first, Word count) const {
    const std::vector<storage::Slice> parts =
        context_.memo({"harmonic series", {shift_, first, count}}, [&] {
          Nodes run = count == 1 || count * bits_each(first + count) / 64 <= most_batch_limbs()
                          ? by_levels(first, count)
                          : by_halves(first, count);
          return std::vector{run.d, run.c, run.t, run.u};
        });
    return {parts[0], parts[1], parts[2], parts[3]};
  }

  /// At least those of x and of k^2, for each k below `end`.
  [[nodiscard]] double bits_each(Word end) const {
    return std::max(2 * std::log2(static_cast<double>(end)) + 0x1p-20, static_cast<double>(shift_));
  }

  [[nodiscard]] double most_batch_limbs() const {
    constexpr Word kFootprint = 32;
    return static_cast<double>(
        std::min(context_.room_limbs() / kFootprint,
                 context_.on_gpu() ? Word{1} << 26 : context_.threads() << 15));
  }

  /// For runs of `count` terms below `end`. A derivative is at most 2 `count` times its number.
  [[nodiscard]] Nodes allocate(Word count, Word end, Word items) const {
    const auto terms = static_cast<double>(count);
    const double d_bits = terms * (std::log2(static_cast<double>(end)) + 0x1p-20);
    const double t_bits = (terms - 1) * bits_each(end) + std::log2(terms);
    const auto room = [&](double bits) {
      return context_.allocate(static_cast<Word>(bits / 64) + 1, items);
    };
    const double more_bits = std::log2(2 * terms);
    return {room(d_bits), room(d_bits + more_bits), room(t_bits), room(t_bits + more_bits)};
  }

  /// Of runs of `count` terms each.
  [[nodiscard]] Nodes merge(const Nodes& left, const Nodes& right, Word count, Word end) const {
    Nodes both = allocate(2 * count, end, left.d.items);
    multiply(context_, both.d, left.d, right.d);
    sum_products(context_, both.c, left.c, {right.d}, left.d, {right.c});
    const storage::Slice q = multiply(context_, right.d, right.d);
    const storage::Slice earlier = context_.allocate(both.u.limbs, both.u.items);
    sum_products(context_, earlier, left.u, {q}, left.t, {multiply(context_, right.d, right.c)});
    sum(context_, both.u, {earlier, natural::Term(right.u) << shift_ * count});
    sum(context_, both.t, {natural::Term(right.t) << shift_ * count});
    multiply(context_, both.t, left.t, q, {.addend = both.t});
    return both;
  }

  [[nodiscard]] Nodes by_halves(Word first, Word count) const {
    const Nodes left = sum_run(first, count / 2);
    return merge(left, sum_run(first + count / 2, count / 2), count / 2, first + count);
  }

  [[nodiscard]] Nodes by_levels(Word first, Word count) const {
    Nodes level = allocate(1, first + count, count);
    sum(context_, level.d.item(0), {context_.upload({{first}})});
    for (Word done = 1; done < count; done *= 2)
      sum(context_, level.d.pick(done, done), {level.d.pick(0, done), context_.upload({{done}})});
    sum(context_, level.c, {}, 2);
    sum(context_, level.t, {}, 1);
    sum(context_, level.u, {});
    for (Word each = 1; each < count; each *= 2) {
      level = merge({level.d.evens(), level.c.evens(), level.t.evens(), level.u.evens()},
                    {level.d.odds(), level.c.odds(), level.t.odds(), level.u.odds()}, each,
                    first + count);
    }
    return level;
  }

  [[nodiscard]] Dual<Word> residues_by_terms(Word first, Word count) const {
    using kernels::check_multiply_add, kernels::check_reduce, kernels::Wide;
    const Word x = natural::residues::shifted(1, shift_);
    Dual<Word> r{1, 0, 0, 0};
    Word power = 1;
    for (Word k = first; k < first + count; ++k) {
      const Word q = check_multiply_add(k, k, 0);
      r = {check_multiply_add(r.d, k, 0), check_multiply_add(r.c, k, 2 * r.d),
           check_multiply_add(r.t, q, power), check_reduce(Wide{r.u} * q + Wide{r.t} * (2 * k))};
      power = check_multiply_add(power, x, 0);
    }
    return r;
  }

  natural::Context& context_;
  Word shift_;
};

Dual<Integer> checked_run(Word shift, Word first, Word count) {
  constexpr double kProductsEachLevel = 3;
  integer::Calculation calculation({count, kProductsEachLevel * std::bit_width(count)});
  const HarmonicTree tree(calculation.context(), shift);
  return calculation.checked([&] {
    const Dual<storage::Slice> run = tree.sum_run(first, count);
    // A GPU is still at work on the run meanwhile.
    const Dual<Word> expected =
        tree.residues(first, calculation.context().simulation() == nullptr ? count : 0);
    const auto checked = [&](const storage::Slice& slice, Word residue) {
      return calculation.result(accept(calculation.context(), slice, residue, "series"));
    };
    return Dual<Integer>{checked(run.d, expected.d), checked(run.c, expected.c),
                         checked(run.t, expected.t), checked(run.u, expected.u)};
  });
}

struct HarmonicRun {
  Word first;
  Word count;
  Word precision;
};

/// They end past 2 sqrt(x). The later ones are scaled down, and so need fewer bits.
std::vector<HarmonicRun> harmonic_runs(Word shift, Word precision) {
  const double peak = std::exp2(static_cast<double>(shift) / 2);
  const auto term_bits = [&](double k) {
    return static_cast<double>(shift) * k - 2 * integer::factorial_bits(k);
  };
  const auto most_bits = static_cast<double>(precision + kGuardBits);
  std::vector<HarmonicRun> runs;
  for (Word first = 1;; first += runs.back().count) {
    const auto k = static_cast<double>(first);
    const double bits = most_bits + term_bits(std::max(k - 1, peak)) - term_bits(peak);
    if (bits < 0 && k > 2 * peak) return runs;
    const double run_bits = std::max({1.5 * bits, most_bits / 8, 1024.0});
    const auto count = static_cast<Word>(run_bits / (2 * std::log2(std::max(k, peak))));
    runs.push_back({first, std::bit_floor(count), static_cast<Word>(std::max(bits, 0.0))});
  }
}

}  // namespace

HarmonicSums harmonic_sums(Word shift, Word precision) {
  integer::require_room(static_cast<double>(precision));
  const std::vector<HarmonicRun> runs = harmonic_runs(shift, precision);
  const auto join = [&](Word i, Reals& later) {
    const HarmonicRun& run = runs[runs.size() - 1 - i];
    Dual<Integer> exact = checked_run(shift, run.first, run.count);
    const auto interval = [&](Integer& x, Word bits) {
      return Real(std::exchange(x, 0), static_cast<std::int64_t>(bits), {}, run.precision);
    };
    const auto weight = static_cast<std::int64_t>(shift * run.count);
    const Real d = interval(exact.d, 0);
    const Real q = d * d;
    later[0] = (interval(exact.t, shift) + scaled(later[0], weight)) / q;
    later[1] = interval(exact.u, shift) + scaled(later[1], weight);
    later[1] = (later[1] - later[0] * (d * interval(exact.c, 0))) / q;
    return i + 1 < runs.size();
  };
  // Each term that is left out is under a quarter of the last, which bounds their sum and its
  // derivative.
  const Real tail(0, 0, two_to(0), 0);
  const Reals sums = iterate("harmonic terms", {tail, tail}, join, fingerprint({shift, precision}));
  return {with_precision(sums[0] + 1, precision), with_precision(-scaled(sums[1], -1), precision)};
}

}  // namespace teralimb::real
