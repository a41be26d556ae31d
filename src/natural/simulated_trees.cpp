#include "src/natural/simulated_trees.hpp"

#include <cmath>
#include <utility>
#include <vector>

#include "src/natural/newton.hpp"
#include "src/natural/products.hpp"
#include "src/natural/simulated.hpp"

namespace teralimb::natural {
namespace {

struct Node {
  /// Its part of the list.
  Slice list;
  Word limbs = 0;
  double height = 0;
  Magnitude product = {};
  /// A subtree that is not followed has none, and one block for all the products below it.
  std::vector<Node> children = {};
  Magnitude below = {};

  [[nodiscard]] bool is_run() const { return height < 0.5; }
};

class Tree {
 public:
  Tree(Context& context, const TreeOutline& outline)
      : context_(context), simulation_(*context.simulation()), outline_(outline) {}

  /// Returns the sum of cofactors.
  Magnitude ascend(Node& node) {
    Magnitude total;
    const bool is_followed = simulation_.subtree("ascent", node.limbs, node.is_run(), [&] {
      if (node.is_run()) return run_levels(node, outline_.ascent_work, 5);
      const Word half = node.list.limbs / 2;
      node.children = {{node.list.low(half), node.limbs / 2, node.height - 1},
                       {node.list.above(half), node.limbs / 2, node.height - 1}};
      const Magnitude left = ascend(node.children[0]);
      const Magnitude right = ascend(node.children[1]);
      node.product = multiply(context_, node.children[0].product, node.children[1].product);
      if (!outline_.with_cofactors) return;
      total = multiply(context_, left, node.children[1].product);
      total = add(context_, total, multiply(context_, right, node.children[0].product));
    });
    if (is_followed && !node.is_run()) return total;
    node.below = placeholder(context_, static_cast<Word>(std::lround(node.height)) * node.limbs);
    node.product = placeholder(context_, node.limbs);
    return placeholder(context_, outline_.with_cofactors ? node.limbs : 0);
  }

  void descend(Node node, Slice fraction) {
    simulation_.subtree("descent", node.limbs, node.is_run(), [&] {
      if (node.children.empty()) {
        simulate_stream(context_, {fraction});
        return run_levels(node, outline_.descent_work, 8 + outline_.descent_work / 4);
      }
      const auto scaled = [&](const Node& sibling) {
        return cut(multiply(context_, fraction, sibling.product.slice), fraction.limbs,
                   node.limbs / 2);
      };
      Slice left = scaled(node.children[1]);
      Slice right = scaled(node.children[0]);
      fraction = {};
      for (Node& child : node.children) child.product = {};
      descend(std::move(node.children[0]), std::move(left));
      descend(std::move(node.children[1]), std::move(right));
    });
  }

  Slice cut(const Slice& quotient, Word point, Word limbs) {
    residue(context_, quotient.above(point));
    return sum(context_, limbs, {quotient.low(point).top(limbs)});
  }

 private:
  /// Its levels take so many `lengths` of memory.
  void run_levels(const Node& node, double work, double lengths) {
    const auto limbs = static_cast<double>(node.limbs);
    simulate_stream(context_, {node.list});
    simulate_workspace(context_, static_cast<Word>(lengths * limbs));
    simulation_.batches(work * limbs);
  }

  Context& context_;
  product::Simulation& simulation_;
  TreeOutline outline_;
};

}  // namespace

void simulate_product_tree(Context& context, const TreeOutline& outline) {
  if (outline.limbs == 0) return;
  const Slice list = context.allocate(outline.list_limbs);
  context.prepare_to_write(list);
  simulate_stream(context, {}, list);

  Tree tree(context, outline);
  Node root{list, outline.limbs, outline.height};
  Magnitude x = tree.ascend(root);
  if (x.bits == 0) x = placeholder(context, root.limbs);
  Slice fraction = sum(context, 2 * root.product.slice.limbs, {Term(x.slice) << 64 * root.limbs});
  fraction =
      tree.cut(estimate_quotient(context, fraction, root.product.slice), root.limbs, root.limbs);
  root.product = {};
  tree.descend(std::move(root), std::move(fraction));
}

}  // namespace teralimb::natural
