#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "kernels/common/shapes.hpp"
#include "storage/mover.hpp"
#include "storage/store.hpp"
#include "teralimb/options.hpp"
#include "teralimb/report.hpp"

namespace teralimb::plan {

using kernels::Word;
using storage::Tier;

enum class Processor { gmp, cpu, gpu };

/// The tier that a processor computes in.
constexpr Tier home(Processor processor) {
  return processor == Processor::gpu ? Tier::gpu : Tier::ram;
}

/// A product to plan. `a` is the longer operand, and neither is empty.
struct Job {
  Word a_limbs = 0;
  Word b_limbs = 0;
  bool square = false;
  Tier a_tier = Tier::ram;
  Tier b_tier = Tier::ram;
  Tier product_tier = Tier::ram;
  /// If not 0, the product is taken modulo 2^(64 * this) - 1, by two passes of a transform of a
  /// power of two points. Its carry follows in `kCarryLimbs` more, and it is not checked.
  Word wrap_limbs = 0;
  /// Whether ranks that share it have their columns of the numbers in stores of their own, and not
  /// in common files.
  bool is_sharded = false;

  bool operator==(const Job&) const = default;
};

/// Of the coefficients of a job that wraps. Its length is 64 * limbs / bits, and bits is over 32.
inline unsigned wrapping_bits(const Job& job) {
  return static_cast<unsigned>(64 * job.wrap_limbs / std::bit_ceil(job.wrap_limbs));
}

/// Every block of `a` times every block of `b`. Either `b` is one block, or all have one size. The
/// memory strategy is the case of one block each.
struct Blocks {
  Word a_limbs = 0;
  Word b_limbs = 0;
  /// Each operand's first so many blocks are kept in RAM once read.
  Word a_cached = 0;
  Word b_cached = 0;
  /// `b` is transformed for one prime at a time, which takes four planes in place of six.
  bool prime_by_prime = false;

  bool operator==(const Blocks&) const = default;
};

/// One step of the recursive four-step transform: a stored row that is too long for memory is
/// taken as a matrix of 2^levels rows.
struct Recursion {
  unsigned levels = 0;
  Word batch_columns = 0;

  bool operator==(const Recursion&) const = default;
};

/// One transform whose residues are stored, packed, between its sweeps.
struct TwoPass {
  Tier tier = Tier::file;
  Word batch_columns = 0;
  std::vector<Recursion> recursions;
  /// Each row is copied to RAM for its recursions, which then cost the disk nothing.
  bool recurses_in_ram = false;
  /// Of the innermost rows.
  Word batch_rows = 0;
  /// No batch overwrites its own input, so any can be run again after a crash.
  bool restartable = false;
  /// The second operand is stored for one prime at a time, and read once for each.
  bool prime_by_prime = false;
  /// Each run of `kColumnUnit` residues has its checksum beside it, for runs that are not pages.
  bool interleaved = false;
  /// One operand's rows lie in a kept transform, and not in the product's own store.
  bool stores_one = false;

  bool operator==(const TwoPass&) const = default;
};

/// Which of the ranks that share a two-pass product this is.
struct Share {
  Word rank = 0;
  Word ranks = 1;

  bool operator==(const Share&) const = default;
};

/// Keeps what the host holds for each row small.
inline constexpr unsigned kMaxLogRows = 16;

struct Plan {
  /// Empty for a batch.
  Job job;
  Processor processor = Processor::cpu;
  Strategy strategy = Strategy::memory;
  /// The whole transform, or that of one pair of blocks.
  kernels::Matrix matrix;
  Blocks blocks;
  TwoPass two_pass;
  /// It has one set of buffers in place of two. Its blocks or batches are then larger, but do not
  /// load while another is computed.
  bool single_buffered = false;
  Share share;
  unsigned threads = 1;
  /// For each of the two directions, if anything moves.
  storage::Mover::Settings movers;
  bool moves = false;

  Word arena_bytes = 0;
  Usage usage;
  double seconds = 0;

  bool operator==(const Plan&) const = default;
};

/// What a product by zero, which has no plan, reports.
inline Plan empty_plan() {
  Plan plan;
  plan.processor = Processor::gmp;
  return plan;
}

constexpr Word product_limbs(const Job& job) {
  return job.wrap_limbs != 0 ? job.wrap_limbs : job.a_limbs + job.b_limbs;
}
constexpr Word operands(const Job& job) { return job.square ? 1 : 2; }

inline Word a_blocks(const Plan& plan) {
  return kernels::ceil_div(plan.job.a_limbs, plan.blocks.a_limbs);
}
inline Word b_blocks(const Plan& plan) {
  return kernels::ceil_div(plan.job.b_limbs, plan.blocks.b_limbs);
}
inline Word block_pairs(const Plan& plan) {
  const Word count = a_blocks(plan);
  return plan.job.square ? count * (count + 1) / 2 : count * b_blocks(plan);
}
/// Whether `b` is transformed once for all the blocks of `a`.
inline bool reuses_b(const Plan& plan) { return a_blocks(plan) > 1 && b_blocks(plan) == 1; }
/// Limbs that hold the running sum of a diagonal of block products.
inline Word sum_limbs(const Plan& plan) {
  return plan.blocks.a_limbs + plan.blocks.b_limbs + (b_blocks(plan) > 1 ? 1 : 0);
}

}  // namespace teralimb::plan
