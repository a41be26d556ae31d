#include "src/natural/sharded_products.hpp"

#include <algorithm>

#include "src/natural/planned_products.hpp"
#include "src/natural/shards.hpp"
#include "src/natural/simulated.hpp"
#include "src/product/shared_products.hpp"
#include "src/product/stored_matrix.hpp"

namespace teralimb::natural::sharded {
namespace {

/// Each rank takes one piece of the longer operand. The low parts of their products make one
/// number, and so do the high parts.
void multiply_lopsided(Context& context, const Slice& out, const Slice& longer,
                       const Slice& shorter) {
  const Word ranks = context.rank_count();
  const Word each = std::max(kernels::ceil_div(longer.limbs, ranks), shorter.limbs);
  const Word pieces = kernels::ceil_div(longer.limbs, each);
  Slice product = context.pool().make_block(context.ranks().rank() < pieces ? 2 * each : 0);
  {
    const Slice piece = gather(context, [&](Word rank) { return longer.part(rank * each, each); });
    const Slice factor = Replicas(context).read(shorter);
    const OwnTask alone(context, pieces);
    natural::multiply(context, product, piece, factor);
  }
  std::vector<Word> starts(ranks + 1);
  for (Word rank = 0; rank <= ranks; ++rank) starts[rank] = std::min(rank, pieces) * each;
  natural::sum(context, out,
               {storage::joined({starts, product.low(each)}),
                Term(storage::joined({starts, product.above(each)})) << 64 * each});
}

/// One rank's columns of a number, which lie end to end in a store, as the whole number.
class OwnColumns final : public storage::Store {
 public:
  OwnColumns(storage::Store& store, Word first_limb, Word number_limbs, Runs runs)
      : Store(Tier::file, number_limbs * kLimbBytes),
        store_(store),
        first_byte_(first_limb * kLimbBytes),
        runs_(std::move(runs)),
        start_byte_((number_limbs - runs_.within.limbs) * kLimbBytes) {}

  void read(Word offset, std::span<std::byte> to) const override {
    for_each_run(offset, to, [this](Word at, auto part) { store_.read(at, part); });
  }
  void write(Word offset, std::span<const std::byte> from) override {
    for_each_run(offset, from, [this](Word at, auto part) { store_.write(at, part); });
  }

 private:
  template <class Byte, class Visit>
  void for_each_run(Word offset, std::span<Byte> ram, const Visit& visit) const {
    check_range(offset, ram.size());
    const Word run_bytes = runs_.run_limbs * kLimbBytes;
    const Word row_bytes = runs_.stride * kLimbBytes;
    storage::for_each_part(offset, ram, [&](Word at, std::span<Byte> rest) {
      const Word within = (at - start_byte_) % row_bytes;
      if (at < start_byte_ || within >= run_bytes)
        throw Error(ErrorCode::invalid_argument, "a rank has reached for another's columns");
      const Word count = std::min(rest.size(), run_bytes - within);
      visit(first_byte_ + (at - start_byte_) / row_bytes * run_bytes + within, rest.first(count));
      return count;
    });
  }

