#pragma once

#include <memory>
#include <utility>

#include "src/engine/gpu_context.hpp"
#include "src/plan/plan.hpp"
#include "src/product/product.hpp"

namespace teralimb::engine {

/// The memory and threads that an engine keeps from one product to the next.
class Holdings {
 public:
  explicit Holdings(storage::Budget& ram) : ram_(ram) {}

  /// RAM taken from the budget, all of which `equip` gives up if it has to.
  [[nodiscard]] std::uint64_t ram_bytes() const;
  [[nodiscard]] std::uint64_t gpu_bytes() const { return gpu_arena_ ? gpu_arena_->bytes() : 0; }

  /// The kernels, arena and movers for a plan. `gpu` is null unless it runs on the GPU.
  product::Workshop equip(const plan::Plan& plan, GpuContext* gpu);

  void release();

  void use_cpu_kernels(std::unique_ptr<kernels::Kernels> kernels) {
    cpu_kernels_ = std::move(kernels);
  }

 private:
  struct Movers {
    Movers(storage::Budget& ram, const storage::Mover::Settings& wanted)
        : settings(wanted), loads(ram, wanted), saves(ram, wanted) {}

    storage::Mover::Settings settings;
    storage::Mover loads;
    storage::Mover saves;
  };

  [[nodiscard]] std::uint64_t ram_arena_bytes() const {
    return ram_arena_ ? ram_arena_->bytes() : 0;
  }
  void drop_what_is_in_the_way(const plan::Plan& plan);

  storage::Budget& ram_;
  std::unique_ptr<kernels::Kernels> cpu_kernels_;
  std::unique_ptr<storage::Store> ram_arena_;
  std::unique_ptr<storage::Store> gpu_arena_;
  std::unique_ptr<Movers> movers_;
};

}  // namespace teralimb::engine
