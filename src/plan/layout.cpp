#include "src/plan/layout.hpp"

#include <algorithm>

#include "kernels/cpu/cpu_kernels.hpp"
#include "kernels/cuda/cuda_kernels.hpp"

namespace teralimb::plan {
namespace {

using kernels::kPrimes;
using kernels::packed_words;

kernels::Matrix batch_of(const Plan& plan) {
  return {plan.matrix.rows, plan.two_pass.batch_columns, plan.matrix.bits};
}

Word column_plane_words(const Plan& plan) {
  const bool has_planes =
      plan.processor == Processor::gpu || kernels::cpu::packs_through_planes(plan.matrix.rows);
  return has_planes ? kPrimes * coefficients(batch_of(plan)) : 0;
}

/// If it `unpacks_first`, all of its input is in the planes before any output is written.
SweepLayout sweep_layout(const Plan& plan, Word in_words, Word plane_words, Word out_words,
                         bool unpacks_first) {
  const bool both = !plan.single_buffered;
  Carver carver;
  SweepLayout layout;
  // First, so that a sweep and the sweeps within it all find it in the same place.
  layout.workspace = carver.take(workspace_words(plan.processor, batch_of(plan), plan.threads));
  carver.take_pair(layout.carries, plan.matrix.rows * kernels::kCarryLimbs, true);
  carver.take_pair(layout.in, in_words, both);
  if (!both && unpacks_first) {
    layout.out[0] = layout.out[1] = layout.in[0];
  } else {
    carver.take_pair(layout.out, out_words, both);
  }
  layout.planes = carver.take(plane_words);
  layout.bytes = carver.bytes();
  return layout;
}

}  // namespace

Word Carver::take(Word words) {
  const Word bytes = words * sizeof(Word);
  const Word start = kernels::round_up(end_, bytes >= (64 << 10) ? storage::kPageBytes : 256);
  end_ = start + bytes;
  return start;
}

void Carver::take_pair(Word (&pair)[2], Word words, bool both) {
  pair[0] = take(words);
  pair[1] = both ? take(words) : pair[0];
}

Word workspace_words(Processor processor, const kernels::Matrix& matrix, unsigned threads) {
  const Word bytes = processor == Processor::gpu
                         ? kernels::cuda::workspace_bytes(coefficients(matrix) * matrix.items)
                         : kernels::cpu::workspace_bytes(matrix.rows, threads);
  return kernels::ceil_div(bytes, sizeof(Word));
}

BlocksLayout blocks_layout(const Plan& plan) {
  const Job& job = plan.job;
  const Tier tier = home(plan.processor);
  const bool many = block_pairs(plan) > 1;
  const bool both = !plan.single_buffered;
  const bool needs_b = many || !job.square;
  Carver carver;
  BlocksLayout layout;
  if (plan.processor != Processor::gmp) {
    const Word points = coefficients(plan.matrix);
    layout.a_planes = carver.take(kPrimes * points);
    if (needs_b) layout.b_planes = carver.take((plan.blocks.prime_by_prime ? 1 : kPrimes) * points);
    layout.workspace = carver.take(workspace_words(plan.processor, plan.matrix, plan.threads));
  }
  if (job.a_tier != tier) carver.take_pair(layout.a, plan.blocks.a_limbs, many && both);
  if (job.b_tier != tier && needs_b) {
    carver.take_pair(layout.b, plan.blocks.b_limbs, b_blocks(plan) > 1 && both);
  }
  if (job.product_tier != tier) carver.take_pair(layout.sum, sum_limbs(plan), many);
  layout.bytes = carver.bytes();
  return layout;
}

SweepLayout split_layout(const Plan& plan) {
  const Word points = coefficients(batch_of(plan));
  return sweep_layout(plan, points / 64 * plan.matrix.bits, column_plane_words(plan),
                      kPrimes * packed_words(points), false);
}

SweepLayout merge_layout(const Plan& plan) {
  const Word points = coefficients(batch_of(plan));
  return sweep_layout(plan, kPrimes * packed_words(points), column_plane_words(plan),
                      points / 64 * plan.matrix.bits, false);
}

SweepLayout recursion_layout(const Plan& plan, const Recursion& recursion) {
  const Word points = recursion.batch_columns << recursion.levels;
  return sweep_layout(plan, packed_words(points), points, packed_words(points), true);
}

SweepLayout rows_layout(const Plan& plan) {
  const Word points = plan.two_pass.batch_rows * innermost_length(plan);
  const Word count = operands(plan.job);
  const Word staged_words = is_tiled(plan) ? 0 : packed_words(points);
  // With one set of buffers, the operands are staged in turn.
  return sweep_layout(plan, (plan.single_buffered ? 1 : count) * staged_words, count * points,
                      staged_words, true);
}

Word innermost_length(const Plan& plan) {
  Word length = plan.matrix.columns;
  for (const Recursion& recursion : plan.two_pass.recursions) length >>= recursion.levels;
  return length;
}

ResidueLayout residue_layout(const Plan& plan) {
  const TwoPass& shape = plan.two_pass;
  const Word row_bytes = packed_bytes(plan.matrix.columns);
  const Word rows = std::max<Word>(owned_rows(plan).count, 1);
  ResidueLayout layout;
  if (shape.restartable) {
    if (!shape.recursions.empty() && !shape.recurses_in_ram && !plan.job.square) {
      layout.work_row = 0;
      layout.products = shape.interleaved ? row_bytes : storage::round_up_to_pages(row_bytes);
    }
    // Once there is a checkpoint, another is forced each time that the lead is used up.
    layout.lead_rows = std::max<Word>(kernels::ceil_div(rows, kLeadsInSweep), 2);
    const Word margin_rows = kernels::ceil_div(storage::kPageBytes, row_bytes);
    layout.operands = layout.products + (layout.lead_rows + margin_rows) * row_bytes;
  }
  const Word b_rows = plan.job.square || shape.stores_one ? 0
                      : shape.prime_by_prime              ? plan.matrix.rows
                                                          : rows;
  layout.bytes = layout.operands + (rows + b_rows) * row_bytes;
  return layout;
}

ExchangeLayout exchange_layout(const Plan& plan) {
  ExchangeLayout layout;
  if (!is_shared(plan) || is_tiled(plan)) return layout;
  const Word run_words = packed_words(plan.two_pass.batch_columns);
  Carver carver;
  carver.take_pair(layout.rows, owned_rows(plan).count * column_owners(plan) * run_words, true);
  if (plan.processor == Processor::gpu)
    layout.columns = carver.take(kPrimes * plan.matrix.rows * run_words);
  layout.bytes = carver.bytes();
  return layout;
}

storage::StoreSize residue_store_size(const Plan& plan) {
  return {residue_layout(plan).bytes,
          plan.two_pass.interleaved ? packed_bytes(kernels::kColumnUnit) : storage::kPageBytes};
}

Word recursion_store_bytes(const Plan& plan) {
  return plan.two_pass.recurses_in_ram ? operands(plan.job) * packed_bytes(plan.matrix.columns) : 0;
}

Word settle_store_bytes(const Plan& plan) {
  const Word ripple_bytes = std::min<Word>(plan.two_pass.batch_columns * sizeof(Word),
                                           std::max<Word>(plan.movers.staging_bytes, 64 << 10));
  return plan.matrix.rows * kernels::kCarryLimbs * sizeof(Word) + ripple_bytes;
}

Word cache_store_bytes(const Plan& plan) {
  const Blocks& blocks = plan.blocks;
  return (blocks.a_cached * blocks.a_limbs + blocks.b_cached * blocks.b_limbs) * sizeof(Word);
}

}  // namespace teralimb::plan
