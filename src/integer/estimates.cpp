#include "src/integer/estimates.hpp"

#include <algorithm>

#include "src/integer/workbench.hpp"
#include "src/journal/journal.hpp"
#include "storage/checksums.hpp"
#include "storage/system.hpp"

namespace teralimb::integer {
namespace {

using storage::format_bytes;

/// A product's working memory in operands: six planes, a kept transform, padding, and the gaps
/// between pieces.
constexpr double kWorkingNumbers = 17;
/// Tables, threads' tiles, text on its way out and small pieces.
constexpr Word kFixedBytes = 48 << 20;
/// What a job that spills may write to scratch beside its numbers, in operands.
constexpr double kScratchNumbers = 6;
/// What a checkpoint within an operation may hold beside those numbers, in operands.
constexpr double kUnfinishedNumbers = 3;
/// Less than this leaves no room for the smallest steps.
constexpr Word kLeastRamBytes = 512 << 10;

Word times(double factor, Word bytes) {
  return static_cast<Word>(std::min(factor * static_cast<double>(bytes), 0x1p62));
}

}  // namespace

Effort decimal_effort(std::uint64_t limbs) { return {limbs, 10, 9}; }

Word resident_bytes(const Effort& effort) {
  return times(effort.numbers + kWorkingNumbers, effort.limbs * kLimbBytes) + kFixedBytes;
}

Word spilled_bytes(const Effort& effort) {
  const Word limbs = std::clamp<Word>(effort.limbs, 1, plan::kMaxLimbs);
  return storage::scratch_bytes_for(times(effort.numbers + kScratchNumbers, limbs * kLimbBytes));
}

Report estimate(engine::Runtime& runtime, const Effort& effort, Word output_bytes) {
  const Options& options = runtime.options();
  if (options.memory < kLeastRamBytes) {
    throw Error(ErrorCode::memory, "the RAM budget is " + format_bytes(options.memory) +
                                       " and this needs at least " + format_bytes(kLeastRamBytes) +
                                       "; raise --memory");
  }
  const auto turn = runtime.take_turn();
  const Word limbs = std::clamp<Word>(effort.limbs, 1, plan::kMaxLimbs);
  engine::Selector& selector = runtime.selector();
  const bool gpu = selector.processor_for(effort.products * cpu_product_seconds(runtime, limbs)) ==
                   plan::Processor::gpu;
  const Word gpu_budget = gpu ? selector.gpu()->budget().limit_bytes() : 0;
  const Word ram_room = Vault::ram_limit_bytes(options.memory);
  const Word number_bytes = times(effort.numbers, limbs * kLimbBytes);
  const Word all_bytes = resident_bytes(effort);

  const plan::Machine machine = plan::machine_of(
      selector.profile(), gpu ? plan::Processor::gpu : plan::Processor::cpu, options.threads);

  Report report;
  report.backend = gpu ? "cuda" : "cpu";
  if (!options.checkpoint.empty()) {
    report.planned.checkpoint =
        journal::planned_bytes(times(effort.numbers + kUnfinishedNumbers, limbs * kLimbBytes));
  }
  if (all_bytes + kernels::cuda::kTableBytes <= (gpu ? gpu_budget : ram_room)) {
    report.strategy = "memory";
    report.description = std::string("every number stays in ") + (gpu ? "GPU memory\n" : "RAM\n");
    report.predicted_seconds = effort.products * product_seconds(machine, limbs);
    const Word beside = options.memory - ram_room;
    report.planned.memory = std::min(
        options.memory, std::min(beside, 2 * kFixedBytes) + (gpu ? kFixedBytes : all_bytes));
    report.planned.gpu_memory = gpu ? std::min(gpu_budget, all_bytes + kFixedBytes) : 0;
    return report;
  }

  // Products go by the planner, which has most of RAM on the CPU and a quarter on the GPU.
  const bool spills = number_bytes > (gpu ? ram_room / 4 * 3 : 0);
  const Tier tier =
      spills && options.allow_scratch && number_bytes > ram_room / 2 ? Tier::file : Tier::ram;
  if (spills && options.allow_scratch) {
    report.planned.scratch = spilled_bytes(effort);
    if (number_bytes > ram_room || (output_bytes != 0 && report.planned.scratch > options.memory))
      runtime.require_scratch(report.planned.scratch + output_bytes);
  }
  runtime.make_room(Tier::ram, options.memory / 4);
  engine::Sketch sketch{limbs, limbs, false, tier, tier, tier};
  sketch.has_scratch = report.planned.scratch != 0;
  const Report product = runtime.plan(sketch);
  report.strategy = product.strategy;
  report.description = std::string("numbers move to ") + (tier == Tier::file ? "scratch" : "RAM") +
                       " as memory fills; the largest products:\n" + product.description;
  const double long_products = std::min(effort.products, kLongProducts);
  report.predicted_seconds = long_products * product.predicted_seconds +
                             (effort.products - long_products) * product_seconds(machine, limbs);
  report.planned.memory = options.memory;
  report.planned.gpu_memory = gpu_budget;
  report.planned.bytes_read = times(2 * long_products, product.planned.bytes_read);
  report.planned.bytes_written = times(2 * long_products, product.planned.bytes_written);
  if (report.planned.scratch == 0 && number_bytes > ram_room + gpu_budget) {
    throw Error(ErrorCode::memory, "the RAM budget is " + format_bytes(options.memory) +
                                       " and the numbers alone take " + format_bytes(number_bytes) +
                                       "; raise --memory or allow a --scratch folder");
  }
  return report;
}

}  // namespace teralimb::integer
