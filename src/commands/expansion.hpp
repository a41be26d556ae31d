#pragma once

#include "src/commands/digit_output.hpp"
#include "src/natural/estimate.hpp"
#include "src/real/places.hpp"
#include "teralimb/constants.hpp"

namespace teralimb::commands {

/// Throws unless the expansion can be computed.
natural::Cost cost_of(const Expansion& expansion);

/// For a cost whose steps end with the text of the places. It adds the output.
natural::Estimate plan_digits(product::EngineState& state, natural::Cost cost,
                              const DigitOutput* output, natural::Margin margin, Action action);

/// One slab for the whole job, in place of what earlier ones left.
void reserve_memory(const natural::Context& context, const natural::Cost& cost);

/// The last phase of a job, whose work is `Places::bytes`. This finishes the job. The text goes to
/// `sink`, and any `output` is committed.
ExpansionReport write_places(job::Job& job, const Report& plan, const real::Places& places,
                             std::vector<std::string> checks, DigitOutput* output,
                             const integer::TextSink& sink);
inline constexpr double kWriteProducts = 1;

}  // namespace teralimb::commands
