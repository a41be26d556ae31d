#include "src/real/splitting.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <span>

#include "src/integer/approximate.hpp"
#include "src/integer/exchange.hpp"
#include "src/integer/powers.hpp"
#include "src/natural/shards.hpp"
#include "src/natural/simulated.hpp"
#include "src/real/batching.hpp"
#include "src/real/common_factors.hpp"
#include "src/real/iteration.hpp"
#include "storage/checksums.hpp"

// Binary splitting goes depth first until a subtree fits the processor's memory. Ranks take a part
// of such a subtree each, and share the products above those.

namespace teralimb::real {
namespace {

Integer value_at(const kernels::Factors& factors, Word k) {
  Integer product = 1;
  for (const kernels::Linear& factor : std::span(factors.of, factors.count)) {
    // The value fits, though the product alone may not.
    product *= static_cast<std::int64_t>(static_cast<Word>(factor.slope) * k +
                                         static_cast<Word>(factor.offset));
  }
  return product;
}

Node single(const Terms& terms) {
  if (const Polynomials* const f = terms.polynomials) {
    const Integer p = evaluated(f->p, terms.first);
    return {p, evaluated(f->q, terms.first), evaluated(f->a, terms.first) * p, f->shift};
  }
  Node node{value_at(terms.p, terms.first), value_at(terms.q, terms.first)};
  for (unsigned i = terms.coefficients; i-- != 0;) node.t = node.t * terms.first + terms.a[i];
  node.t *= node.p;
  return node;
}

Node node_of(integer::Integers parts) {
  return {std::move(parts[0]), std::move(parts[1]), std::move(parts[2]),
          integer::low_limb(parts[3])};
}

Node memo(const job::Name& name, const std::function<Node()>& compute) {
  return node_of(integer::memo(name, [&] { return to_integers(compute()); }));
}

/// Divides P and Q by 2^bits.
void cut_p_and_q(Node& node, Word bits) {
  node.p = node.p.sign() < 0 ? -(-node.p >> bits) : node.p >> bits;
  const Word free = std::min(bits, node.q_shift);
  node.q_shift -= free;
  node.q >>= bits - free;
}

/// Lets go of each number as soon as it can. If `bits` is not 0, all three are divided by a power
/// of two that leaves Q so many bits, or one fewer.
Node merge(Node left, Node right, bool with_p, Word bits = 0) {
  const auto product = [](const Integer& a, const Integer& b) {
    return integer::memo("a b", {&a, &b}, [&] { return a * b; });
  };
  Node node{.q_shift = left.q_shift + right.q_shift};
  const Word q_bits = left.q.bits() + (right.q == 1 ? 0 : right.q.bits()) + node.q_shift;
  const Word excess = bits == 0 ? 0 : q_bits - std::min(q_bits, bits);
  if (with_p) node.p = product(left.p, std::exchange(right.p, 0));
  const Integer shift = right.q_shift;
  const Integer cut = excess;
  node.t = integer::memo(
      "(a b + (c d << e)) >> f", {&right.t, &left.p, &left.t, &right.q, &shift, &cut}, [&] {
        const Integer later = product(std::exchange(right.t, 0), std::exchange(left.p, 0));
        left.t *= right.q;
        return integer::add_shifted(later, 0, std::exchange(left.t, 0), right.q_shift, excess);
      });
  node.q = left.q * right.q;
  cut_p_and_q(node, excess);
  return node;
}

class Splitter {
 public:
  explicit Splitter(const Terms& terms)
      : calculation_(cost_of(terms)),
        batching_(terms, calculation_.context().machine(), calculation_.context().room_limbs()) {
    // A rank's batches take no more than its part of the memory that the last products do.
    if (const Word ranks = calculation_.context().planned_rank_count(); ranks > 1) {
      constexpr Word kLeastLimbs = 1 << 15;
      fair_limbs_ = Sizes(terms).t_limbs(terms.count) / ranks;
      batch_limbs_ = std::min(batch_limbs_, std::max(fair_limbs_ / 3, kLeastLimbs));
    }
    const job::Journal* const journal = calculation_.context().job().journal();
    if (journal == nullptr) return;
    const job::Name whole = node_name(terms, false);
    for (const job::Name& name : journal->values().names(whole.kind)) {
      if (name.numbers[0] != whole.numbers[0]) continue;
      saved_end_ = std::max(saved_end_, name.numbers[2]);
      if (name.numbers[4] == 0) saved_.emplace_back(name.numbers[1], name.numbers[2]);
    }
  }

