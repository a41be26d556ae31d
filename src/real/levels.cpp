#include "src/real/levels.hpp"

#include <algorithm>
#include <limits>

#include "kernels/common/check_prime.hpp"
#include "src/integer/exchange.hpp"
#include "src/natural/simulated.hpp"
#include "src/real/common_factors.hpp"
#include "src/real/leaves.hpp"
#include "src/real/splitting.hpp"

namespace teralimb::real {
namespace {

using kernels::kCheckPrime;
using natural::Context;
using natural::Scaled;
using storage::Slice;

/// The magnitudes of all the nodes at one depth.
struct Level {
  Scaled p, q;
  Slice t;
};

/// Whether a level's Ps and Qs of so many limbs are worth dividing by their common factor. The
/// inverse takes many short steps, which count for little beside levels that are out of core.
bool repays_inverse(const Context& context, Word limbs, bool is_thorough) {
  return limbs >= (context.on_gpu() && !is_thorough ? 1 << 21 : 1 << 12);
}

class Tree {
 public:
  Tree(Context& context, const Terms& terms, bool is_thorough)
      : context_(context),
        terms_(terms),
        sizes_(terms),
        common_(terms),
        is_thorough_(is_thorough) {}

  [[nodiscard]] const CommonFactors& common() const { return common_; }

  [[nodiscard]] Level allocate(unsigned depth) const {
    const Word count = most_terms(depth);
    const Word items = Word{1} << depth;
    return {{context_.allocate(sizes_.p_limbs(count, common_.bits()), items),
             common_.p_zero_limbs(fewest_terms(depth))},
            {context_.allocate(sizes_.q_limbs(count, common_.bits()), items),
             common_.q_zero_limbs(fewest_terms(depth))},
            context_.allocate(sizes_.t_limbs(count, common_.bits()), items)};
  }

  /// P = P1 P2, Q = Q1 Q2 and T = T1 Q2 + P1 T2. Unless `with_p`, the last node gets no P.
  Level merge(const Level& below, unsigned depth, bool with_p) {
    Scaled p1{below.p.value.evens(), below.p.zero_limbs};
    Scaled q2{below.q.value.odds(), below.q.zero_limbs};
    drop_common_factor(p1, q2, depth);
    Level level = allocate(depth);
    multiply_scaled(context_, level.q.value, {below.q.value.evens(), below.q.zero_limbs}, q2);
    if (!terms_.has_t()) return level;
    if (!terms_.has_p()) {
      sum(context_, level.t, {below.t.odds()});
      const Slice shifted = level.t.above(q2.zero_limbs);
      multiply(context_, shifted, below.t.evens(), q2.significant(), {.addend = shifted});
      return level;
    }
    const Word count = level.t.items - (with_p ? 0 : 1);
    multiply_scaled(context_, level.p.value.pick(0, count),
                    {p1.value.pick(0, count), p1.zero_limbs},
                    {below.p.value.pick(1, count, 2), below.p.zero_limbs});
    sum_products(context_, level.t, below.t.evens(), q2, below.t.odds(), p1);
    return level;
  }

 private:
  [[nodiscard]] Word most_terms(unsigned depth) const {
    return 2 * kernels::ceil_div(terms_.count / 2, Word{1} << depth);
  }
  [[nodiscard]] Word fewest_terms(unsigned depth) const { return 2 * (terms_.count / 2 >> depth); }

  void drop_common_factor(Scaled& p1, Scaled& q2, unsigned depth) {
    // With fewer pairs, the inverse is too large a share of the work, and few levels are left to
    // gain.
    constexpr unsigned kLeastDepth = 3;
    // A factor of this share of both numbers repays its division, and comes up every second level.
    constexpr double kLeastShare = 1.0 / 13;
    // The primes and the divisor are no blocks, so they must be little beside the RAM budget.
    constexpr Word kHostBytesPerTerm = 32;
    const Word limbs = p1.significant().limbs + q2.significant().limbs;
    const bool drops = !terms_.is_unreduced;
    const bool divides = drops && terms_.p.count != 0 && (is_thorough_ || depth >= kLeastDepth) &&
                         repays_inverse(context_, limbs << depth, is_thorough_) &&
                         kHostBytesPerTerm * fewest_terms(depth + 1) <=
                             context_.pool().limit_bytes(storage::Tier::ram);

    const Word zero_limbs = drops ? std::min(p1.zero_limbs, q2.zero_limbs) : 0;
    for (Scaled* x : {&p1, &q2}) *x = {x->value.above(zero_limbs), x->zero_limbs - zero_limbs};
    const double earlier_bits = common_.bits() + 64 * static_cast<double>(zero_limbs);
    const double least_share = depth == 0 ? kLeastShare / 2 : kLeastShare;
    const Divisor divisor = common_.merge(fewest_terms(depth + 1), zero_limbs,
                                          divides ? least_share * 64 * static_cast<double>(limbs)
                                                  : std::numeric_limits<double>::infinity());
    if (divisor.words.empty()) return;

    const Word count = most_terms(depth + 1);
    const Scaled p{
        context_.allocate(sizes_.p_limbs(count, earlier_bits + divisor.bits), p1.value.items),
        p1.zero_limbs};
    const Scaled q{
        context_.allocate(sizes_.q_limbs(count, earlier_bits + divisor.bits), q2.value.items),
        q2.zero_limbs};
    const Slice inverse =
        inverse_of(context_, divisor, std::max(p.significant().limbs, q.significant().limbs));
    multiply_scaled(context_, p.value, std::exchange(p1, p), {inverse});
    multiply_scaled(context_, q.value, std::exchange(q2, q), {inverse});
  }

