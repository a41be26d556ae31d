#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "src/natural/cost.hpp"
#include "src/natural/pins.hpp"
#include "storage/gpu.hpp"

namespace teralimb::natural {

/// A step's slices in one processor's memory, and that processor's kernels.
struct Call {
  const Pins& pins;
  kernels::Kernels& transforms;
  kernels::LimbKernels& kernels;
  kernels::Launch launch;
};

/// What one operation on an engine's numbers runs in: the lock, a job and a processor. Work on the
/// GPU is only queued, unless a step needs its answer.
///
/// With ranks, a long number is sharded and every rank has its own copy of a short one. All of them
/// take the same steps, so no choice of a step may depend on where a block lies or on a rate that
/// was tuned. Such choices are made only by a rank that is `job::Alone`.
class Context {
 public:
  using Work = std::function<void(const Call&)>;

  /// Within a job it takes that job's processor and progress. Otherwise it is a job of its own,
  /// and its cost decides whether the GPU is worth starting.
  Context(product::EngineState& state, const Cost& cost);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  [[nodiscard]] product::EngineState& state() const { return state_; }
  [[nodiscard]] Pool& pool() const { return state_.pool; }
  [[nodiscard]] job::Job& job() const { return *job_; }
  /// Null unless the numbers are placeholders.
  [[nodiscard]] product::Simulation* simulation() const { return state_.simulation; }

  [[nodiscard]] const plan::Machine& machine() const { return machine_; }
  [[nodiscard]] Tier tier() const { return plan::home(machine_.processor); }
  [[nodiscard]] bool on_gpu() const { return tier() == Tier::gpu; }
  [[nodiscard]] Word threads() const { return machine_.threads; }
  /// What the processor's memory holds, and how much of a number a scan streams at once.
  [[nodiscard]] Word room_limbs() const {
    if (has_ranks()) return state_.common_room_bytes / kLimbBytes;
    return pool().limit_bytes(tier()) / kLimbBytes / machine_.ranks;
  }
  [[nodiscard]] Word chunk_limbs() const;

  [[nodiscard]] bool has_ranks() const { return state_.ranks != nullptr; }
  /// Throws unless it has them.
  [[nodiscard]] job::Ranks& ranks() const;
  [[nodiscard]] Word rank_count() const { return has_ranks() ? ranks().ranks() : 1; }
  /// The same, or those of the run that is simulated.
  [[nodiscard]] Word planned_rank_count() const { return std::max(rank_count(), machine_.ranks); }
  [[nodiscard]] Word least_sharded_limbs() const {
    return natural::least_sharded_limbs(machine_.processor, room_limbs(), state_.options.strategy);
  }
  /// Whether a number of so many limbs is sharded.
  [[nodiscard]] bool shards(Word limbs) const {
    return has_ranks() && limbs >= least_sharded_limbs();
  }

  /// Whether it would be, in the run that is simulated.
  [[nodiscard]] bool would_shard(Word limbs) const {
    return simulation() != nullptr && simulation()->is_shared() && limbs >= least_sharded_limbs();
  }

  /// Whether the slices lie whole in the processor's memory, and no other rank takes part.
  [[nodiscard]] bool holds(const std::vector<Slice>& slices) const;

  /// A batch is never sharded.
  [[nodiscard]] Slice allocate(Word limbs, Word items = 1) const;
  /// Before some of a block is written outside a kernel. A new one gets room in RAM or in scratch.
  void prepare_to_write(const Slice& slice) const;
  /// A block in RAM or in scratch, which `fill` writes whole.
  Slice fill(Word limbs, const std::function<void(storage::Store&)>& fill) const;

  /// Pins what `work` needs in a tier and calls it, unless that cannot fit. A simulation
  /// counts a pass over the slices instead.
  bool try_run(Tier tier, const Needs& needs, const Work& work);
  /// The same, but throws.
  void run(Tier tier, const Needs& needs, const Work& work);

  /// Counts work, in limbs of products, and lets the job report, cancel or take a checkpoint.
  void tick(double work = 0) const {
    simulation() != nullptr ? simulation()->advance(work)
                            : job_->advance(work * state_.work_weight);
  }
  void finish_queued_work() const;

  /// Before work that reads a number part by part: moves it to the processor, if memory is ample.
  void fetch(const Slice& slice);

  /// Limbs that have just gone to scratch need not be read back for their residue, since the
  /// checksums guard them there. The note lasts until anything else is written.
  void note_residue(const Slice& x, std::optional<Word> residue);
  [[nodiscard]] std::optional<Word> noted_residue(const Slice& x) const;

  void write(const Slice& to, std::span<const Word> limbs);
  Slice upload(std::span<const Word> limbs);
  void read(const Slice& from, std::span<Word> limbs) const;
  [[nodiscard]] std::vector<Word> download(const Slice& from) const;

  /// Stands for a number without a residue in the name of a value: a checksum of its length and
  /// of some limbs, which is never 0. The check of the whole operation catches any two that share
  /// one. It reads nothing unless the job keeps checkpoints.
  [[nodiscard]] Word name_of(const Slice& x) const;
  /// `Job::memo` for slices that are not checked yet.
  std::vector<Slice> memo(const job::Name& name,
                          const std::function<std::vector<Slice>()>& compute);

 private:
  struct Note {
    Word block_id = 0;
    Word first = 0;
    Word limbs = 0;
    std::optional<Word> residue = {};
  };

  bool try_run_whole(Tier tier, const Needs& needs, const Aliases& aliases, const Work& work);

  product::EngineState& state_;
  job::Resources::Lock lock_;
  std::optional<job::Job> own_job_;
  job::Job* job_;
  plan::Machine machine_;
  std::optional<storage::DeviceScope> gpu_scope_;
  Note note_;
};

}  // namespace teralimb::natural
