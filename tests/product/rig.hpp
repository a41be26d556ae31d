#pragma once

#include <functional>
#include <memory>
#include <string>

#include "src/plan/planner.hpp"
#include "src/product/product.hpp"
#include "tests/support/numbers.hpp"

namespace teralimb::test {

/// The CPU kernels, or the CUDA ones on the host.
struct Processor {
  std::string name;
  plan::Processor kind = plan::Processor::cpu;
  Butterfly butterfly = Butterfly::automatic;

  [[nodiscard]] std::unique_ptr<kernels::Kernels> make_kernels() const;
  /// With ample budgets.
  [[nodiscard]] plan::Machine machine() const;
  /// The budget that its arena comes out of.
  [[nodiscard]] plan::Word plan::Machine::*budget() const;
};

inline std::ostream& operator<<(std::ostream& out, const Processor& processor) {
  return out << processor.name;
}

std::vector<Processor> processors();

/// The plan at `times` the smallest budget that has one.
plan::Plan tight_plan(const Processor& processor, const plan::Job& job, Strategy strategy,
                      double times = 1);

plan::Job job_of(const Factors& factors, storage::Tier tier);

/// May put a double in front of a store that the schedule reaches only through its movers.
using Wrap = std::function<std::unique_ptr<storage::Store>(storage::Store&)>;

/// Carries out a plan with every tier in RAM, in an arena of exactly the planned size.
Number carry_out(const plan::Plan& plan, kernels::Kernels& kernels, const Factors& factors,
                 const Wrap& wrap = {});

}  // namespace teralimb::test
