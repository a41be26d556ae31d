#include "src/product/transformed.hpp"

#include <utility>

#include "src/plan/layout.hpp"

namespace teralimb::product {
namespace {

/// It takes about half of what a product does. Two may be kept beside a longer product.
constexpr kernels::Word kAmpleProducts = 3;

Transformed::Layout packed_layout(const plan::Plan& plan) {
  Transformed::Layout layout{.matrix = plan.matrix, .is_packed = true};
  for (const plan::Recursion& recursion : plan.two_pass.recursions) {
    if (!plan.two_pass.recurses_in_ram) layout.levels.push_back(recursion.levels);
  }
  if (is_tiled(plan)) {
    layout.tile_columns = plan.two_pass.batch_columns;
    layout.tile_threads = plan.threads;
  }
  return layout;
}

}  // namespace

void Transformed::lay_out(storage::Pool& pool, const Layout& layout, Word words) {
  if (planes_.block && layout_ == layout) return;
  drop();
  planes_ = pool.make_block(words, true);
  layout_ = layout;
}

void Transformed::attach(Resident& resident, const kernels::Limbs& operand) const {
  storage::Block& block = *planes_.block;
  resident.b_planes = reinterpret_cast<Word*>(block.piece.store->address() + block.piece.offset);
  if (block.is_written) return;
  resident.transform(operand);
  block.mark_dirty();
}

bool Transformed::attach(plan::Plan& plan, storage::Pool& pool, Word scratch_bytes) {
  plan::TwoPass& shape = plan.two_pass;
  const Word words = owned_rows(plan).count * kernels::packed_words(plan.matrix.columns);
  if (plan.strategy != Strategy::two_pass || plan.job.square || shape.prime_by_prime ||
      shape.restartable || words == 0) {
    drop();
    return false;
  }
  lay_out(pool, packed_layout(plan), words);
  if (!planes_.block->is_placed()) {
    const bool is_ample = shape.tier == storage::Tier::ram
                              ? kAmpleProducts * plan.usage.memory <= pool.ram().free_bytes()
                              : kAmpleProducts * plan.usage.scratch <=
                                    std::min(scratch_bytes, pool.scratch().free_bytes());
    const auto piece = is_ample ? pool.take(shape.tier, words * sizeof(Word), true) : std::nullopt;
    if (!piece) return false;
    pool.move(*planes_.block, *piece);
  }
  shape.stores_one = true;
  if (shape.tier == storage::Tier::ram) plan.usage.memory -= words * sizeof(Word);
  return true;
}

std::optional<kernels::Word> Transformed::begin() {
  return std::exchange(planes_.block->is_written, false) ? std::optional(residue_) : std::nullopt;
}

void Transformed::end(Word residue) {
  residue_ = residue;
  planes_.block->mark_dirty();
}

}  // namespace teralimb::product
