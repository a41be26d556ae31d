#include "src/product/product.hpp"

#include "src/product/strategies.hpp"

namespace teralimb::product {

void multiply(const plan::Plan& plan, const Workshop& shop, const Numbers& numbers) {
  if (plan.processor == plan::Processor::gmp) {
    multiply_by_gmp(plan, shop, numbers);
  } else if (plan.strategy == Strategy::two_pass) {
    multiply_in_two_passes(plan, shop, numbers);
  } else {
    multiply_by_blocks(plan, shop, numbers);
  }
}

}  // namespace teralimb::product
