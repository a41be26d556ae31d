#include "src/constants/splitting.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

#include "src/constants/series_crew.hpp"
#include "src/integer/exchange.hpp"

// Binary splitting goes depth first until a subtree fits the processor's memory.

namespace teralimb::constants {
namespace {

/// A run this short is not worth a batch.
constexpr Word kFewLimbs = 200;
/// What a subtree takes while it is summed by levels, in sizes of its T.
constexpr Word kLevelsFootprint = 16;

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
  Node node{value_at(terms.p, terms.first), value_at(terms.q, terms.first)};
  for (unsigned i = terms.coefficients; i-- != 0;) node.t = node.t * terms.first + terms.a[i];
  node.t *= node.p;
  return node;
}

/// Lets go of each number as soon as it can.
Node merge(Node left, Node right, bool with_p) {
  Node node;
  node.t = std::exchange(right.t, 0) * left.p;
  if (with_p) node.p = left.p * right.p;
  left.p = right.p = 0;
  left.t *= right.q;
  left.t <<= right.q_shift;
  node.t += std::exchange(left.t, 0);
  node.q = left.q * right.q;
  node.q_shift = left.q_shift + right.q_shift;
  return node;
}

Node merge_all(std::span<Node> nodes, bool with_p) {
  if (nodes.size() == 1) return std::exchange(nodes.front(), {});
  Node left = merge_all(nodes.first(nodes.size() / 2), true);
  return merge(std::move(left), merge_all(nodes.subspan(nodes.size() / 2), with_p), with_p);
}

/// Divides all three by the power of two that leaves Q so many bits.
Node rounded(Node node, Word bits) {
  const Word q_bits = node.q.bits() + node.q_shift;
  if (q_bits <= bits) return node;
  const Word excess = q_bits - bits;
  const auto cut = [&](Integer& x) { x = x.sign() < 0 ? -(-x >> excess) : x >> excess; };
  cut(node.p);
  cut(node.t);
  const Word free = std::min(excess, node.q_shift);
  node.q_shift -= free;
  node.q >>= excess - free;
  return node;
}

class Splitter {
 public:
  explicit Splitter(const Terms& terms)
      : calculation_(Sizes(terms).t_limbs(terms.count) / 2, std::bit_width(terms.count)) {}

  Node exact(const Terms& terms, bool with_p) {
    if (terms.count <= 1) return terms.count == 0 ? Node{} : single(terms);
    const Word limbs = Sizes(terms).t_limbs(terms.count);
    const bool fits = limbs > kFewLimbs && limbs <= most_batch_limbs();
    if (fits && terms.count % 2 == 0) {
      std::optional<Node> node =
          calculation_.checked([&] { return sum_by_levels(calculation_, terms, with_p); });
      if (node) return std::move(*node);
    }
    const Word count = fits && terms.count % 2 != 0 ? terms.count - 1 : left_half(terms);
    Node left = exact(part_of(terms, terms.first, count), true);
    return merge(std::move(left), exact(rest(terms, count), with_p), with_p);
  }

  /// The later terms are scaled down by the earlier ones, so they need fewer bits.
  Node to_precision(const Terms& terms, Word bits, unsigned cuts) {
    if (cuts == 0 || Sizes(terms).q_limbs(terms.count) <= bits / 64 + kFewLimbs) {
      return rounded(shared(terms, false), bits);
    }
    const Word count = left_half(terms);
    Node left = shared(part_of(terms, terms.first, count), true);
    const Word q_bits = left.q.bits() + left.q_shift;
    const Word gained = q_bits - std::min(q_bits, left.p.bits() + 1);
    left = rounded(std::move(left), bits);
    constexpr Word kLeastBits = 128;
    Node right = to_precision(rest(terms, count),
                              std::max(bits - std::min(bits, gained), kLeastBits), cuts - 1);
    return rounded(merge(std::move(left), std::move(right), false), bits);
  }

 private:
  /// `exact`, with any crew's help.
  Node shared(const Terms& terms, bool with_p) {
    integer::Workbench& bench = calculation_.bench();
    SeriesCrew* const crew = SeriesCrew::of(bench.runtime());
    if (crew == nullptr || Sizes(terms).t_limbs(terms.count) < kFewLimbs * crew->ranks()) {
      return exact(terms, with_p);
    }
    bench.step([&] { crew->begin(terms); });
    std::vector<Node> nodes = {exact(share_of(terms, 0, crew->ranks()), true)};
    for (Word rank = 1; rank < crew->ranks(); ++rank) {
      nodes.push_back(crew->collect(bench, terms, rank));
      bench.tick(series_work(share_of(terms, rank, crew->ranks())));
    }
    return merge_all(nodes, with_p);
  }

  /// Even, so that at most one subtree has an odd number of terms.
  static Word left_half(const Terms& terms) {
    return terms.count < 4 ? terms.count - 1 : terms.count / 4 * 2;
  }
  static Terms rest(const Terms& terms, Word count) {
    return part_of(terms, terms.first + count, terms.count - count);
  }

  /// Shorter runs have tighter bounds, and on the CPU they stay in the caches.
  Word most_batch_limbs() {
    const integer::Workbench& bench = calculation_.bench();
    return std::min(bench.room_limbs() / kLevelsFootprint,
                    bench.on_gpu() ? Word{1} << 26 : bench.threads() << 16);
  }

  integer::Calculation calculation_;
};

}  // namespace

Node sum_to_precision(const Terms& terms, Word bits) {
  // Each further cut saves half as much as the last.
  constexpr unsigned kCuts = 3;
  return Splitter(terms).to_precision(terms, bits, kCuts);
}

Terms share_of(const Terms& terms, Word rank, Word ranks) {
  const Word each = terms.count / ranks / 2 * 2;
  return part_of(terms, terms.first + rank * each,
                 rank + 1 == ranks ? terms.count - rank * each : each);
}

Node sum_exactly(const Terms& terms) { return Splitter(terms).exact(terms, true); }

double series_work(const Terms& terms) {
  const Sizes sizes(terms);
  const auto t = static_cast<double>(sizes.t_limbs(terms.count));
  const auto p = static_cast<double>(sizes.p_limbs(terms.count));
  const double levels = std::max(std::log2(t / kernels::kMaxLeafLimbs) - 1, 1.0);
  return levels * (terms.p.count == 0 ? 1.9 * t : 2.25 * t + 1.5 * p);
}

}  // namespace teralimb::constants

namespace teralimb {

Fraction sum_series(const Series& series, std::uint64_t first, std::uint64_t end) {
  const constants::Terms terms = constants::checked_terms(series, first, end);
  if (terms.count == 0) return {0, 1};
  integer::require_room(64.0 * static_cast<double>(constants::Sizes(terms).t_limbs(terms.count)));
  constants::Node node = constants::Splitter(terms).exact(terms, false);
  return {std::move(node.t), node.q << node.q_shift};
}

Integer factorial(std::uint64_t n) {
  constexpr std::uint64_t kMostForGmp = 10'000;
  if (n <= kMostForGmp) return integer::Access::from_gmp([&](mpz_ptr x) { mpz_fac_ui(x, n); });
  integer::require_room(constants::factorial_bits(n));
  return sum_series({.a = {}, .q = {{1, 0}}}, 1 + n % 2, n + 1).denominator;
}

}  // namespace teralimb
