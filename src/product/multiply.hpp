#pragma once

#include <optional>

#include "src/product/batch.hpp"
#include "src/product/state.hpp"

// Products of any size in any tiers: their plans, their memory, their checkpoints and their second
// try. Each is a job of its own, and sets `last_report`.

namespace teralimb::product {

/// A number that starts at byte 0 of a store in any tier, and is zero past the store's end.
struct Number {
  storage::Store* store = nullptr;
  Word limbs = 0;
  /// If not null, two passes may keep its transform there, or find it there.
  Transformed* transformed = nullptr;
};

struct Call {
  /// The work follows what is queued there.
  void* stream = nullptr;
  /// In checkpoints, tells this product from the job's others of the same sizes.
  Word name = 0;
  /// As `plan::Job::wrap_limbs`.
  Word wrap_limbs = 0;
  /// The most scratch to take, if a plan can do with that.
  Word scratch_bytes = UINT64_MAX;
  /// What it counts for in the progress of the caller's job.
  double work = 0;
};

/// Writes `a.limbs + b.limbs` limbs, less any past the end of `product`. The same number twice is
/// a square. A product that fails its check, or finds its scratch damaged, is computed once more.
/// If it is an output, `product` should answer `Store::in_file`, or else each checkpoint has to
/// copy what is written of it. Returns what `execute` does.
std::optional<Word> multiply(EngineState& state, storage::Store& product, Number a, Number b,
                             const Call& call = {});

/// One try at this rank's share of a product, by a plan that the ranks have agreed. `a` is the
/// longer operand. It keeps checkpoints if `is_kept`.
void multiply_share(EngineState& state, const plan::Plan& plan, const Numbers& numbers,
                    Communicator& communicator, bool is_kept);

/// Runs a batch, on `processor` if one is given. A lot that fails its check is computed once more,
/// unless it works in place.
void run(EngineState& state, const Batch& batch, void* stream,
         std::optional<plan::Processor> processor = {});

/// Moves blocks out of the way, so that a product of so many limbs or a batch can be planned well.
/// `multiply` and `estimate` do not.
void make_room(EngineState& state, Word product_limbs);
void make_room(EngineState& state, const plan::BatchJob& job);

/// What the caller of `estimate` will take before the product starts, beside what it holds now.
struct Beside {
  Word ram_bytes = 0;
  Word scratch_bytes = 0;
  /// Of any output file that shares a disk with scratch.
  Word output_bytes = 0;
  /// The caller sees to the free scratch space, as part of a larger job's.
  bool has_scratch = false;
  /// As `Call::scratch_bytes`.
  Word most_scratch_bytes = UINT64_MAX;
};

/// The plan of a product whose operands, in either order, need not exist yet. Throws what
/// `multiply` would for want of RAM, GPU memory or scratch. Its usage leaves out `beside`.
[[nodiscard]] Report estimate(EngineState& state, plan::Job job, const Beside& beside = {});

/// The scratch space that is free or held by the job's checkpoint, beside such an output.
Word free_scratch_bytes(EngineState& state, Word output_bytes);
/// Throws unless a job's scratch space is free, or held by its checkpoint, beside such an output.
void require_scratch(EngineState& state, Word bytes, Word output_bytes);

/// The shape of the product in the job's checkpoint, if it has that name.
std::optional<plan::Plan> begun_plan(const EngineState& state, Word name = 0);

/// All that a report says of a plan, whatever machine it runs on.
[[nodiscard]] Report report_of(const plan::Plan& plan);
/// The same on this engine.
[[nodiscard]] Report report_of(const EngineState& state, const plan::Plan& plan);
[[nodiscard]] Report last_report(const EngineState& state);

/// With its operands in the order that the planner takes them in.
plan::Job longer_first(plan::Job job);

}  // namespace teralimb::product