  storage::Store& store_;
  Word first_byte_;
  Runs runs_;
  Word start_byte_;
};

RunsByRank columns_of(const plan::Plan& plan, const Slice& x) {
  return [&plan, &x](Word rank) {
    const product::LimbBatch own(x.limbs, plan.matrix, owned_columns(plan, rank));
    return Runs(x.above(own.first_limb), own.run_limbs, own.row_limbs);
  };
}

/// For this rank's columns. The operands have all been read when the product takes their place.
Word column_limbs(const plan::Plan& plan, const Slice& out, const Slice& a, const Slice& b) {
  const auto own = [&](const Slice& x) { return columns_of(plan, x)(plan.share.rank).limbs(); };
  return std::max({own(a) + (plan.job.square ? 0 : own(b)), own(out), Word{1}});
}

/// The operands of a shared product, of which `a` is the longer, and any transform that is kept.
struct Operands {
  Slice a;
  Slice b;
  product::Transformed* kept = nullptr;
  bool is_a_kept = false;
};

/// The ranks trade their shards for columns, make the three sweeps, and trade back.
void sweep(Context& context, const plan::Plan& plan, Tier tier, const Slice& out,
           const Operands& operands) {
  const Slice& a = operands.a;
  const Slice& b = operands.b;
  const Word rank = plan.share.rank;
  const Word a_limbs = columns_of(plan, a)(rank).limbs();
  const Word limbs = column_limbs(plan, out, a, b);
  const Slice room = context.pool().make_block(limbs);
  // A slab with room to spare must not take what the sweeps were promised.
  const bool is_tight = context.pool().ram().free_bytes() <
                        2 * plan.usage.memory + context.pool().ram().used_bytes() + (8 << 20);
  const std::optional<storage::Heap::Piece> piece =
      context.pool().take(tier, limbs * kLimbBytes, is_tight);
  if (!piece)
    throw Error(ErrorCode::memory, "the numbers do not fit the RAM budget; raise --memory");
  context.pool().move(*room.block, *piece);
  room.block->mark_dirty();
  storage::Pinned store(room);

  gather(context, columns_of(plan, a), store);
  if (!plan.job.square) {
    storage::Pinned rest(room.above(a_limbs));
    gather(context, columns_of(plan, b), rest);
  }
  context.pool().reclaim_for_product(Tier::ram, plan.usage.memory);
  OwnColumns a_seen(store, 0, a.limbs, columns_of(plan, a)(rank));
  OwnColumns b_seen(store, a_limbs, b.limbs, columns_of(plan, b)(rank));
  OwnColumns out_seen(store, 0, out.limbs, columns_of(plan, out)(rank));
  context.state().shared_products->multiply(plan, {&a_seen, plan.job.square ? &a_seen : &b_seen,
                                                   &out_seen, operands.kept, operands.is_a_kept});
  scatter(context, columns_of(plan, out), store);
}

/// For the residues, the columns and the buffers of the exchange, if its columns take so many
/// bytes.
void make_room_for_sweeps(Pool& pool, Word bytes) {
  constexpr Word kAmpleLengths = 10;
  pool.reclaim(Tier::gpu, UINT64_MAX);
  pool.reclaim_for_product(
      Tier::ram, std::min(kAmpleLengths * bytes + (4 << 20), pool.ram().limit_bytes() / 8 * 7));
}

bool multiply_by_sweeps(Context& context, const Slice& out, const Operands& operands,
                        Word wrap_limbs) {
  const Slice& a = operands.a;
  const Slice& b = operands.b;
  product::EngineState& state = context.state();
  Pool& pool = state.pool;
  const Word own_bytes = kLimbBytes * (a.limbs + b.limbs) / context.rank_count();
  make_room_for_sweeps(pool, own_bytes);

  const plan::Machine machine =
      state.selector.machine(context.machine().processor, state.selector.reserved());
  const ColumnsPlace place = place_columns(machine, own_bytes);
  const plan::Job sizes{a.limbs,    b.limbs,    a == b,     place.tier,
                        place.tier, place.tier, wrap_limbs, true};
  const std::optional<plan::Plan> plan = state.shared_products->agree_on_plan(sizes, place.left);
  if (!plan) return false;
  const Word allowance = context.job().scratch_allowance_bytes();
  const Word spare_bytes = context.job().spare_scratch_bytes();
  const Word scratch_bytes =
      plan->usage.scratch + (place.tier == Tier::file
                                 ? scratch_bytes_for(pool.scratch_size(storage::round_up_to_pages(
                                       column_limbs(*plan, out, a, b) * kLimbBytes)))
                                 : 0);
  if (context.ranks().any(is_cut_for_scratch(scratch_bytes, spare_bytes, allowance))) return false;

  job::Job job(state);
  job.stand_for(static_cast<double>(product_limbs(sizes)), plan->seconds);
  job.retry("the product", [&] { sweep(context, *plan, place.tier, out, operands); });
  job.tell("done", 1);
  return true;
}

}  // namespace

void multiply_whole(Context& context, const Slice& out, const Slice& a, const Factor& b,
                    const Slice& addend) {
  Replicas replicas(context);
  const Slice x = replicas.read(a.low(out.limbs));
  const Factor copy(replicas.read(b.value.low(out.limbs)));
  const Slice more = replicas.read(addend.low(out.limbs));
  const Slice target = replicas.written(out);
  {
    const job::Alone alone(context.state());
    // It takes no loose limbs, since the ranks might differ in them.
    natural::multiply(context, target, x, b.value.is_sharded() ? copy : b, {more});
  }
  replicas.commit();
}

void residual_whole(Context& context, const Slice& out, Term c, const Slice& a, const Factor& b) {
  Replicas replicas(context);
  c.in = replicas.read(c.in);
  const Slice x = replicas.read(a);
  const Factor copy(replicas.read(b.value));
  const Slice target = replicas.written(out);
  {
    const job::Alone alone(context.state());
    residual(context, target, c, x, b.value.is_sharded() ? copy : b);
  }
  replicas.commit();
}

ColumnsPlace place_columns(plan::Machine machine, Word bytes) {
  // Ranks own a little more or less than the mean, and their messages need room.
  const Word with_slack = bytes + bytes / 8 + (64 << 10);
  const Word message_bytes = std::min(machine.ram_bytes / 8, with_slack);
  const bool is_in_ram = !machine.scratch || 5 * with_slack <= machine.ram_bytes;
  machine.ram_bytes -= std::min(machine.ram_bytes, message_bytes + (is_in_ram ? with_slack : 0));
  machine.restartable = false;
  return {is_in_ram ? Tier::ram : Tier::file, machine};
}

bool multiply(Context& context, const Slice& out, const Slice& a, const Slice& b, Word wrap_limbs,
              product::Transformed* kept) {
  const Slice& longer = a.limbs < b.limbs ? b : a;
  const Slice& shorter = a.limbs < b.limbs ? a : b;
  const Operands operands{longer, shorter, kept, a.limbs < b.limbs};
  context.job().save_together_if_due();
  if (wrap_limbs != 0) return multiply_by_sweeps(context, out, operands, wrap_limbs);
  if (!context.shards(out.limbs)) {
    multiply_whole(context, out, a, b, {});
  } else if (is_lopsided(longer.limbs, shorter.limbs, context.rank_count(),
                         context.least_sharded_limbs())) {
    multiply_lopsided(context, out, longer, shorter);
  } else {
    return multiply_by_sweeps(context, out, operands, 0);
  }
  return true;
}

bool simulate(Context& context, const Slice& out, const Slice& a, const Slice& b, Word wrap_limbs) {
  product::Simulation& simulation = *context.simulation();
  const auto [shorter, longer] = std::minmax(a.limbs, b.limbs);
  plan::Machine machine = context.machine();
  if (wrap_limbs == 0 &&
      is_lopsided(longer, shorter, machine.ranks, context.least_sharded_limbs())) {
    const Word each = std::max(longer / machine.ranks, shorter);
    const Slice piece = (a.limbs < b.limbs ? b : a).low(each);
    const double pieces = static_cast<double>(longer) / static_cast<double>(each);
    simulation.send(static_cast<double>(kLimbBytes * machine.ranks * shorter));
    simulation.repeat(pieces, [&] {
      simulation.subtree("piece", each + shorter, true,
                         [&] { natural::multiply(context, piece, a.limbs < b.limbs ? a : b); });
    });
    const Slice halves = placeholder(context, 2 * longer).slice;
    natural::sum(context, out, {halves.low(longer), halves.above(longer)});
    return true;
  }

  const Word bytes = kLimbBytes * (longer + shorter);
  make_room_for_sweeps(context.pool(), bytes);
  machine.ram_bytes = context.pool().ram().free_bytes() / machine.ranks;
  const ColumnsPlace place = place_columns(machine, bytes / machine.ranks);
  const std::optional<plan::Plan> plan = simulation.choose(
      {longer, shorter, a == b, place.tier, place.tier, place.tier, wrap_limbs, true}, place.left);
  const Word column_bytes = place.tier == Tier::file ? bytes : 0;
  if (!plan || is_cut_for_scratch(machine.ranks * plan->usage.scratch + column_bytes,
                                  context.job().spare_scratch_bytes(),
                                  context.job().scratch_allowance_bytes()))
    return false;

  // The shards become columns, and the product's columns become shards.
  const Word in_bytes = a == b ? bytes / 2 : bytes;
  context.prepare_to_write(out);
  simulate_stream(context, {a, a == b ? Slice{} : b}, out);
  simulation.send(static_cast<double>(in_bytes + kLimbBytes * out.limbs));
  simulation.copied(Tier::ram, place.tier, in_bytes);
  simulation.copied(place.tier, Tier::ram, kLimbBytes * out.limbs);
  simulation.reach(machine.ranks * plan->usage.scratch + column_bytes);
  simulation.follow(*plan);
  return true;
}

}  // namespace teralimb::natural::sharded