  Node exact(const Terms& terms, bool with_p) {
    if (const auto share = shares_.find(terms.first);
        share != shares_.end() && share->second.count == terms.count)
      return std::move(shares_.extract(share).mapped().node);
    if (terms.count <= 1) return terms.count == 0 ? Node{} : single(terms);
    const Word limbs = Sizes(terms).t_limbs(terms.count);
    const auto halves = [&](Word count) {
      Node left = exact(part_of(terms, terms.first, count), true);
      return merge(std::move(left), exact(rest(terms, count), with_p), with_p);
    };
    if (limbs <= kFewLimbs && !cut_between_shares(terms)) return halves(left_half(terms));
    return kept(terms, with_p, 0, [&] {
      if (calculation_.context().simulation() != nullptr)
        return simulated(terms, with_p, [&] { return halves(left_half(terms)); });
      if (const std::optional<Word> count = cut_between_saved(terms)) return halves(*count);
      share_out(terms, with_p);
      if (const std::optional<Word> count = cut_between_shares(terms)) return halves(*count);
      if (limbs > batch_limbs_) return halves(left_half(terms));
      if (terms.count % 2 != 0) return halves(terms.count - 1);
      std::optional<Node> node = calculation_.checked(
          [&] { return sum_by_levels(calculation_, terms, with_p, batching_.is_long); });
      return node ? std::move(*node) : halves(left_half(terms));
    });
  }

  /// The later terms are scaled down by the earlier ones, so they need fewer bits.
  Node to_precision(const Terms& terms, Word bits, unsigned cuts) {
    return kept(terms, false, bits, [&] {
      // Each half goes to half of the ranks, which then share fewer of its products.
      if (calculation_.context().rank_count() % 2 == 0 && terms.first >= saved_end_)
        share_out(terms, false);
      const bool would_cut_share =
          shares_.contains(terms.first) && !shares_.contains(terms.first + left_half(terms));
      if (cuts == 0 || would_cut_share ||
          Sizes(terms).q_limbs(terms.count) <= bits / 64 + kFewLimbs)
        return rounded(exact(terms, false), bits);
      const Terms early = part_of(terms, terms.first, left_half(terms));
      Node left = kept(early, true, bits, [&] { return rounded(exact(early, true), bits); });
      const Word q_bits = left.q.bits() + left.q_shift;
      const Word gained = q_bits - std::min(q_bits, left.p.bits() + 1);
      constexpr Word kLeastBits = 128;
      Node right = later_terms(rest(terms, early.count),
                               std::max(bits - std::min(bits, gained), kLeastBits), cuts - 1);
      return merge(std::move(left), std::move(right), false, bits);
    });
  }

 private:
  /// `to_precision`. If it is long its Q is a power of two, since that division takes less than
  /// the two products by Q would.
  Node later_terms(const Terms& terms, Word bits, unsigned cuts) {
    const integer::Context& context = calculation_.context();
    if (!is_divided(context.machine(), context.room_limbs(), bits))
      return to_precision(terms, bits, cuts);
    job::Name name = node_name(terms, false, bits);
    name.kind = "sum of series";
    return kept(name, terms, [&] {
      const Node node = to_precision(terms, bits, cuts);
      return Node{1, 1, integer::approximate_quotient(node.t, bits - node.q_shift, node.q), bits};
    });
  }

