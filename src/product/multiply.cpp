#include "src/product/multiply.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <new>
#include <utility>

#include "src/job/shortage.hpp"
#include "src/plan/candidates.hpp"
#include "src/plan/layout.hpp"
#include "src/product/checkpointer.hpp"
#include "src/product/communicator.hpp"
#include "src/product/transformed.hpp"
#include "storage/checksums.hpp"
#include "storage/gpu.hpp"
#include "storage/memory.hpp"

namespace teralimb::product {
namespace {

using plan::Plan;
using plan::Processor;
using storage::Tier;

/// Kernels read whole limbs, so a store that ends short of them is staged like a file.
Tier tier_of(const storage::Store& store, Word limbs) {
  return store.bytes() / sizeof(Word) < limbs ? Tier::file : store.tier();
}

bool has_sizes_of(const Plan& begun, const plan::Job& job) {
  return begun.job == plan::Job{.a_limbs = job.a_limbs,
                                .b_limbs = job.b_limbs,
                                .square = job.square,
                                .wrap_limbs = job.wrap_limbs};
}

job::Journal* journal_of(const EngineState& state) {
  return state.job != nullptr ? state.job->journal() : nullptr;
}

/// The scratch space that the product in the checkpoint holds.
Word begun_scratch_bytes(const EngineState& state) {
  const job::Journal* const journal = journal_of(state);
  if (journal == nullptr || journal->newest().product.empty()) return 0;
  const Plan begun = plan_in(journal->newest().product);
  return begun.strategy == Strategy::two_pass ? scratch_bytes_for(residue_store_size(begun)) : 0;
}

/// What a plan takes beyond its own time, the first time that it runs.
double cold_seconds(EngineState& state, const Plan& plan) {
  const Gpu* const gpu = state.selector.gpu();
  const Word fresh_bytes =
      plan.usage.memory - std::min(plan.usage.memory, state.pool.workspace().held_bytes(Tier::ram));
  const bool starts_gpu = plan.processor == Processor::gpu && gpu != nullptr && !gpu->has_run();
  // Threads touch pages side by side, but contend in the kernel. Batches hide that in their waits.
  return static_cast<double>(plan.strategy == Strategy::memory ? fresh_bytes : 0) /
             state.selector.profile().cpu.link.touch_rate / std::sqrt(state.options.threads) +
         (starts_gpu ? gpu->profile().start_seconds : 0);
}

/// Frees `wanted_bytes` of each budget, up to a fair share of it, and at least `needed_bytes`.
void make_working_room(storage::Pool& pool, Word wanted_bytes, Word needed_bytes) {
  // For tiles, tables and staging.
  constexpr Word kFixedBytes = 4 << 20;
  if (!pool.holds_blocks()) return;
  // The GPU goes first, because what leaves it lands in RAM.
  for (const Tier tier : {Tier::gpu, Tier::ram}) {
    if (tier == Tier::gpu && pool.gpu() == nullptr) continue;
    const Word limit = pool.budget(tier).limit_bytes();
    const Word bytes = std::max(std::min(wanted_bytes + kFixedBytes, limit / 4 * 3),
                                std::min(needed_bytes + kFixedBytes, limit));
    pool.reclaim_for_product(tier, bytes);
  }
}

/// Makes the context that a plan needs, and has `work` use it.
void follow(EngineState& state, const Plan& plan, bool data_on_gpu, void* stream,
            const std::function<void(const Context&)>& work) try {
  storage::Pool& pool = state.pool;
  job::Job& job = *state.job;
  const Tier tier = plan::home(plan.processor);
  const bool gpu = tier == Tier::gpu;
  std::optional<storage::DeviceScope> scope;
  if (gpu) {
    scope.emplace(pool.device());
    job.use_gpu();
  }
  state.latest.plan = plan;
  state.latest.cold_seconds = cold_seconds(state, plan);

  Context context;
  if (plan.processor != Processor::gmp) context.kernels = &state.kernels(tier);
  storage::Workspace& workspace = pool.workspace();
  // The ranks' products come one after another, and new pages would add a tenth to their time.
  const bool keeps_residues = plan.job.is_sharded && is_tiled(plan);
  workspace.prepare({tier, plan.arena_bytes, plan.moves ? std::optional(plan.movers) : std::nullopt,
                     plan.usage.memory, keeps_residues ? residue_store_size(plan).bytes : 0},
                    pool.budget(tier));
  context.arena = workspace.arena(tier);
  context.residues = workspace.residues();
  if (plan.moves) {
    context.loads = &workspace.movers()->loads;
    context.saves = &workspace.movers()->saves;
  }
  job.reset_peaks();
  context.stream = stream;
  context.allocate = [&pool, gpu](Tier where, storage::StoreSize size) {
    return where == Tier::file ? pool.scratch().create(size)
                               : storage::allocate_ram(pool.ram(), size.bytes, gpu, pool.device());
  };
  context.progress = [&job](std::string_view phase, double fraction) { job.tell(phase, fraction); };

  if (gpu && plan.moves) {
    // The movers' streams know nothing of the caller's.
    if (data_on_gpu) storage::finish_stream(pool.device(), stream);
    context.stream = storage::thread_stream(pool.device());
  }
  work(context);
  if (plan.processor == Processor::cpu) state.selector.spent(plan.seconds);
} catch (const std::bad_alloc&) {
  throw Error(ErrorCode::memory, "the system is out of memory; lower --memory");
}

/// One try at a product.
struct Attempt {
  Plan plan;
  /// Whether the plan is that of the product in the checkpoint.
  bool resumes = false;
  /// Null if it takes no checkpoints.
  job::Journal* journal = nullptr;
  Call call = {};
  Communicator* communicator = nullptr;
};

std::optional<Word> attempt(EngineState& state, Attempt how, Numbers numbers) {
  if (numbers.kept != nullptr) {
    Word is_computed = 0;
    Transformed& kept = *std::exchange(numbers.kept, nullptr);
    if (kept.attach(how.plan, state.pool, state.job->spare_scratch_bytes())) {
      numbers.kept = &kept;
      is_computed = kept.is_computed() ? 1 : 0;
    }
    // Ranks make each sweep together, or not at all.
    if (how.communicator != nullptr)
      how.communicator->reduce({&is_computed, 1}, Communicator::Reduction::least);
    if (is_computed == 0 && numbers.kept != nullptr) kept.begin();
  }
  std::optional<Word> residue;
  const auto work = [&](const Context& plain) {
    Context context = plain;
    context.communicator = how.communicator;
    if (how.journal == nullptr || !is_restartable(how.plan)) {
      residue = execute(how.plan, context, numbers);
      return;
    }
    Checkpointer checkpointer(*how.journal, how.call.name, how.resumes, how.plan,
                              state.pool.scratch(), *numbers.product,
                              [&] { state.job->advance(); });
    context.checkpointer = &checkpointer;
    try {
      residue = execute(how.plan, context, numbers);
    } catch (const Error& error) {
      if (!job::is_fault(error)) checkpointer.salvage();
      throw;
    } catch (...) {
      checkpointer.salvage();
      throw;
    }
  };
  follow(state, how.plan, numbers.product->tier() == Tier::gpu, how.call.stream, std::cref(work));
  return residue;
}

/// The plan that goes on with the product in the checkpoint, if that is this one.
std::optional<Plan> resumed_plan(EngineState& state, const plan::Job& job, Word name) try {
  const std::optional<Plan> begun = begun_plan(state, name);
  if (!begun || !has_sizes_of(*begun, job)) return std::nullopt;
  return state.selector.resume(*begun, job, state.selector.reserved());
} catch (const Error& error) {
  // Resumed values lie in other tiers, so their product may not fit even the same budgets.
  if (error.code() != ErrorCode::memory || name == 0) throw;
  state.job->warn("the product in the checkpoint does not suit this run; computing it again");
  journal_of(state)->forget_product();
  return std::nullopt;
}

void record(EngineState& state, job::Job& job) {
  state.latest.usage = job.usage();
  state.latest.stopwatch = job.stop();
}

}  // namespace

std::optional<Word> multiply(EngineState& state, storage::Store& product, Number a, Number b,
                             const Call& call) {
  const bool is_outermost = state.job == nullptr;
  job::Job job(state);
  const job::Alone alone(state);
  if (is_outermost) job.require_real_machine();
  std::optional<Word> residue;
  if (a.limbs < b.limbs) std::swap(a, b);
  if (b.limbs == 0) {
    state.latest = {};
    if (product.tier() == Tier::gpu) storage::finish_stream(state.pool.device(), call.stream);
    storage::zero(product, 0, a.limbs * sizeof(Word));
  } else {
    const plan::Job sizes{a.limbs,
                          b.limbs,
                          a.store == b.store && a.limbs == b.limbs,
                          tier_of(*a.store, a.limbs),
                          tier_of(*b.store, b.limbs),
                          tier_of(product, a.limbs + b.limbs),
                          call.wrap_limbs};
    const auto once = [&] {
      const std::optional<Plan> resumed = resumed_plan(state, sizes, call.name);
      Reserved held = state.selector.reserved();
      held.most_scratch_bytes = call.scratch_bytes;
      const Plan chosen = resumed ? *resumed : state.selector.select(sizes, held);
      job.stand_for(call.work, chosen.seconds);
      residue = attempt(
          state, {chosen, resumed.has_value(), job.journal(), call},
          {a.store, b.store, &product, a.transformed != nullptr ? a.transformed : b.transformed,
           a.transformed != nullptr});
    };
    job.retry("the product", std::cref(once), [&job] {
      if (job.journal() != nullptr) job.journal()->forget_product();
    });
  }
  record(state, job);
  if (is_outermost || call.work != 0) job.tell("done", 1);
  return residue;
}

void multiply_share(EngineState& state, const Plan& plan, const Numbers& numbers,
                    Communicator& communicator, bool is_kept) {
  job::Job job(state);
  const storage::Device device = state.pool.device();
  if (numbers.product->tier() == Tier::gpu)
    storage::finish_stream(device, storage::thread_stream(device));
  attempt(
      state,
      {plan, begun_plan(state).has_value(), is_kept ? job.journal() : nullptr, {}, &communicator},
      numbers);
  record(state, job);
}

void run(EngineState& state, const Batch& batch, void* stream, std::optional<Processor> processor) {
  if (batch.job.items == 0) return;
  job::Job job(state);
  const job::Alone alone(state);
  make_room(state, batch.job);
  const Plan plan = *state.selector.select(batch.job, true, processor);
  Batch checked{batch.job, {batch.in[0], batch.in[1]}, batch.out, std::cref(batch.compute)};
  if (!batch.job.in_place)
    checked.compute = [&](const Lot& lot) { job.retry("it", [&] { batch.compute(lot); }); };
  follow(state, plan, batch.job.tier == Tier::gpu, stream,
         [&](const Context& context) { run_batch(plan, context, checked); });
  record(state, job);
}

void make_room(EngineState& state, Word product_limbs) {
  // Six planes and the staging.
  constexpr Word kBytesPerLimb = 80;
  make_working_room(state.pool, product_limbs * kBytesPerLimb, 0);
}

void make_room(EngineState& state, const plan::BatchJob& job) {
  const Word staged_words = 2 * (job.in_words[0] + job.in_words[1] + job.out_words);
  const Word item_bytes = (job.planes * job.points + staged_words) * sizeof(Word);
  make_working_room(state.pool, item_bytes * job.items, item_bytes);
}

plan::Job longer_first(plan::Job job) {
  if (job.a_limbs < job.b_limbs) {
    std::swap(job.a_limbs, job.b_limbs);
    std::swap(job.a_tier, job.b_tier);
  }
  return job;
}

Report estimate(EngineState& state, plan::Job job, const Beside& beside) {
  job = longer_first(job);
  if (job.b_limbs == 0) {
    Report report = report_of(plan::empty_plan());
    if (job.product_tier == Tier::file) report.planned.bytes_written = job.a_limbs * sizeof(Word);
    return report;
  }
  Reserved held = state.selector.reserved();
  held.ram_bytes += beside.ram_bytes;
  held.scratch_bytes = beside.scratch_bytes;
  held.output_bytes = beside.output_bytes;
  held.most_scratch_bytes = beside.most_scratch_bytes;
  held.is_estimate = true;
  held.has_scratch = beside.has_scratch || begun_scratch_bytes(state) != 0;
  const std::optional<Plan> begun = begun_plan(state);
  const bool resumes =
      begun && has_sizes_of(*begun, job) && journal_of(state)->newest().values.empty();
  const Plan chosen =
      resumes ? state.selector.resume(*begun, job, held) : state.selector.select(job, held);
  Report report = report_of(state, chosen);
  report.predicted_seconds += cold_seconds(state, chosen);
  if (chosen.strategy == Strategy::memory && chosen.processor == Processor::cpu &&
      state.options.strategy == Strategy::automatic) {
    // Blocks are charged less for waits and nothing for fresh pages. Where that makes them look
    // quicker, they are about as quick.
    plan::Machine smaller = state.selector.machine(Processor::cpu, held);
    smaller.ram_bytes = chosen.usage.memory - 1;
    if (const std::optional<Plan> blocks = plan::best_blocks(job, smaller))
      report.predicted_seconds = std::min(report.predicted_seconds, blocks->seconds);
  }
  return report;
}

Word free_scratch_bytes(EngineState& state, Word output_bytes) {
  storage::Scratch& scratch = state.pool.scratch();
  const Word free_bytes = scratch.free_bytes(output_bytes);
  return free_bytes +
         std::min(begun_scratch_bytes(state), scratch.budget().limit_bytes() - free_bytes);
}

void require_scratch(EngineState& state, Word bytes, Word output_bytes) {
  job::require(state, [&] {
    state.pool.scratch().require(bytes - std::min(bytes, begun_scratch_bytes(state)), output_bytes);
  });
}

std::optional<Plan> begun_plan(const EngineState& state, Word name) {
  const job::Journal* const journal = journal_of(state);
  const job::Part* const part = journal != nullptr ? journal->product_named(name) : nullptr;
  return part != nullptr ? std::optional(plan_in(*part)) : std::nullopt;
}

Report report_of(const Plan& plan) {
  constexpr std::array kBackends = {"gmp", "cpu", "cuda"};
  constexpr std::array kStrategies = {"auto", "memory", "blocks", "two-pass"};
  Report report;
  report.backend = kBackends[static_cast<std::size_t>(plan.processor)];
  report.strategy = kStrategies[static_cast<std::size_t>(plan.strategy)];
  // Ranks always make the three sweeps. What a user chooses is where the residues lie.
  if (plan.share.ranks > 1 && plan.two_pass.tier == Tier::ram) report.strategy = "memory";
  report.description = plan::describe(plan);
  report.predicted_seconds = plan.seconds;
  report.planned = plan.usage;
  return report;
}

Report report_of(const EngineState& state, const Plan& plan) {
  Report report = report_of(plan);
  if (plan.processor == Processor::gpu) {
    report.description +=
        state.selector.profile().gpu->butterfly == Butterfly::fp64 ? "FP64" : "integer";
    report.description += " butterflies on the " +
                          (state.options.assume ? "assumed " + state.options.assume->gpu
                                                : storage::find_gpu(state.pool.device()).name) +
                          '\n';
  }
  return report;
}

Report last_report(const EngineState& state) {
  Report report = report_of(state, state.latest.plan);
  report.predicted_seconds += state.latest.cold_seconds;
  report.measured = state.latest.usage;
  report.seconds = state.latest.stopwatch.phases();
  return report;
}

}  // namespace teralimb::product