  Context& context_;
  const Terms& terms_;
  Sizes sizes_;
  CommonFactors common_;
  bool is_thorough_;
};

}  // namespace

std::optional<Node> sum_by_levels(integer::Calculation& calculation, const Terms& terms,
                                  bool with_p, bool is_thorough) {
  Context& context = calculation.context();
  const std::optional<unsigned> depth = leaf_depth(terms);
  if (!depth) return std::nullopt;
  Tree tree(context, terms, is_thorough);
  Level level = tree.allocate(*depth);
  const kernels::LeafSigns signs =
      fill_leaves(context, terms, level.p.value, level.q.value, level.t);
  if (signs.negative_p_or_q || (signs.negative_t && signs.positive_t)) return std::nullopt;
  for (unsigned above = *depth; above-- != 0;) level = tree.merge(level, above, with_p);

  const kernels::TermResidues expected = series_residues(context, terms);
  const auto checked = [&](const Scaled& x, Word residue, bool negative) {
    const Word missing =
        kernels::mul_mod(tree.common().residue(), kernels::limb_weight(x.zero_limbs), kCheckPrime);
    residue = kernels::mul_mod(negative ? kCheckPrime - residue : residue,
                               kernels::inverse_mod(missing, kCheckPrime), kCheckPrime);
    return calculation.result(accept(context, x.significant(), residue, "series"), negative);
  };
  Node node;
  node.q = checked(level.q, expected.q, false);
  node.q_shift = 64 * level.q.zero_limbs;
  if (!terms.has_t()) return node;
  node.t = checked({level.t}, expected.t, signs.negative_t);
  if (with_p && terms.has_p()) node.p = checked({level.p.value}, expected.p, false);
  return node;
}

void simulate_levels(Context& context, const Terms& terms, bool is_thorough) {
  // These figures are measured. Dropping common factors saves work, unless it goes to the top.
  const bool saves = terms.has_p() && !is_thorough;
  // There, a GPU waits for the short steps of each inverse.
  const double times = saves ? 0.92 : terms.has_p() && context.on_gpu() ? 2 : 1.07;
  context.simulation()->batches((saves ? 1.15 : 1.3) * series_work(terms), times);
  simulate_workspace(context, Sizes(terms).t_limbs(terms.count) / 2 * (terms.has_t() ? 17 : 10));
}

Node placeholder_node(const Context& context, const Terms& terms, bool with_p, Word batch_terms,
                      bool is_thorough) {
  // The middle term stands for all of them.
  const Sizes sizes(part_of(terms, terms.first, terms.count * 2 / 5 + 1));
  const CommonFactors common(terms);
  const Word halves_limbs =
      (sizes.p_limbs(batch_terms) + sizes.q_limbs(batch_terms) -
       std::min(common.q_zero_limbs(batch_terms), sizes.q_limbs(batch_terms))) /
      2;
  const bool drops = !terms.is_unreduced && repays_inverse(context, halves_limbs, is_thorough);
  const double dropped =
      drops ? static_cast<double>(terms.count) *
                  CommonFactors::bits_each(terms, is_thorough ? batch_terms : batch_terms / 8)
            : 0;
  const Word q_limbs = sizes.q_limbs(terms.count, dropped);
  const Word zero_limbs = std::min(common.q_zero_limbs(terms.count), q_limbs - 1);
  Node node{.q_shift = 64 * zero_limbs};
  if (with_p && terms.has_p()) node.p = integer::placeholder(sizes.p_limbs(terms.count, dropped));
  node.q = integer::placeholder(q_limbs - zero_limbs);
  if (terms.has_t()) node.t = integer::placeholder(q_limbs);
  return node;
}

}  // namespace teralimb::real