  /// `exact` in a simulation, where a formula stands for a batch.
  Node simulated(const Terms& terms, bool with_p, const std::function<Node()>& halves) {
    integer::Context& context = calculation_.context();
    const Word limbs = Sizes(terms).t_limbs(terms.count);
    const bool is_batch = limbs <= batch_limbs_;
    const bool is_own =
        is_batch || limbs <= std::min(fair_limbs_ / 2 * 3, 2 * batching_.most_limbs);
    std::optional<Node> node;
    context.simulation()->subtree(with_p ? "series" : "last terms", limbs, is_own, [&] {
      is_batch ? simulate_levels(context, terms, batching_.is_long) : void(node = halves());
    });
    if (node) return std::move(*node);
    Word batch = terms.count;
    while (batch > 2 && Sizes(terms).t_limbs(batch) > batch_limbs_) batch /= 2;
    return placeholder_node(context, terms, with_p, batch, batching_.is_long);
  }

  static natural::Cost cost_of(const Terms& terms) {
    const Word limbs = Sizes(terms).t_limbs(terms.count);
    return {limbs / 2 + 1, series_work(terms) / static_cast<double>(limbs + 2)};
  }

  /// A node from a checkpoint counts as work done.
  Node kept(const Terms& terms, bool with_p, Word bits, const std::function<Node()>& compute) {
    return kept(node_name(terms, with_p, bits), terms, compute);
  }
  Node kept(const job::Name& name, const Terms& terms, const std::function<Node()>& compute) {
    bool is_found = true;
    Node node = memo(name, [&] {
      is_found = false;
      return compute();
    });
    if (is_found) calculation_.context().tick(series_work(terms));
    return node;
  }

  /// Where to cut a run that has nodes of an earlier run within it, so that none of them is cut.
  [[nodiscard]] std::optional<Word> cut_between_saved(const Terms& terms) const {
    const Word end = terms.first + terms.count;
    const Word middle = terms.first + left_half(terms);
    std::optional<Word> count;
    for (const auto& [from, to] : saved_) {
      if (from < terms.first || to > end || to - from == terms.count) continue;
      if (from < middle && middle < to) return (to == end ? from : to) - terms.first;
      count = left_half(terms);
    }
    return count;
  }

  /// The start of the share that is nearest to the middle, if the run has several.
  [[nodiscard]] std::optional<Word> cut_between_shares(const Terms& terms) const {
    const auto first = shares_.lower_bound(terms.first);
    const auto count = std::distance(first, shares_.lower_bound(terms.first + terms.count));
    return count > 1 ? std::optional(std::next(first, count / 2)->first - terms.first)
                     : std::nullopt;
  }

  /// Has each rank sum a share of a run of the right length, unless they have already.
  void share_out(const Terms& terms, bool with_p) {
    integer::Context& context = calculation_.context();
    const Word ranks = context.rank_count();
    const Word limbs = Sizes(terms).t_limbs(terms.count);
    if (ranks == 1 || shares_.contains(terms.first) || limbs > 2 * batching_.most_limbs * ranks ||
        limbs < kFewLimbs * ranks || terms.count < 4 * ranks)
      return;
    std::vector<job::Value> nodes =
        in_parallel(context, std::vector<job::Value>(ranks), [&](Word rank, const job::Value&) {
          const Node node = exact(share_of_rank(terms, rank, ranks), with_p || rank + 1 < ranks);
          return integer::to_value(to_integers(node));
        });
    // The shared products take other memory than the batches did.
    context.pool().release_memory();
    for (Word rank = 0; rank < ranks; ++rank) {
      const Terms share = share_of_rank(terms, rank, ranks);
      shares_[share.first] = {share.count,
                              node_of(integer::from_value(std::exchange(nodes[rank], {})))};
    }
  }

  /// While the ranks are even, they divide the terms where the tree does.
  static Terms share_of_rank(const Terms& terms, Word rank, Word ranks) {
    if (ranks % 2 != 0) return share_of(terms, rank, rank + 1, ranks);
    const Word count = left_half(terms);
    const Word half = ranks / 2;
    return rank < half ? share_of_rank(part_of(terms, terms.first, count), rank, half)
                       : share_of_rank(rest(terms, count), rank - half, half);
  }

