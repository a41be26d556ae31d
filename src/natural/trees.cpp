#include "src/natural/trees.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <utility>

#include "src/natural/newton.hpp"
#include "src/natural/products.hpp"
#include "src/natural/shards.hpp"
#include "src/natural/simulated_trees.hpp"

namespace teralimb::natural {
namespace {

constexpr const char* kProductKind = "product of numbers";
constexpr const char* kCofactorsKind = "sum of cofactors";
constexpr const char* kScaledKind = "scaled remainder";

/// The limbs of products for each limb of a level. The way down has two products of one and a half
/// times the level's size, and computes the level again.
constexpr double kCofactorPasses = 3;
constexpr double kDescentPasses = 4;
/// The division at the root, for each limb of the numbers.
constexpr double kDivisionPasses = 7;

/// A run's levels, its fractions and their transforms take under so many times its size.
constexpr Word kRunsInMemory = 48;
/// What a number counts for in a run beside its limbs: its label, and residues on the host.
constexpr Word kOverheadLimbs = 4;

/// The most in a run. Its steps stay short enough for a prompt stop.
Word run_limbs(const Options& options) {
  Word bytes = Pool::ram_limit_bytes(options.memory);
  if (options.gpu_memory != 0) bytes = std::min(bytes, options.gpu_memory);
  return std::min(bytes / kLimbBytes / kRunsInMemory, Word{options.threads} << 21);
}

Word run_count(Word bits, Word most_limbs) {
  const Word limbs = kernels::ceil_div(bits, 64) + kOverheadLimbs;
  return std::bit_floor(std::max<Word>(most_limbs / limbs, 1));
}

/// Those of all the nodes above runs of up to `most_limbs`, and of the runs' own products.
double limbs_above(const Census& census, Word most_limbs) {
  double bits = 0;
  for (const auto& entry : census.classes)
    bits += static_cast<double>(entry.second.bits * entry.second.count);
  double limbs = 0;
  for (const auto& entry : census.classes) {
    const Census::Size& size = entry.second;
    const Word run_bits = size.bits * std::min(size.count, run_count(size.bits, most_limbs));
    limbs += static_cast<double>(size.bits * size.count) / 64 *
             (std::log2(bits / static_cast<double>(run_bits)) + 1);
  }
  return limbs;
}

job::Value value_of(const Magnitude& x) { return {{x.bits}, {{x.slice, x.residue}}}; }
Magnitude magnitude_in(const job::Value& value) {
  return {value.limbs.at(0).slice, value.words.at(0), value.limbs.at(0).residue.value()};
}

job::Value value_of(const List& x) { return {{x.bits}, {{x.numbers}, {x.labels}}}; }
List list_in(const job::Value& value) {
  return {value.words.at(0), value.limbs.at(0).slice, value.limbs.at(1).slice};
}

job::Value value_of(const ScaledRemainder& x) { return {{x.residue}, {{x.fraction}}}; }
ScaledRemainder scaled_in(const job::Value& value) {
  return {value.limbs.at(0).slice, value.words.at(0)};
}

}  // namespace

double ascent_work(const Census& census, bool with_cofactors) {
  return (with_cofactors ? kCofactorPasses : 1) * limbs_above(census, 0);
}

double descent_work(const Census& census) {
  return kDescentPasses * limbs_above(census, 0) +
         kDivisionPasses * static_cast<double>(census.limbs());
}

Cost tree_cost(const Options& options, const Census& census, bool with_cofactors) {
  // The dividend of twice the size, x, and the steps of the division.
  constexpr double kDivisionNumbers = 8;
  // Beside a run's levels: x, and the products of two of them with their guard limbs.
  constexpr double kFractionNumbers = 12;
  // Short nodes are rounded up to pages, and leave gaps.
  constexpr double kSlack = 1.125;
  const Word most_limbs = run_limbs(options);
  const Word limbs = census.limbs();
  const Word list_limbs = limbs + List::kLabelWords * census.count();
  double passing = kDivisionNumbers * static_cast<double>(limbs);
  for (const auto& entry : census.classes) {
    const Census::Size& size = entry.second;
    const Word count = std::min(std::bit_floor(size.count), run_count(size.bits, most_limbs));
    const Word run = count * kernels::ceil_div(size.bits, 64);
    passing = std::max(passing, static_cast<double>(run) * (std::log2(count) + kFractionNumbers));
  }
  const double held =
      static_cast<double>(list_limbs) + kSlack * limbs_above(census, most_limbs) + passing;
  const Word half = limbs / 2 + 1;
  const double work = ascent_work(census, with_cofactors) + descent_work(census);
  const auto steps = [census, with_cofactors, most_limbs, list_limbs](Context& context) {
    const Word limit = std::min(most_limbs, context.room_limbs() / kRunsInMemory);
    // The levels above the runs give their mean length.
    const auto size = static_cast<double>(std::max<Word>(census.limbs(), 1));
    const double height = limbs_above(census, limit) / size - 1;
    const double run_height = limbs_above(census, 0) / size - 1 - height;
    simulate_product_tree(context, {census.limbs(), list_limbs, height,
                                    (with_cofactors ? kCofactorPasses : 1) * run_height,
                                    kDescentPasses * run_height, with_cofactors});
  };
  return {half, work / static_cast<double>(2 * half), held / static_cast<double>(half), steps};
}

job::Name ProductTree::Node::name(const std::string& kind) const {
  return {kind, {first_index, count, bits, residues.product}};
}

job::Name ProductTree::Node::name(const std::string& kind, const Magnitude& x) const {
  job::Name all = name(kind);
  all.numbers.push_back(x.residue);
  return all;
}

ProductTree::ProductTree(Context& context, const std::vector<List>& lists)
    : context_(context), job_(context.job()) {
  // Runs never grow on resuming, so that a finished one is still a node.
  const job::Name limit{"longest run of numbers"};
  Word most_limbs =
      std::min(run_limbs(context.state().options), context.room_limbs() / kRunsInMemory);
  if (context.has_ranks()) {
    Word limbs = 0;
    for (const List& list : lists) limbs += list.numbers.limbs + kOverheadLimbs * list.count();
    most_limbs = std::min(most_limbs, limbs / (2 * context.rank_count()));
  }
  if (const auto found = job_.find(limit)) most_limbs = std::min(most_limbs, found->words.at(0));
  job_.keep(limit, {{most_limbs}});

  // Huffman's tree, over the powers of two that each list's count is made of.
  std::multimap<Word, std::unique_ptr<Node>> by_bits;
  for (const List& list : lists) {
    for (Word first = 0, count = 0; first < list.count(); first += count) {
      count = std::bit_floor(list.count() - first);
      by_bits.emplace(list.bits * count, make_node(list.part(first, count), most_limbs));
    }
  }
  const auto take_least = [&] { return std::move(by_bits.extract(by_bits.begin()).mapped()); };
  while (by_bits.size() > 1) {
    std::unique_ptr<Node> least = take_least();
    std::unique_ptr<Node> node = join(std::move(least), take_least());
    const Word bits = node->bits;
    by_bits.emplace(bits, std::move(node));
  }
  root_ = take_least();
  list_runs(*root_);
}

void ProductTree::list_runs(Node& node) {
  node.place = std::ssize(runs_);
  if (!node.left) return runs_.push_back(&node);
  list_runs(*node.left);
  list_runs(*node.right);
}

void ProductTree::multiply_runs(const Node& first, bool with_cofactors) {
  std::vector<Node*> nodes;
  std::vector<job::Value> lists;
  for (auto next = runs_.begin() + first.place;
       next != runs_.end() && nodes.size() < context_.rank_count(); ++next) {
    if ((with_cofactors ? (*next)->cofactors : (*next)->product).has_value()) continue;
    nodes.push_back(*next);
    lists.push_back(value_of((*next)->list));
  }
  const std::vector<job::Value> tops =
      in_parallel(context_, lists, [&](Word, const job::Value& list) {
        const WithCofactors<Slice> top =
            multiply_by_levels(context_, list_in(list), with_cofactors);
        return job::Value{{}, {{top.product}, {top.cofactors}}};
      });
  for (Word i = 0; i < nodes.size(); ++i) {
    Node& node = *nodes[i];
    keep_product(node,
                 accept(context_, tops[i].limbs[0].slice, node.residues.product, "product tree"));
    if (with_cofactors)
      node.cofactors =
          accept(context_, tops[i].limbs[1].slice, node.residues.cofactors, "product tree");
  }
}

std::unique_ptr<ProductTree::Node> ProductTree::make_node(const List& list, Word most_limbs) {
  const Word count = list.count();
  if (count > run_count(list.bits, most_limbs)) {
    return join(make_node(list.part(0, count / 2), most_limbs),
                make_node(list.part(count / 2, count / 2), most_limbs));
  }
  context_.tick();
  const auto lease = context_.pool().lease(2 * list.labels.limbs * kLimbBytes);
  const std::vector<Label> labels = read_labels(context_, list);
  auto node = std::make_unique<Node>(Node{
      .list = list, .first_index = labels[0].index, .count = count, .bits = list.bits * count});
  node->limbs_within = static_cast<double>(node->bits * std::countr_zero(count)) / 64;
  for (const Label& label : labels)
    node->residues = join_residues(node->residues, {label.residue, 1});
  return node;
}

std::unique_ptr<ProductTree::Node> ProductTree::join(std::unique_ptr<Node> left,
                                                     std::unique_ptr<Node> right) {
  auto node = std::make_unique<Node>();
  node->first_index = std::min(left->first_index, right->first_index);
  node->count = left->count + right->count;
  node->bits = left->bits + right->bits;
  node->limbs_within =
      left->limbs_within + right->limbs_within + static_cast<double>(node->bits) / 64;
  node->residues = join_residues(left->residues, right->residues);
  left->parent = right->parent = node.get();
  node->left = std::move(left);
  node->right = std::move(right);
  return node;
}

const Magnitude& ProductTree::product(Node& node) {
  if (node.product) return *node.product;
  if (const auto found = job_.find(node.name(kProductKind))) {
    node.product = magnitude_in(*found);
  } else if (node.left) {
    keep_product(node, multiply(context_, product(*node.left), product(*node.right)));
  } else {
    multiply_runs(node, false);
  }
  return *node.product;
}

void ProductTree::keep_product(Node& node, const Magnitude& value) {
  node.product = value;
  job_.keep(node.name(kProductKind), value_of(value));
}

void ProductTree::drop_product(Node& node) {
  node.product.reset();
  job_.drop(node.name(kProductKind));
}

Magnitude ProductTree::sum_of_cofactors() { return cofactors(*root_); }

Magnitude ProductTree::cofactors(Node& node) {
  if (const auto found = job_.find(node.name(kCofactorsKind))) {
    context_.tick(kCofactorPasses * node.limbs_within);
    return magnitude_in(*found);
  }
  Magnitude total;
  if (node.left) {
    const Magnitude left = cofactors(*node.left);
    const Magnitude right = cofactors(*node.right);
    product(node);
    total = multiply(context_, left, product(*node.right));
    total = add(context_, total, multiply(context_, right, product(*node.left)));
    job_.drop(node.left->name(kCofactorsKind));
    job_.drop(node.right->name(kCofactorsKind));
  } else {
    if (!node.cofactors) multiply_runs(node, true);
    total = std::exchange(node.cofactors, std::nullopt).value();
  }
  job_.keep(node.name(kCofactorsKind), value_of(total));
  return total;
}

ScaledRemainder ProductTree::scaled(Node& node, const Magnitude& x) {
  if (!node.scaled) {
    if (const auto found = job_.find(node.name(kScaledKind, x))) return scaled_in(*found);
    // A node far longer than x would not reduce it.
    const bool is_top = node.parent == nullptr || node.parent->bits > 2 * x.bits;
    is_top ? scale_by_division(node, x) : scale_children(*node.parent, x);
  }
  return *std::exchange(node.scaled, std::nullopt);
}

void ProductTree::scale_by_division(Node& node, const Magnitude& x) {
  const Magnitude& divisor = product(node);
  node.scaled = scaled_in(job_.memo(node.name(kScaledKind, x), [&] {
    const Magnitude rest = x.bits > divisor.bits ? remainder(context_, x, divisor) : x;
    const Word point = scaled_limbs(node.bits);
    const Slice dividend =
        sum(context_, point + rest.slice.limbs,
            {Term(rest.slice) << 64 * point, Term(context_.upload({{1}})) << (64 * point - 1)});
    return value_of(
        cut(estimate_quotient(context_, dividend, divisor.slice), point, node, rest.residue));
  }));
  drop_product(node);
}

void ProductTree::scale_children(Node& node, const Magnitude& x) {
  const ScaledRemainder above = scaled(node, x);
  const auto scale = [&](Node& child, Node& sibling) {
    child.scaled = cut(multiply(context_, above.fraction, product(sibling).slice),
                       above.fraction.limbs, child, above.residue);
  };
  scale(*node.left, *node.right);
  scale(*node.right, *node.left);
  for (Node* child : {node.left.get(), node.right.get()}) {
    job_.keep(child->name(kScaledKind, x), value_of(*child->scaled));
    drop_product(*child);
  }
  job_.drop(node.name(kScaledKind, x));
}

/// `quotient` is of a dividend plus a half by the node, and has `point` limbs after its point.
ScaledRemainder ProductTree::cut(const Slice& quotient, Word point, const Node& node,
                                 Word dividend_residue) {
  const Word limbs = scaled_limbs(node.bits);
  return {sum(context_, limbs, {quotient.part(point - limbs, limbs)}),
          remainder_residue(dividend_residue, residue(context_, quotient.above(point)),
                            node.residues.product)};
}

struct ProductTree::Descent {
  const Magnitude& x;
  const std::string& kind;
  const Finish& finish;
  std::vector<List> results = {};
  /// The runs that it has reached, until there is one for each rank. Each has its list, and then
  /// its fraction.
  std::vector<Node*> nodes = {};
  std::vector<job::Value> inputs = {};
};

std::vector<List> ProductTree::remainders(const Magnitude& x, const std::string& kind,
                                          const Finish& finish) {
  Descent descent{x, kind, finish};
  descend(*root_, descent);
  if (!descent.nodes.empty()) finish_runs(descent);
  return std::move(descent.results);
}

void ProductTree::descend(Node& node, Descent& descent) {
  if (const auto found = job_.find(node.name(descent.kind, descent.x))) {
    // A copy keeps no file open.
    descent.results.push_back(copy_list(context_, list_in(*found)));
    context_.tick(kDescentPasses * node.limbs_within);
  } else if (node.left) {
    descend(*node.left, descent);
    descend(*node.right, descent);
  } else {
    ScaledRemainder root = scaled(node, descent.x);
    job::Value& input = descent.inputs.emplace_back(value_of(node.list));
    input.words.push_back(root.residue);
    input.limbs.push_back({std::move(root.fraction)});
    descent.nodes.push_back(&node);
    if (descent.nodes.size() == context_.rank_count()) finish_runs(descent);
  }
}

void ProductTree::finish_runs(Descent& descent) {
  const std::vector<Node*> nodes = std::exchange(descent.nodes, {});
  const std::vector<job::Value> lists =
      in_parallel(context_, std::exchange(descent.inputs, {}), [&](Word i, job::Value input) {
        const List moduli = list_in(input);
        return value_of(descent.finish(
            moduli, remainders_by_levels(context_, moduli, nodes[i]->residues.product,
                                         {std::move(input.limbs[2].slice), input.words[1]})));
      });
  for (Word i = 0; i < nodes.size(); ++i) {
    descent.results.push_back(list_in(lists[i]));
    job_.keep(nodes[i]->name(descent.kind, descent.x), lists[i]);
    job_.drop(nodes[i]->name(kScaledKind, descent.x));
  }
}

}  // namespace teralimb::natural
