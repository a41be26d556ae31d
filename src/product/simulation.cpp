#include "src/product/simulation.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "src/plan/cost.hpp"
#include "src/plan/layout.hpp"
#include "src/product/multiply.hpp"

namespace teralimb::product {
namespace {

using storage::kLimbBytes;
using storage::Tier;

/// Within a GPU's memory: bytes a second, and the gap between two short kernels.
constexpr double kGpuPassRate = 2e12;
constexpr double kGpuLaunchSeconds = 4e-6;

/// Out of core, so many subtrees of each size are followed. One that is so many times the size of
/// memory evicts the same each time.
constexpr unsigned kSamples = 4;
constexpr Word kFarLengths = 16;

double real(Word count) { return static_cast<double>(count); }

/// Its leading bits, and zeros.
Word coarse(Word x, int bits) {
  const int dropped = std::max(static_cast<int>(std::bit_width(x)) - bits, 0);
  return x >> dropped << dropped;
}

Options options_for(Options options, const plan::Machine& machine,
                    std::function<void(const Progress&)> progress) {
  options.memory = std::min(machine.ram_bytes, (Word{1} << 62) / machine.ranks) * machine.ranks;
  options.backend = Backend::cpu;
  options.assume.reset();
  options.progress = std::move(progress);
  options.warning = [](std::string_view) {};
  return options;
}

}  // namespace

double kept_ram_bytes(const plan::Machine& machine, Word taken_bytes) {
  if (machine.processor != plan::Processor::gpu || machine.ranks > 1) return 0;
  const Word bytes = storage::Pool::ram_limit_bytes(machine.ram_bytes);
  return 0.75 * real(bytes - std::min(bytes, taken_bytes));
}

double seconds_each(const plan::Machine& machine, Word points, Word items) {
  const plan::Length length = plan::length_for(std::min(points, Word{1} << 40)).value();
  kernels::Matrix matrix = plan::resident_matrix(length, 64, machine);
  matrix.items = items;
  return plan::transform_seconds(matrix, 3, machine, machine.threads) / real(items);
}

Simulation::Simulation(const EngineState& real, const plan::Machine& machine, bool is_resident)
    : machine_(machine),
      is_resident_(is_resident),
      engine_(EngineState::engine_of(std::make_shared<EngineState>(
          options_for(real.options, machine, [this](const Progress& now) { begin(now.phase); }),
          real.selector.profile(), machine.gpu_bytes * machine.ranks, *this))) {
  state_of(engine_).shortages = &shortages_;
  constexpr Word kShortPoints = 1 << 14;
  totals_.schedule.seconds_for_work =
      seconds_each(machine, kShortPoints, 1024) / kShortPoints / product::real(machine.ranks);
}

void Simulation::begin(std::string_view phase) {
  std::vector<job::Schedule::Phase>& phases = totals_.schedule.phases;
  if (phases.empty() || phases.back().name != phase) phases.push_back({phase});
}

void Simulation::add(Amounts amounts, double times) {
  if (weight_ == 0) return;
  if (!counts_work_) amounts.work = 0;
  times *= weight_;
  if (totals_.schedule.phases.empty()) begin("compute");
  for (const auto amount : kAmounts) sum_.*amount += times * amounts.*amount;
  job::Schedule::Phase& phase = totals_.schedule.phases.back();
  phase.seconds += times * amounts.seconds / real(machine_.ranks);
  phase.work += times * amounts.work;
  if (amounts.work != 0) phase.marks.emplace_back(phase.work, phase.seconds);
  totals_.bytes_read = sum_.bytes_read;
  totals_.bytes_written = sum_.bytes_written;
  totals_.bytes_sent = sum_.bytes_sent;
}

void Simulation::weighted(double weight, const std::function<void()>& steps) {
  const double before = std::exchange(weight_, weight_ * weight);
  steps();
  weight_ = before;
}

void Simulation::repeat(double count, const std::function<void()>& steps) {
  // Only the first time makes room in the pool.
  if (count > 0) weighted(std::min(count, 1.0), steps);
  if (count > 1) weighted(count - 1, steps);
}

void Simulation::as_work(double work, const std::function<void()>& steps) {
  counts_work_ = false;
  steps();
  counts_work_ = true;
  advance(work);
}

bool Simulation::subtree(std::string_view kind, Word limbs, bool is_own_task,
                         const std::function<void()>& steps) {
  Sample& sample = subtrees_[{kind, static_cast<int>(2 * std::log2(real(limbs + 1)))}];
  // Like subtrees differ only in what they evict.
  const bool is_far =
      limbs * kLimbBytes / kFarLengths / machine_.ranks > machine_.ram_bytes + machine_.gpu_bytes;
  if (sample.count >= (is_resident_ || is_far ? 1 : kSamples)) {
    add(sample.amounts, real(limbs) / real(sample.limbs));
    return false;
  }
  const Amounts before = sum_;
  const bool was_own_task = std::exchange(is_own_task_, is_own_task_ || is_own_task);
  steps();
  is_own_task_ = was_own_task;
  ++sample.count;
  sample.limbs = std::max<Word>(limbs, 1);
  for (const auto amount : kAmounts)
    sample.amounts.*amount = (sum_.*amount - before.*amount) / weight_;
  return true;
}

void Simulation::advance(double work) { add({.work = work}); }

void Simulation::wait(double seconds) { add({.seconds = seconds}); }

void Simulation::pass(Tier tier, Word limbs) {
  const double bytes = real(limbs * kLimbBytes);
  wait(tier == Tier::gpu ? kGpuLaunchSeconds + bytes / kGpuPassRate
                         : bytes / machine_.ram.copy_rate / std::sqrt(machine_.threads));
}

void Simulation::batches(double work, double times) {
  add({times * work * totals_.schedule.seconds_for_work * real(machine_.ranks), work});
}

void Simulation::send(double bytes) {
  bytes *= 1 - 1 / real(machine_.ranks);
  add({.seconds = bytes / machine_.network_rate, .bytes_sent = bytes});
}

plan::Plan Simulation::plan_for(plan::Job job, Word scratch_bytes) {
  job = longer_first(job);
  Selector& selector = state_of(engine_).selector;
  Reserved held = selector.reserved();
  held.has_scratch = held.is_estimate = true;
  const auto within = [&](Word bytes) {
    held.most_scratch_bytes = bytes;
    return *find_plan(job, machine_.ranks * machine_.ram_bytes - held.ram_bytes, bytes, [&] {
      std::optional<plan::Plan> plan = selector.select(job, held);
      if (!std::exchange(shortages_, {}).empty()) totals_.unplanned = job;
      return plan;
    });
  };
  const plan::Plan best = within(UINT64_MAX);
  return best.usage.scratch <= scratch_bytes ? best : within(scratch_bytes);
}

std::optional<plan::Plan> Simulation::choose(const plan::Job& job, const plan::Machine& machine) {
  const Strategy strategy = state_of(engine_).options.strategy;
  return find_plan(job, machine.ram_bytes, std::nullopt, [&] {
    return job.is_sharded ? plan::choose_among_equals(job, machine, strategy, machine.ranks)
                          : plan::choose(job, machine, strategy);
  });
}

const std::optional<plan::Plan>& Simulation::find_plan(
    const plan::Job& job, Word ram_bytes, std::optional<Word> scratch_bytes,
    const std::function<std::optional<plan::Plan>()>& planner) {
  Word flags = 4 * Word{job.square} + 2 * Word{job.is_sharded} + Word{scratch_bytes.has_value()};
  for (const Tier tier : {job.a_tier, job.b_tier, job.product_tier})
    flags = 3 * flags + static_cast<Word>(tier);
  const auto [entry, is_new] =
      plans_.try_emplace({coarse(job.a_limbs, 9), coarse(job.b_limbs, 9), job.wrap_limbs, flags,
                          coarse(ram_bytes, 6), coarse(scratch_bytes.value_or(0), 7)});
  if (is_new) entry->second = planner();
  totals_.plans = plans_.size();
  return entry->second;
}

void Simulation::follow(const plan::Plan& plan) {
  const double ranks = real(plan.share.ranks);
  const double work = plan.seconds / totals_.schedule.seconds_for_work;
  add({ranks * plan.seconds, work * ranks / real(machine_.ranks),
       ranks * real(plan.usage.bytes_read), ranks * real(plan.usage.bytes_written),
       plan.share.ranks > 1 ? real(sent_bytes(plan)) : 0});
  allocated(Tier::ram, plan.share.ranks > 1 ? 0 : plan.usage.memory);
  if (!totals_.longest || product_limbs(plan.job) > product_limbs(totals_.longest->job))
    totals_.longest = plan;
}

void Simulation::reach(Word scratch_bytes, Word ram_bytes) {
  EngineState& state = state_of(engine_);
  double bytes = 0;
  for (const auto& [id, block] : state.pool.blocks())
    bytes += block->piece.store != nullptr && !block->file ? real(block->piece.bytes) : 0;
  if (state.options.strategy == Strategy::automatic)
    bytes -= std::min(bytes, kept_ram_bytes(machine_, ram_bytes));
  totals_.most_number_bytes = std::max(totals_.most_number_bytes, bytes);
  totals_.most_scratch_bytes = std::max(totals_.most_scratch_bytes, bytes + real(scratch_bytes));
  totals_.scratch_bytes = std::max(
      totals_.scratch_bytes, real(state.pool.scratch().budget().used_bytes() + scratch_bytes));
}

void Simulation::allocated(Tier tier, std::uint64_t bytes) {
  if (tier == Tier::ram) wait(real(bytes) / machine_.ram.touch_rate / std::sqrt(machine_.threads));
  if (tier != Tier::file) return;
  wait(real(bytes) / machine_.disk.release_rate);
  totals_.scratch_bytes =
      std::max(totals_.scratch_bytes, real(state_of(engine_).pool.scratch().budget().used_bytes()));
}

void Simulation::copied(Tier from, Tier to, std::uint64_t bytes) {
  const double size = real(bytes);
  if (from == Tier::file) add({.seconds = size / machine_.disk.read_rate, .bytes_read = size});
  if (to == Tier::file) add({.seconds = size / machine_.disk.write_rate, .bytes_written = size});
  if (from == Tier::file || to == Tier::file) return;
  from == to ? pass(to, 2 * bytes / kLimbBytes) : wait(size / machine_.gpu.pinned_rate);
}

}  // namespace teralimb::product
