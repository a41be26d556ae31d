#include "src/natural/ledger.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "src/natural/planned_products.hpp"
#include "src/natural/sharded_products.hpp"
#include "src/plan/cost.hpp"
#include "src/plan/planner.hpp"

namespace teralimb::natural {
namespace {

constexpr auto kBytes = static_cast<double>(kLimbBytes);
/// What a product takes of the processor's memory, in its own lengths: four planes with their
/// padding, the operands and the result.
constexpr double kFootprint = 6.3;
/// The numbers that the steps just before and after one keep in use, in its own lengths.
constexpr double kNeighbours = 4;
/// The pages that it touches for the first time, in the same lengths, if its memory is new.
constexpr double kFreshShare = 4;
/// A rank has a node of a tree to itself if its memory holds so many of its products.
constexpr double kOwnFootprint = 12;
/// In bytes a second, within a GPU's memory.
constexpr double kGpuPassRate = 1e12;

bool is_gpu(const plan::Machine& machine) { return machine.processor == plan::Processor::gpu; }

/// Rounded up to ten bits, so that steps of about one size share a plan.
Word coarse(double limbs) {
  const auto whole = static_cast<Word>(std::clamp<double>(limbs, 1, plan::kMaxLimbs));
  const int dropped = std::max(static_cast<int>(std::bit_width(whole)) - 10, 0);
  return kernels::round_up(whole, Word{1} << dropped);
}

Word points_for(double limbs, double shorter) {
  const std::optional<Shape> shape = Shape::holding(coarse(limbs), coarse(shorter));
  return shape ? shape->points() : coarse(limbs);
}

/// Of the shape that a product wraps around to, or 0 if it does not.
Word wrap_limbs_for(double a, double b, double least_limbs) {
  if (least_limbs < 64) return 0;
  const Word limbs = Shape::wrapping(std::bit_width(coarse(least_limbs * 1.01)), coarse(b)).limbs();
  const auto wrapped = static_cast<double>(limbs);
  return least_limbs <= wrapped && wrapped < a + b ? limbs : 0;
}

/// For each of a batch of products.
double seconds_each(const plan::Machine& machine, Word points, Word items) {
  const plan::Length length = plan::length_for(std::min(points, Word{1} << 40)).value();
  kernels::Matrix matrix = plan::resident_matrix(length, 64, machine);
  matrix.items = items;
  return plan::transform_seconds(matrix, 3, machine, machine.threads) / static_cast<double>(items);
}

}  // namespace

double product_seconds(const plan::Machine& machine, Word limbs) {
  return seconds_each(machine, 2 * limbs, 1);
}

Ledger::Ledger(const plan::Machine& machine, Strategy strategy, double scratch_bytes)
    : machine_(machine),
      strategy_(strategy),
      scratch_bytes_(scratch_bytes),
      room_limbs_(static_cast<double>(is_gpu(machine) ? machine.gpu_bytes
                                                      : Pool::ram_limit_bytes(machine.ram_bytes)) /
                  kBytes),
      ranks_(static_cast<double>(machine.ranks)) {
  constexpr Word kShortPoints = 1 << 14;
  totals_.schedule.seconds_for_work =
      seconds_each(machine, kShortPoints, 1024) / kShortPoints / ranks_;
}

void Ledger::repeat(double count, const std::function<void()>& steps) {
  if (count <= 0) return;
  const double before = std::exchange(times_, times_ * count);
  steps();
  times_ = before;
}

void Ledger::level(double nodes, const std::function<void()>& steps) {
  const double before = std::exchange(items_, items_ * nodes);
  repeat(nodes, steps);
  items_ = before;
}

void Ledger::add(double seconds, double work) {
  if (totals_.schedule.phases.empty()) begin("compute");
  job::Schedule::Phase& phase = totals_.schedule.phases.back();
  phase.seconds += times_ * seconds;
  phase.work += times_ * work * work_weight_;
}

double Ledger::spilled_bytes(double limbs, double taken_ram_bytes) const {
  const double bytes = kBytes * (held_limbs_ + limbs) / ranks_;
  if (!is_gpu(machine_) || machine_.ranks > 1 || strategy_ != Strategy::automatic) return bytes;
  const double kept_bytes =
      (static_cast<double>(Pool::ram_limit_bytes(machine_.ram_bytes)) - taken_ram_bytes) /
      kUnspilledSlack;
  return bytes - std::clamp(kept_bytes, 0.0, bytes);
}

void Ledger::reach(double limbs, double residue_bytes, double taken_ram_bytes) {
  const double bytes = spilled_bytes(limbs, taken_ram_bytes);
  totals_.number_bytes = std::max(totals_.number_bytes, bytes);
  totals_.scratch_bytes = std::max(totals_.scratch_bytes, bytes + residue_bytes);
}

Tier Ledger::tier_for(double limbs) const {
  // About half of those are its operands, which are held.
  const double in_use = limbs / 2 + std::clamp(held_limbs_, limbs / 2, kNeighbours * limbs);
  const bool fits =
      is_gpu(machine_) && kBytes * in_use < 0.75 * static_cast<double>(machine_.ram_bytes);
  return fits || !machine_.scratch ? Tier::ram : Tier::file;
}

void Ledger::move(double read, double written, Tier tier) {
  if (tier == Tier::ram) {
    if (is_gpu(machine_)) wait(kBytes * (read + written) / machine_.gpu.pinned_rate);
    return;
  }
  totals_.bytes_read += times_ * kBytes * read;
  totals_.bytes_written += times_ * kBytes * written;
  const plan::DiskLink& disk = machine_.disk;
  wait(kBytes * (read / disk.read_rate + written / disk.write_rate + written / disk.release_rate));
}

void Ledger::touch(double limbs) {
  if (!is_gpu(machine_)) wait(kBytes * limbs / machine_.ram.touch_rate);
}

void Ledger::on_each_rank(double ranks, const std::function<void()>& steps) {
  const double held = std::exchange(held_limbs_, held_limbs_ / ranks_);
  const double all = std::exchange(ranks_, 1);
  work_weight_ = ranks;
  steps();
  work_weight_ = 1;
  ranks_ = all;
  held_limbs_ = held;
}

void Ledger::send(double limbs) {
  const double bytes = kBytes * limbs * (1 - 1 / static_cast<double>(machine_.ranks));
  totals_.bytes_sent += times_ * bytes;
  wait(bytes / machine_.network_rate);
}

void Ledger::pass(double read, double written) {
  if (const double ranks = ranks_; ranks > 1) {
    // Shifted shards overlap little with the result's, and a check reads only its own.
    if (written != 0 && items_ < ranks) send(0.5 * read / ranks);
    return on_each_rank(ranks, [&] { pass(read / ranks, written / ranks); });
  }
  reach(written);
  const double limbs = read + written;
  const bool streams = limbs > 0.75 * room_limbs_;
  wait(kBytes * limbs / (is_gpu(machine_) && !streams ? kGpuPassRate : machine_.ram.copy_rate));
  if (streams) return move(read, written, tier_for(limbs));
  if (has_evicted_ && 16 * limbs > room_limbs_) move(read, written, tier_for(limbs));
}

void Ledger::batches(double limbs, double times) {
  add(times * limbs * totals_.schedule.seconds_for_work, limbs);
  has_evicted_ = false;
}

void Ledger::multiply_in_memory(double limbs, double transforms) {
  const double items = std::clamp(items_, 1.0, 1024.0);
  add(seconds_each(machine_, static_cast<Word>(limbs), static_cast<Word>(items)) * transforms / 3 +
          machine_.speed.fixed_seconds / std::max(items_, 1.0),
      limbs);
  const double excess =
      kFootprint * limbs + std::min(held_limbs_, kNeighbours * limbs) - room_limbs_;
  const double evicted = std::clamp(excess, 0.0, limbs);
  move(evicted, evicted, tier_for(limbs));
  // Slabs are new when they first grow to this, and again after making way.
  const double grown =
      std::max(limbs - std::exchange(longest_limbs_, std::max(longest_limbs_, limbs)), 0.0);
  touch(kFreshShare * std::max(evicted, grown / std::max(times_, 1.0)));
  has_evicted_ = false;
}

const std::optional<plan::Plan>& Ledger::plan_of(double a, double b, bool is_square,
                                                 Word wrap_limbs, Tier tier) {
  const plan::Job job{coarse(a), coarse(b), is_square, tier, tier, tier, wrap_limbs, ranks_ > 1};
  const auto [entry, is_new] =
      plans_.try_emplace({job.a_limbs, job.b_limbs, is_square, wrap_limbs, tier, job.is_sharded});
  if (!is_new) return entry->second;
  if (job.is_sharded) {
    const Word own_bytes = kLimbBytes * (job.a_limbs + job.b_limbs) / machine_.ranks;
    return entry->second = plan::choose_among_equals(
               job, sharded::place_columns(machine_, own_bytes).left, strategy_, machine_.ranks);
  }
  // Buffers and short numbers keep a little of RAM from the planner.
  plan::Machine left = machine_;
  left.ram_bytes = is_gpu(machine_)
                       ? ram_beside_gpu(left.ram_bytes, room_limbs(), job.a_limbs + job.b_limbs,
                                        tier == Tier::file)
                       : left.ram_bytes - std::min<Word>(left.ram_bytes / 32, 64 << 10);
  entry->second = plan::choose(job, left, strategy_);
  if (!entry->second) entry->second = plan::choose(job, machine_, strategy_);
  if (!entry->second && wrap_limbs == 0) totals_.unplanned = job;
  return entry->second;
}

void Ledger::multiply_in_halves(double a, double b, bool is_square) {
  if (takes_three_parts(coarse(a), coarse(b))) {
    repeat(is_square ? 1 : 2, [&] { pass(a, a / 2); });
    const Held parts = hold(2 * a);
    repeat(2, [&] { multiply(a / 2, a / 2, is_square, 0); });
    multiply(a / 2, b - a / 2, is_square, 0);
    const Held last = hold(b);
    return pass(3 * a + 2 * b, a + b);
  }
  const Held high = hold(a / 2 + b);
  repeat(2, [&] { product(a / 2, b); });
  const Held low = hold(a / 2 + b);
  pass(a + 2 * b, a + b);
}

void Ledger::multiply(double a, double b, bool is_square, double least_limbs) {
  if (a < b) std::swap(a, b);
  if (b < 1) return;
  const double ranks = ranks_;
  if (ranks == 1) return multiply_alone(a, b, is_square, least_limbs);
  const Word least_sharded = least_sharded_limbs(machine_.processor, room_limbs(), strategy_);
  const bool is_short = a + b < static_cast<double>(least_sharded);
  if (items_ >= ranks && (is_short || kOwnFootprint * (a + b) <= room_limbs_)) {
    on_each_rank(ranks,
                 [&] { repeat(1 / ranks, [&] { multiply_alone(a, b, is_square, least_limbs); }); });
  } else if (is_short) {
    on_each_rank(1, [&] { multiply_alone(a, b, is_square, least_limbs); });
  } else if (sharded::is_lopsided(coarse(a), coarse(b), machine_.ranks, least_sharded)) {
    on_each_rank(ranks, [&] { multiply(std::max(a / ranks, b), b, false, 0); });
    const Held halves = hold(2 * a);
    pass(2 * a, a + b);
  } else {
    multiply_on_ranks(a, b, is_square, wrap_limbs_for(a, b, least_limbs));
  }
}

void Ledger::multiply_on_ranks(double a, double b, bool is_square, Word wrap_limbs) {
  if (std::bit_ceil(wrap_limbs) < kLeastWrappedPoints) wrap_limbs = 0;
  if (!has_transform(coarse(a), coarse(b))) return multiply_in_halves(a, b, is_square);
  const double out = wrap_limbs != 0 ? static_cast<double>(wrap_limbs) : a + b;
  const double own = (a + b) / ranks_;
  const Tier tier = sharded::place_columns(machine_, static_cast<Word>(kBytes * own)).tier;
  const std::optional<plan::Plan>& plan = plan_of(a, b, is_square, wrap_limbs, tier);
  if (!plan) return multiply_in_halves(a, b, is_square);
  const double spare_bytes = std::max(scratch_bytes_ - kBytes * (held_limbs_ + out) / ranks_, 0.0);
  const Word scratch_bytes =
      plan->usage.scratch + (tier == Tier::file ? static_cast<Word>(kBytes * own) : 0);
  if (is_cut_for_scratch(scratch_bytes, static_cast<Word>(spare_bytes),
                         static_cast<Word>(scratch_bytes_)))
    return multiply_in_halves(a, b, is_square);

  reach(out, static_cast<double>(scratch_bytes));
  // The shards become columns, and the product's columns become shards.
  const double traded = ((is_square ? a : a + b) + out) / ranks_;
  send(traded);
  wait(2 * kBytes * traded / machine_.ram.copy_rate);
  if (tier == Tier::file) move(traded, traded, tier);
  totals_.bytes_sent += times_ * static_cast<double>(sent_bytes(*plan)) / ranks_;
  follow(*plan, out / ranks_, tier);
}

void Ledger::multiply_alone(double a, double b, bool is_square, double least_limbs) {
  const double whole = a + b;
  const Word wrap_limbs = wrap_limbs_for(a, b, least_limbs);
  const double out = wrap_limbs != 0 ? static_cast<double>(wrap_limbs) : whole;
  reach(out);
  const bool is_forced = natural::is_forced(strategy_, coarse(b));
  if (!is_forced && b < plan::CpuProfile().gmp_short_limbs) {
    add(a * b * 0.5e-9 / (is_gpu(machine_) ? 1000 : 1), whole);
    return pass(a, whole);
  }
  // In memory, a cyclotomic transform gives the lengths between powers of two.
  const double resident = least_limbs == 0 ? whole : std::min(out, 1.15 * least_limbs);
  const double planes = (is_square ? 3 : 4) * static_cast<double>(points_for(resident, b));
  if (!is_forced && planes + (is_square ? a : whole) + resident <= room_limbs_)
    return multiply_in_memory(resident, is_square ? 2 : 3);

  if (!has_transform(coarse(a), coarse(b))) return multiply_in_halves(a, b, is_square);
  const Tier tier = tier_for((whole > 2 * room_limbs_ ? 4 : 2) * whole);
  std::optional<plan::Plan> plan = plan_of(a, b, is_square, 0, tier);
  if (!plan) return;
  if (std::bit_ceil(wrap_limbs) >= kLeastWrappedPoints) {
    const std::optional<plan::Plan>& other = plan_of(a, b, is_square, wrap_limbs, tier);
    if (other && other->usage.scratch != 0 && other->seconds < plan->seconds) plan = other;
  }
  const auto taken_ram_bytes = static_cast<double>(
      ram_beside_gpu(machine_.ram_bytes, room_limbs(), coarse(whole), tier == Tier::file));
  const double spare_bytes = std::max(scratch_bytes_ - spilled_bytes(out, taken_ram_bytes), 0.0);
  if (static_cast<double>(plan->usage.scratch) > spare_bytes) {
    plan = plan::with_least_scratch(*plan, machine_);
    if (is_cut_for_scratch(plan->usage.scratch, static_cast<Word>(spare_bytes),
                           static_cast<Word>(scratch_bytes_))) {
      return multiply_in_halves(a, b, is_square);
    }
  }
  reach(out, static_cast<double>(plan->usage.scratch), taken_ram_bytes);
  follow(*plan, out, tier);
}

void Ledger::follow(const plan::Plan& plan, double out, Tier tier) {
  add(plan.seconds, plan.seconds / totals_.schedule.seconds_for_work / work_weight_);
  if (tier == Tier::file) wait(kBytes * out / machine_.disk.release_rate);
  touch(kFreshShare * out);
  totals_.bytes_read += times_ * static_cast<double>(plan.usage.bytes_read);
  totals_.bytes_written += times_ * static_cast<double>(plan.usage.bytes_written);
  has_evicted_ = true;
  if (!totals_.longest || product_limbs(plan.job) > product_limbs(totals_.longest->job))
    totals_.longest = plan;
}

}  // namespace teralimb::natural
