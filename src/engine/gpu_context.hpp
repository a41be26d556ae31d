#pragma once

#include <memory>

#include "kernels/kernels.hpp"
#include "src/plan/profile.hpp"
#include "storage/budget.hpp"
#include "storage/store.hpp"
#include "teralimb/options.hpp"

namespace teralimb::engine {

/// Throws, with the reason, unless there is a GPU that the kernels run on.
void require_gpu();

/// A started GPU: its budget, its kernels and their tables.
class GpuContext {
 public:
  /// Without a profile, it takes the saved one or the defaults.
  GpuContext(const Options& options, const std::optional<plan::GpuProfile>& profile);

  [[nodiscard]] storage::Budget& budget() { return budget_; }
  [[nodiscard]] std::uint64_t used_beside_tables() const {
    return budget_.used_bytes() - (tables_ ? tables_->bytes() : 0);
  }
  [[nodiscard]] const plan::GpuProfile& profile() const { return profile_; }
  [[nodiscard]] bool has_run() const { return kernels_ != nullptr; }

  /// Made on first use, so that a budget too small for the tables is the planner's to refuse.
  kernels::Kernels& kernels();

 private:
  storage::Budget budget_;
  plan::GpuProfile profile_;
  std::unique_ptr<storage::Store> tables_;
  std::unique_ptr<kernels::Kernels> kernels_;
};

}  // namespace teralimb::engine