  /// Even, so that at most one subtree has an odd number of terms.
  static Word left_half(const Terms& terms) {
    return terms.count < 4 ? terms.count - 1 : terms.count / 4 * 2;
  }
  static Terms rest(const Terms& terms, Word count) {
    return part_of(terms, terms.first + count, terms.count - count);
  }

  integer::Calculation calculation_;
  Batching batching_;
  Word batch_limbs_ = batching_.most_limbs;
  /// A rank's share of the whole series.
  Word fair_limbs_ = 0;
  /// The first term and the end of each exact node in the checkpoint.
  std::vector<std::pair<Word, Word>> saved_;
  /// The end of the last node of any kind there.
  Word saved_end_ = 0;

  struct Share {
    Word count = 0;
    Node node;
  };
  /// What the ranks have summed and the tree has yet to take, by first term.
  std::map<Word, Share> shares_;
};

}  // namespace

Node rounded(Node node, Word bits) {
  const Word q_bits = node.q.bits() + node.q_shift;
  if (q_bits <= bits) return node;
  const Word excess = q_bits - bits;
  node.t = integer::add_shifted(node.t, 0, 0, 0, excess);
  cut_p_and_q(node, excess);
  return node;
}

Node sum_to_precision(const Terms& terms, Word bits) {
  return Splitter(terms).to_precision(terms, bits, kCuts);
}

Terms share_of(const Terms& terms, Word first, Word end, Word ranks) {
  const Word each = terms.count / ranks / 2 * 2;
  return part_of(terms, terms.first + first * each,
                 (end == ranks ? terms.count : end * each) - first * each);
}

job::Name node_name(const Terms& terms, bool with_p, Word bits) {
  std::vector<std::int64_t> formula(terms.a, terms.a + terms.coefficients);
  for (const kernels::Factors* factors : {&terms.p, &terms.q}) {
    for (const kernels::Linear& factor : std::span(factors->of, factors->count))
      formula.insert(formula.end(), {factor.slope, factor.offset});
    formula.push_back(factors->count);
  }
  if (terms.is_unreduced && terms.has_p()) formula.push_back(1);
  if (const Polynomials* const f = terms.polynomials) {
    formula.push_back(static_cast<std::int64_t>(
        fingerprint({fingerprint(f->a), fingerprint(f->p), fingerprint(f->q), f->shift})));
  }
  return {"series",
          {storage::checksum(std::as_bytes(std::span(formula))), terms.first,
           terms.first + terms.count, Word{with_p}, bits}};
}

integer::Integers to_integers(const Node& node) { return {node.p, node.q, node.t, node.q_shift}; }

Node sum_exactly(const Terms& terms) { return Splitter(terms).exact(terms, true); }

double series_work(const Terms& terms) {
  const Sizes sizes(terms);
  const auto t = static_cast<double>(sizes.t_limbs(terms.count));
  const auto p = static_cast<double>(sizes.p_limbs(terms.count));
  const double levels = std::max(std::log2(t / kernels::kMaxLeafLimbs) - 1, 1.0);
  return levels * (terms.has_p() ? 2.25 * t + 1.5 * p : terms.has_t() ? 1.9 * t : t);
}

}  // namespace teralimb::real

namespace teralimb {

Fraction sum_series(const Series& series, std::uint64_t first, std::uint64_t end) {
  real::Terms terms = real::checked_terms(series, first, end);
  terms.is_unreduced = true;
  if (terms.count == 0) return {0, 1};
  integer::require_room(64.0 * static_cast<double>(real::Sizes(terms).t_limbs(terms.count)));
  real::Splitter splitter(terms);
  real::Node node = splitter.exact(terms, false);
  return {std::move(node.t), node.q << node.q_shift};
}

Integer factorial(std::uint64_t n) {
  constexpr std::uint64_t kMostForGmp = 100'000;
  if (n <= kMostForGmp) return integer::Access::from_gmp([&](mpz_ptr x) { mpz_fac_ui(x, n); });
  integer::require_room(integer::factorial_bits(static_cast<double>(n)));
  return sum_series({.a = {}, .q = {{1, 0}}}, 1 + n % 2, n + 1).denominator;
}

}  // namespace teralimb
