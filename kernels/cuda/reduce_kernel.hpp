#pragma once

#include "kernels/cuda/tile.hpp"

namespace teralimb::kernels::cuda {

/// Joins a value from each thread of a block, in order, in shared memory.
template <class Value>
class Reduction {
 public:
  template <class Block, class Produce, class Join>
  TERALIMB_INLINE void gather(Block& block, const Produce& produce, const Join& join) {
    block.phase([&](unsigned thread, auto&) { lanes()[thread] = produce(thread); });
    block.phase([&](unsigned thread, auto&) {
      if (thread < 16) lanes()[16 * thread] = join_sixteen(16 * thread, 1, join);
    });
    block.phase([&](unsigned thread, auto&) {
      if (thread == 0) lanes()[0] = join_sixteen(0, 16, join);
    });
  }

  [[nodiscard]] TERALIMB_INLINE const Value& result() { return lanes()[0]; }

 private:
  TERALIMB_INLINE Value* lanes() { return reinterpret_cast<Value*>(bytes_); }

  template <class Join>
  TERALIMB_INLINE Value join_sixteen(unsigned first, unsigned step, const Join& join) {
    Value all = lanes()[first];
    for (unsigned i = 1; i < 16; ++i) all = join(all, lanes()[first + i * step]);
    return all;
  }

  /// Shared memory cannot hold a type with a constructor.
  alignas(Value) unsigned char bytes_[kThreads * sizeof(Value)];
};

/// Each block writes the `job.join` of `job.at(lane, lanes)` over its threads. The grid has
/// `lanes`.
template <class Job>
struct ReduceKernel {
  static constexpr unsigned kBlocksPerMultiprocessor = Job::kBlocksPerMultiprocessor;
  using Value = typename Job::Value;

  Job job;
  Word block_count;
  Value* out;

  using Shared = Reduction<Value>;
  using Registers = NoState;

  [[nodiscard]] Word blocks() const { return block_count; }

  template <class Block>
  TERALIMB_INLINE void run(Block& block, Shared& shared) const {
    const Word first = Word{block.index()} * kThreads;
    shared.gather(
        block, [&](unsigned thread) { return job.at(first + thread, block_count * kThreads); },
        [&](const Value& a, const Value& b) { return job.join(a, b); });
    block.last_phase([&](unsigned thread, Registers&) {
      if (thread == 0) out[block.index()] = shared.result();
    });
  }
};

}  // namespace teralimb::kernels::cuda
