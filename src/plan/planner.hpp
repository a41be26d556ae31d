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

using Planner = std::function<std::optional<Plan>(const Machine&)>;

/// The smallest value of one budget, such as `&Machine::ram_bytes`, for which `planner` finds a
/// plan, if raising that one alone is enough.
std::optional<Word> smallest_budget(const Planner& planner, Machine machine, Word Machine::*budget);

/// The plan's shape and the reasons for it, in lines for people.
std::string describe(const Plan& plan);

}  // namespace teralimb::plan
