#include "src/natural/simulated.hpp"

#include <algorithm>
#include <cmath>

namespace teralimb::natural {
namespace {

Magnitude whole(const Slice& slice) { return {slice, std::max<Word>(64 * slice.limbs, 1) - 1}; }

}  // namespace

Magnitude placeholder(Context& context, Word limbs) {
  // A longer one is a planned product's.
  constexpr Word kResidentLengths = 6;
  const Slice slice = context.allocate(limbs);
  if (limbs == 0) return {};
  context.simulation()->without_cost([&] {
    const bool is_resident =
        limbs <= context.pool().limit_bytes(context.tier()) / kLimbBytes / kResidentLengths;
    if (!is_resident || !context.try_run(context.tier(), {{}, {slice}}, {}))
      context.prepare_to_write(slice);
  });
  context.simulation()->reach();
  return whole(slice);
}

Magnitude placeholder_file(Context& context, Word limbs) {
  const Slice slice = context.allocate(limbs);
  slice.block->file = std::make_shared<storage::Placeholder>(Tier::file, limbs * kLimbBytes);
  return measure(context, slice);
}

void simulate_stream(Context& context, const std::vector<Slice>& in, const Slice& out) {
  product::Simulation& simulation = *context.simulation();
  const auto stream = [&](const Slice& x, bool is_written) {
    if (x.limbs == 0) return;
    context.pool().touch(*x.block);
    simulation.pass(Tier::ram, x.limbs);
    const Tier tier = x.block->view(0, 0).store->tier();
    if (tier == Tier::ram) return;
    simulation.copied(is_written ? Tier::ram : tier, is_written ? tier : Tier::ram,
                      x.limbs * kLimbBytes);
  };
  for (const Slice& x : in) stream(x, false);
  stream(out, true);
}

void simulate_workspace(Context& context, Word limbs) {
  context.try_run(context.tier(),
                  {.workspace_words = std::min(limbs, context.room_limbs() / 8 * 7)}, {});
}

Magnitude simulate_tree(Context& context, Word limbs, double products) {
  product::Simulation& simulation = *context.simulation();
  const bool is_short = limbs <= std::clamp<Word>(context.room_limbs() / 16, 1 << 11, 1 << 20);
  Magnitude root;
  simulation.subtree("tree", limbs, is_short, [&] {
    const auto size = static_cast<double>(limbs);
    if (is_short) return simulation.batches(products * size * std::max(std::log2(size / 64), 0.0));
    const Magnitude left = simulate_tree(context, limbs / 2, products);
    const Magnitude right = simulate_tree(context, limbs / 2, products);
    simulation.repeat(products, [&] {
      root = {};
      root = multiply(context, left, right);
    });
  });
  return root.bits != 0 ? root : placeholder(context, limbs);
}

}  // namespace teralimb::natural
