#include "src/natural/cost.hpp"

#include <algorithm>

#include "src/natural/simulated.hpp"

namespace teralimb::natural {

void Cost::simulate(Context& context) const {
  if (steps) return steps(context);
  const Magnitude held = placeholder(context, scaled_size(std::max(numbers - 4, 0.0), limbs));
  const Magnitude a = placeholder(context, limbs);
  const Magnitude b = placeholder(context, limbs);
  context.simulation()->repeat(products, [&] { multiply(context, a, b); });
}

double cpu_seconds(const product::EngineState& state, const Cost& cost) {
  if (cost.products == 0) return 0;
  const plan::Machine cpu =
      plan::machine_of(state.selector.profile(), plan::Processor::cpu, state.options.threads);
  return cost.products * product_seconds(cpu, cost.limbs);
}

Word resident_bytes(const Cost& cost) {
  return scaled_size(cost.numbers + kWorkingNumbers, cost.limbs * kLimbBytes) + kFixedBytes;
}

}  // namespace teralimb::natural
