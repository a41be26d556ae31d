#include "teralimb/batch.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "kernels/cpu/threads.hpp"
#include "src/product/api/arguments.hpp"
#include "src/product/check.hpp"
#include "src/product/multiply.hpp"
#include "src/product/small.hpp"
#include "src/product/transformed.hpp"
#include "storage/system.hpp"

namespace teralimb {
namespace {

using kernels::kPrimes;
using kernels::Word;
using product::Span;
using Kind = kernels::Factor::Kind;

void check_product_size(Span products, Word count, Word limbs) {
  if (product::item_size(products.size(), count, "the output") != limbs && count != 0) {
    throw Error(ErrorCode::invalid_argument,
                "each product has " + std::to_string(products.size() / count) +
                    " limbs and needs exactly " + std::to_string(limbs));
  }
}

/// The transform for products of these sizes.
plan::BatchJob integer_job(Word a_limbs, Word b_limbs) {
  const auto shape = product::Shape::holding(a_limbs + b_limbs, std::min(a_limbs, b_limbs));
  if (std::max(a_limbs, b_limbs) > plan::kMaxLimbs || !shape) {
    throw Error(ErrorCode::invalid_argument, "these operands are too long for one transform");
  }
  return {.points = shape->points(), .bits = shape->bits};
}

/// Multiplies and checks a lot. `b_residue` is that of a transformed second factor.
void multiply_lot(const product::Lot& lot, const product::Resident& resident, Kind kind,
                  Word product_limbs, Word b_residue = 0) {
  const Word items = lot.matrix.items;
  kernels::Merge merge;
  merge.out = lot.out;
  merge.limbs = merge.stride = product_limbs;
  resident.multiply(lot.in[0], lot.in[1], kind, merge);

  const std::array<kernels::Limbs, 3> sets = {
      {{lot.out, product_limbs, product_limbs, items}, lot.in[0], lot.in[1]}};
  std::vector<Word> residues(sets.size() * items);
  lot.kernels.residues(sets, residues);
  for (Word i = 0; i < items; ++i) {
    const Word a = residues[items + i];
    const Word b = kind == Kind::fresh ? residues[2 * items + i] : b_residue;
    product::check_product(a, kind == Kind::square ? a : b, residues[i]);
  }
}

}  // namespace

void multiply_batch(Engine& engine, std::span<std::uint64_t> products, Span a, Span b,
                    std::uint64_t count, Location location) {
  if (a.size() < b.size()) std::swap(a, b);
  const Word a_limbs = product::item_size(a.size(), count, "an operand");
  const Word b_limbs = product::item_size(b.size(), count, "an operand");
  const Word limbs = a_limbs + b_limbs;
  check_product_size(products, count, limbs);
  product::EngineState& state = product::state_of(engine);
  const product::Borrowed stores(state.options, location, products, a, b);
  // A batch's transforms are long enough for a GPU, so the shortest are half empty.
  const Word waste = limbs < plan::Length{}.points() / 2 ? 2 : 1;
  if (!location.gpu && state.selector.is_for_gmp(kernels::ceil_div(a_limbs, waste),
                                                 kernels::ceil_div(b_limbs, waste))) {
    return kernels::cpu::Team(count * a_limbs * b_limbs / 4, state.options.threads)
        .for_each(count, [&](Word i) {
          product::multiply_small(&products[i * limbs], &a[i * a_limbs], a_limbs, &b[i * b_limbs],
                                  b_limbs);
        });
  }

  const bool square = product::same_span(a, b);
  product::Batch batch{integer_job(a_limbs, b_limbs), {stores.a(), stores.b()}, stores.out(), {}};
  plan::BatchJob& job = batch.job;
  job.items = count;
  job.tier = stores.tier();
  job.in_words[0] = a_limbs;
  job.in_words[1] = square ? 0 : b_limbs;
  job.out_words = limbs;
  job.planes = (square ? 1 : 2) * kPrimes;
  job.plane_transforms = job.planes + kPrimes;
  batch.compute = [&](const product::Lot& lot) {
    Word* b_planes = lot.planes + kPrimes * job.points * lot.matrix.items;
    multiply_lot(lot, {&lot.kernels, lot.matrix, lot.planes, b_planes},
                 square ? Kind::square : Kind::fresh, limbs);
  };
  if (const auto lock = state.lock(); b_limbs != 0) {
    product::make_room(state, job);
    if (state.selector.select(job, false)) return product::run(state, batch, location.stream);
  }
  // Products that do not fit memory one at a time gain nothing from a batch.
  for (Word i = 0; i < count; ++i) {
    engine.multiply(products.subspan(i * limbs, limbs), a.subspan(i * a_limbs, a_limbs),
                    b.subspan(i * b_limbs, b_limbs), location);
  }
}

struct TransformedOperand::State {
  /// First, so that the pool outlives the transform.
  Engine engine;
  Word limbs = 0;
  Word other_limbs = 0;
  plan::Processor processor = plan::Processor::cpu;
  /// Pinned, since the operand is not kept.
  product::Transformed transformed = {};
  Word residue = 0;

