#include "teralimb/batch.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "src/engine/arguments.hpp"
#include "src/engine/runtime.hpp"
#include "src/product/check.hpp"
#include "src/product/resident.hpp"
#include "src/product/small.hpp"

namespace teralimb {
namespace {

using engine::Span;
using kernels::kPrimes;
using kernels::Word;
using Kind = kernels::Factor::Kind;

void check_product_size(Span products, Word count, Word limbs) {
  if (engine::item_size(products.size(), count, "the output") != limbs && count != 0) {
    throw Error(ErrorCode::invalid_argument,
                "each product has " + std::to_string(products.size() / count) +
                    " limbs and needs exactly " + std::to_string(limbs));
  }
}

/// The transform for products of these sizes.
plan::BatchJob integer_job(Word a_limbs, Word b_limbs) {
  plan::BatchJob job;
  job.bits = plan::widest_bits(std::min(a_limbs, b_limbs));
  const auto length = plan::length_for(kernels::ceil_div((a_limbs + b_limbs) * 64, job.bits));
  if (std::max(a_limbs, b_limbs) > plan::kMaxLimbs || !length) {
    throw Error(ErrorCode::invalid_argument, "these operands are too long for one transform");
  }
  job.points = length->points();
  return job;
}

/// Multiplies and checks a lot. `b_residue` is that of a transformed second factor.
void multiply_lot(const product::Lot& lot, Word* b_planes, Kind kind, Word product_limbs,
                  Word b_residue = 0) {
  const Word items = lot.matrix.items;
  kernels::Merge merge;
  merge.out = lot.out;
  merge.limbs = merge.stride = product_limbs;
  product::Resident{&lot.kernels, lot.matrix, lot.planes, b_planes}.multiply(lot.in[0], lot.in[1],
                                                                             kind, merge);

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
  const Word a_limbs = engine::item_size(a.size(), count, "an operand");
  const Word b_limbs = engine::item_size(b.size(), count, "an operand");
  const Word limbs = a_limbs + b_limbs;
  check_product_size(products, count, limbs);
  engine::Runtime& runtime = engine::Runtime::of(engine);
  const engine::Borrowed stores(runtime.options(), location, products, a, b);
  if (!location.gpu && runtime.is_for_gmp(a_limbs, b_limbs)) {
    return product::multiply_small_batch(products.data(), {a.data(), a_limbs, a_limbs, count},
                                         {b.data(), b_limbs, b_limbs, count},
                                         runtime.options().threads);
  }

  const bool square = engine::same_span(a, b);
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
    multiply_lot(lot, b_planes, square ? Kind::square : Kind::fresh, limbs);
  };
  if (const auto turn = runtime.take_turn(); b_limbs != 0 && runtime.can_run(job)) {
    return runtime.run(batch, location.stream);
  }
  // Products that do not fit memory one at a time gain nothing from a batch.
  for (Word i = 0; i < count; ++i) {
    engine.multiply(products.subspan(i * limbs, limbs), a.subspan(i * a_limbs, a_limbs),
                    b.subspan(i * b_limbs, b_limbs), location);
  }
}

struct TransformedOperand::State {
  /// First, so that the budgets outlive `planes`.
  std::shared_ptr<engine::Runtime> runtime;
  Word limbs = 0;
  Word other_limbs = 0;
  plan::Processor processor = plan::Processor::cpu;
  std::unique_ptr<storage::Store> planes;
  Word residue = 0;

  [[nodiscard]] Word* data() const { return reinterpret_cast<Word*>(planes->address()); }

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
  auto state = std::make_shared<State>();
  state->runtime = engine::Runtime::share(engine);
  state->limbs = limbs.size();
  state->other_limbs = other_limbs;
  engine::Runtime& runtime = *state->runtime;
  const engine::Borrowed stores(runtime.options(), location, {}, limbs);
  const auto turn = runtime.take_turn();

  // It goes where there is room for it and for a product beside it.
  plan::BatchJob both = state->job(1, other_limbs, stores.tier());
  both.planes = 2 * kPrimes;
  state->processor = runtime.processor_for(both);
  state->planes = runtime.allocate(state->processor, kPrimes * both.points * sizeof(Word));

  product::Batch batch{integer_job(other_limbs, limbs.size()), {stores.a()}, nullptr, {}};
  batch.job.items = 1;
  batch.job.tier = stores.tier();
  batch.job.in_words[0] = limbs.size();
  batch.job.plane_transforms = kPrimes;
  batch.compute = [&](const product::Lot& lot) {
    product::Resident{&lot.kernels, lot.matrix, nullptr, state->data()}.transform(lot.in[0]);
    lot.kernels.residues({lot.in, 1}, {&state->residue, 1});
  };
  runtime.run(batch, location.stream, state->processor);
  state_ = std::move(state);
}

void TransformedOperand::multiply(std::span<std::uint64_t> products, Span others,
                                  std::uint64_t count, Location location) const {
  const Word item_limbs = engine::item_size(others.size(), count, "the operand");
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
  engine::Runtime& runtime = *state_->runtime;
  const engine::Borrowed stores(runtime.options(), location, products, others);
  product::Batch batch{
      state_->job(count, item_limbs, stores.tier()), {stores.a()}, stores.out(), {}};
  batch.compute = [&](const product::Lot& lot) {
    multiply_lot(lot, state_->data(), Kind::transformed, batch.job.out_words, state_->residue);
  };
  const auto turn = runtime.take_turn();
  runtime.run(batch, location.stream, state_->processor);
}

}  // namespace teralimb
