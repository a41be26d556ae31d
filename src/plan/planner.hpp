#pragma once

#include <functional>
#include <optional>
#include <string>

#include "src/plan/machine.hpp"

namespace teralimb::plan {

/// Operands longer than this are refused, so that no count of bits overflows.
inline constexpr Word kMaxLimbs = Word{1} << 52;

/// The fastest plan of that strategy within the machine's budgets, if there is one.
std::optional<Plan> choose(const Job& job, const Machine& machine, Strategy strategy);

/// The plan that goes on with `begun`'s stored state, for the same numbers in any tiers. It keeps
/// the matrix and the blocks, and gives up cache or narrows batches if it has to.
std::optional<Plan> resume(const Plan& begun, const Job& job, const Machine& machine);

using Planner = std::function<std::optional<Plan>(const Machine&)>;

/// The smallest value of one budget, such as `&Machine::ram_bytes`, for which `planner` finds a
/// plan, if raising that one alone is enough.
std::optional<Word> smallest_budget(const Planner& planner, Machine machine, Word Machine::*budget);

/// The plan's shape and the reasons for it, in lines for people.
std::string describe(const Plan& plan);

}  // namespace teralimb::plan