  [[nodiscard]] plan::BatchJob job(Word count, Word item_limbs, storage::Tier tier) const {
    plan::BatchJob job = integer_job(other_limbs, limbs);
    job.items = count;
    job.tier = tier;
    job.in_words[0] = item_limbs;
    job.out_words = item_limbs + limbs;
    job.planes = kPrimes;
    job.plane_transforms = 2 * kPrimes;
    return job;
  }
};

TransformedOperand::TransformedOperand(Engine& engine, Span limbs, std::uint64_t other_limbs,
                                       Location location) {
  auto operand = std::make_shared<State>(State{engine, limbs.size(), other_limbs});
  product::EngineState& state = product::state_of(engine);
  const product::Borrowed stores(state.options, location, {}, limbs);
  const auto lock = state.lock();

  // It goes where there is room for it and for a product beside it.
  plan::BatchJob both = operand->job(1, other_limbs, stores.tier());
  both.planes = 2 * kPrimes;
  product::make_room(state, both);
  operand->processor = state.selector.select(both, true)->processor;
  operand->transformed.lay_out(state.pool, {}, kPrimes * both.points);
  storage::Block& block = *operand->transformed.planes().block;
  const Word bytes = block.limbs * sizeof(Word);
  const auto piece = state.pool.take(plan::home(operand->processor), bytes, true);
  if (!piece) {
    throw Error(ErrorCode::memory, "the transform needs at least " + storage::format_bytes(bytes) +
                                       " beside the numbers; raise --memory or --gpu-memory");
  }
  state.pool.move(block, *piece);
  ++block.pins;

  product::Batch batch{integer_job(other_limbs, limbs.size()), {stores.a()}, nullptr, {}};
  batch.job.items = 1;
  batch.job.tier = stores.tier();
  batch.job.in_words[0] = limbs.size();
  batch.job.plane_transforms = kPrimes;
  batch.compute = [&](const product::Lot& lot) {
    product::Resident resident{&lot.kernels, lot.matrix};
    operand->transformed.attach(resident, lot.in[0]);
    lot.kernels.residues({lot.in, 1}, {&operand->residue, 1});
  };
  product::run(state, batch, location.stream, operand->processor);
  state_ = std::move(operand);
}

void TransformedOperand::multiply(std::span<std::uint64_t> products, Span others,
                                  std::uint64_t count, Location location) const {
  const Word item_limbs = product::item_size(others.size(), count, "the operand");
  if (item_limbs > state_->other_limbs) {
    throw Error(ErrorCode::invalid_argument, "an operand has " + std::to_string(item_limbs) +
                                                 " limbs and the transform was made for at most " +
                                                 std::to_string(state_->other_limbs));
  }
  check_product_size(products, count, item_limbs + state_->limbs);
  if (location.gpu && state_->processor != plan::Processor::gpu) {
    throw Error(
        ErrorCode::invalid_argument,
        "the transform is in RAM; make it from limbs on the GPU, or with the CUDA back end");
  }
  product::EngineState& state = product::state_of(state_->engine);
  const product::Borrowed stores(state.options, location, products, others);
  product::Batch batch{
      state_->job(count, item_limbs, stores.tier()), {stores.a()}, stores.out(), {}};
  batch.compute = [&](const product::Lot& lot) {
    product::Resident resident{&lot.kernels, lot.matrix, lot.planes};
    state_->transformed.attach(resident);
    multiply_lot(lot, resident, Kind::transformed, batch.job.out_words, state_->residue);
  };
  product::run(state, batch, location.stream, state_->processor);
}

}  // namespace teralimb
