#include "src/natural/planned_products.hpp"

#include <algorithm>
#include <limits>

#include "src/natural/sharded_products.hpp"
#include "src/product/multiply.hpp"

namespace teralimb::natural {
namespace {

bool is_in_memory(const Slice& x) { return x.block->is_in(Tier::gpu) || x.block->is_in(Tier::ram); }

/// Frees what the planner should have, and places the product in what is left. Returns that RAM.
Word make_room_for_planner(Context& context, const Slice& out, const Slice& a, const Slice& b) {
  Pool& pool = context.pool();
  const Word ram_bytes = context.state().pool.ram().limit_bytes();
  constexpr Word kPlanes = 7;
  const Word ample_limbs = std::min(a.limbs + b.limbs, kLopsided * std::min(a.limbs, b.limbs));
  const Word ample_bytes = kPlanes * kLimbBytes * ample_limbs + (Word{1} << 20) * context.threads();
  // Beside a product that is far too long for RAM, the last few numbers cost little to move.
  const Word kept_bytes = ample_bytes > 4 * ram_bytes ? 0 : ram_bytes / 8;
  const Word wanted_bytes = context.on_gpu()
                                ? ram_beside_gpu(ram_bytes, context.room_limbs(), a.limbs + b.limbs,
                                                 !is_in_memory(a) || !is_in_memory(b))
                                : std::min(ample_bytes, ram_bytes - kept_bytes);

  pool.touch(*a.block);
  pool.touch(*b.block);
  pool.reclaim(Tier::gpu, std::numeric_limits<Word>::max());
  pool.place_low(*out.block, wanted_bytes);
  pool.reclaim(Tier::ram, wanted_bytes);
  return wanted_bytes;
}

/// As the rest of `run_plan`. It leaves out the little that kept transforms save.
bool simulate_plan(Context& context, const plan::Job& sizes, Word freed_bytes) {
  const Word spare_bytes = context.job().spare_scratch_bytes();
  const plan::Plan plan = context.simulation()->plan_for(sizes, spare_bytes);
  if (is_cut_for_scratch(plan.usage.scratch, spare_bytes, context.job().scratch_allowance_bytes()))
    return false;
  context.simulation()->reach(plan.usage.scratch, freed_bytes);
  context.simulation()->follow(plan);
  return true;
}

bool run_plan(Context& context, const Slice& out, const Slice& a, const Slice& b, Word wrap_limbs,
              product::Transformed* kept) {
  if (context.has_ranks()) return sharded::multiply(context, out, a, b, wrap_limbs, kept);
  if (context.would_shard(a.limbs + b.limbs))
    return sharded::simulate(context, out, a, b, wrap_limbs);
  product::EngineState& state = context.state();
  const Word freed_bytes = make_room_for_planner(context, out, a, b);
  storage::Pinned a_store(a);
  storage::Pinned b_store(b);
  storage::Pinned out_store(out);
  const product::Number a_number{&a_store, a.limbs};
  const product::Number b_number{a == b ? &a_store : &b_store, b.limbs, kept};
  out.block->mark_dirty();
  context.note_residue(out, std::nullopt);
  const auto work = static_cast<double>(wrap_limbs != 0 ? wrap_limbs : a.limbs + b.limbs);
  const Word allowance = context.job().scratch_allowance_bytes();
  const Word spare_bytes = context.job().spare_scratch_bytes();
  const plan::Job sizes{a.limbs,        b.limbs,          a == b,    a_store.tier(),
                        b_store.tier(), out_store.tier(), wrap_limbs};
  if (context.simulation() != nullptr) {
    if (!simulate_plan(context, sizes, freed_bytes)) return false;
    if (out.limbs == a.limbs + b.limbs) context.note_residue(out, 0);
    return true;
  }
  // No plan takes more than six times the product.
  if (spare_bytes / (6 * kLimbBytes) < std::max(a.limbs + b.limbs, kLeastWrappedPoints)) {
    const Word least_bytes =
        product::estimate(state, sizes, {.has_scratch = true, .most_scratch_bytes = spare_bytes})
            .planned.scratch;
    if (is_cut_for_scratch(least_bytes, spare_bytes, allowance)) return false;
  }
  const std::optional<Word> residue = product::multiply(
      state, out_store, a_number, b_number,
      {nullptr, context.name_of(a) * context.name_of(b), wrap_limbs, spare_bytes, work});
  if (out.limbs == a.limbs + b.limbs) context.note_residue(out, residue);
  return true;
}

}  // namespace

Word ram_beside_gpu(Word ram_bytes, Word gpu_limbs, Word product_limbs, bool reads_disk) {
  // Blocks are quadratic, and past about this size two passes are quicker.
  const bool has_residues = product_limbs > 2 * gpu_limbs;
  const Word mover_bytes = std::clamp<Word>(512 << 20, ram_bytes / 16, ram_bytes / 4);
  const Word lengths = has_residues ? 6 : reads_disk ? 1 : 0;
  return std::min(mover_bytes + lengths * kLimbBytes * product_limbs, ram_bytes / 8 * 7);
}

bool is_planned(const Context& context, const Slice& a, const Slice& b) {
  return is_forced(context.state().options.strategy, std::min(a.limbs, b.limbs)) ||
         context.has_ranks() || context.would_shard(a.limbs + b.limbs);
}

bool multiply_by_plan(Context& context, const Slice& out, const Slice& a, const Slice& b,
                      product::Transformed* kept) {
  return has_transform(a.limbs, b.limbs) && run_plan(context, out, a, b, 0, kept);
}

bool wraps_by_plan(const Context& context, const Shape& shape, const Slice& a, const Slice& b) {
  if (shape.kept != 16 || shape.points() < kLeastWrappedPoints) return false;
  const auto [shorter, longer] = std::minmax(a.limbs, b.limbs);
  if (context.has_ranks() || context.would_shard(longer + shorter))
    return !sharded::is_lopsided(longer, shorter, context.planned_rank_count(),
                                 context.least_sharded_limbs());
  const product::EngineState& state = context.state();
  const Tier tier = context.on_gpu() && is_in_memory(a) && is_in_memory(b) ? Tier::ram : Tier::file;
  const plan::Machine machine = state.selector.machine(context.machine().processor, {});
  const auto choose = [&](Word wrap_limbs) {
    const plan::Job job{longer, shorter, a == b, tier, tier, tier, wrap_limbs};
    return context.simulation() != nullptr ? context.simulation()->choose(job, machine)
                                           : plan::choose(job, machine, state.options.strategy);
  };
  const std::optional<plan::Plan> plain = choose(0);
  const std::optional<plan::Plan> wrapped = choose(shape.limbs());
  return plain && wrapped && wrapped->usage.scratch != 0 && wrapped->seconds < plain->seconds;
}

bool wrap_by_plan(Context& context, const Shape& shape, const Slice& out, const Slice& a,
                  const Slice& b, product::Transformed* kept) {
  return wraps_by_plan(context, shape, a, b) && run_plan(context, out, a, b, shape.limbs(), kept);
}

}  // namespace teralimb::natural
