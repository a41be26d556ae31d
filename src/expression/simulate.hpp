#pragma once

#include <map>
#include <string>

#include "src/expression/bounds.hpp"
#include "src/natural/context.hpp"

namespace teralimb::expression {

/// Runs a program in a simulation, with every value at one end of its bounds. `values` has the
/// placeholders of the long `files`.
Integer simulate(natural::Context& context, const Program& program,
                 const std::map<std::string, Bounds>& files, std::map<std::string, Integer> values,
                 BitsOf bits);

}  // namespace teralimb::expression
