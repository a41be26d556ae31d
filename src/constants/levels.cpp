#include "src/constants/levels.hpp"

#include "kernels/common/check_prime.hpp"
#include "src/integer/products.hpp"
#include "src/integer/scans.hpp"

namespace teralimb::constants {
namespace {

using integer::Desk;
using integer::Slice;
using integer::Workbench;
using kernels::ceil_div;
using kernels::kCheckPrime;

/// The magnitudes of all the nodes at one depth.
struct Level {
  Slice p, q, t;
  /// Left out of each `q`.
  Word zero_limbs = 0;
};

class Tree {
 public:
  Tree(Workbench& bench, const Terms& terms) : bench_(bench), terms_(terms), sizes_(terms) {}

  /// The depth at which nodes are short enough for leaves.
  [[nodiscard]] std::optional<unsigned> leaf_depth() const {
    for (unsigned depth = 0; terms_.count >> depth >= 2; ++depth) {
      if (sizes_.t_limbs(most_terms(depth)) <= kernels::kMaxLeafLimbs) return depth;
    }
    return std::nullopt;
  }

  [[nodiscard]] Level allocate(unsigned depth, Word zero_limbs) const {
    const Word count = most_terms(depth);
    const Word items = Word{1} << depth;
    return {bench_.allocate(sizes_.p_limbs(count), items),
            bench_.allocate(sizes_.q_limbs(count) - zero_limbs, items),
            bench_.allocate(sizes_.t_limbs(count), items), zero_limbs};
  }

  kernels::LeafSigns fill_leaves(const Level& leaves, unsigned depth) const {
    std::array<Word, 3> signs{};
    bench_.step(signs, [&] {
      bench_.run(bench_.tier(), {{}, {leaves.p, leaves.q, leaves.t}}, [&](const Desk& desk) {
        const kernels::LeafSigns seen = desk.kernels.series_leaves(
            {terms_, depth, leaves.zero_limbs, desk.seats.target(leaves.p),
             desk.seats.target(leaves.q), desk.seats.target(leaves.t)});
        signs = {seen.negative_p_or_q, seen.negative_t, seen.positive_t};
      });
    });
    return {signs[0] != 0, signs[1] != 0, signs[2] != 0};
  }

  /// P = P1 P2, Q = Q1 Q2 and T = T1 Q2 + P1 T2. Unless `with_p`, the last node gets no P.
  [[nodiscard]] Level merge(const Level& below, unsigned depth, bool with_p) const {
    Level level = allocate(depth, 2 * below.zero_limbs);
    multiply(bench_, level.q, below.q.evens(), below.q.odds());
    if (terms_.coefficients == 0) return level;
    if (terms_.p.count == 0) {
      sum(bench_, level.t, {below.t.odds()});
    } else {
      const Word count = level.p.items - (with_p ? 0 : 1);
      multiply(bench_, level.p.pick(0, count), below.p.pick(0, count, 2),
               below.p.pick(1, count, 2));
      multiply(bench_, level.t, below.t.odds(), below.p.evens());
    }
    const Slice shifted = level.t.above(below.zero_limbs);
    multiply(bench_, shifted, below.t.evens(), below.q.odds(), {.addend = shifted});
    return level;
  }

  [[nodiscard]] kernels::TermResidues residues() const {
    std::array<Word, 3> found{};
    bench_.step(found, [&] {
      bench_.run(bench_.tier(), {}, [&](const Desk& desk) {
        const kernels::TermResidues all = desk.kernels.series_residues(terms_);
        found = {all.p, all.q, all.t};
      });
    });
    return {found[0], found[1], found[2]};
  }

 private:
  [[nodiscard]] Word most_terms(unsigned depth) const {
    return 2 * ceil_div(terms_.count / 2, Word{1} << depth);
  }

  Workbench& bench_;
  const Terms& terms_;
  Sizes sizes_;
};

}  // namespace

std::optional<Node> sum_by_levels(integer::Calculation& calculation, const Terms& terms,
                                  bool with_p) {
  Workbench& bench = calculation.bench();
  const Tree tree(bench, terms);
  const std::optional<unsigned> depth = tree.leaf_depth();
  if (!depth) return std::nullopt;
  const Word fewest_terms = 2 * (terms.count / 2 >> *depth);
  Level level = tree.allocate(*depth, zero_bits(terms, fewest_terms) / 64);
  const kernels::LeafSigns signs = tree.fill_leaves(level, *depth);
  if (signs.negative_p_or_q || (signs.negative_t && signs.positive_t)) return std::nullopt;
  for (unsigned above = *depth; above-- != 0;) level = tree.merge(level, above, with_p);

  const kernels::TermResidues expected = tree.residues();
  const auto checked = [&](const Slice& slice, Word residue, bool negative) {
    const Word of_magnitude = negative ? (kCheckPrime - residue) % kCheckPrime : residue;
    return calculation.result(accept(bench, slice, of_magnitude, "series"), negative);
  };
  const Word unshift = kernels::inverse_mod(kernels::limb_weight(level.zero_limbs), kCheckPrime);
  Node node;
  node.q = checked(level.q, kernels::mul_mod(expected.q, unshift, kCheckPrime), false);
  node.q_shift = 64 * level.zero_limbs;
  if (terms.coefficients == 0) return node;
  node.t = checked(level.t, expected.t, signs.negative_t);
  if (with_p && terms.p.count != 0) node.p = checked(level.p, expected.p, false);
  return node;
}

}  // namespace teralimb::constants
