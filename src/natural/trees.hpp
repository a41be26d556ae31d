#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "src/natural/magnitude.hpp"
#include "src/natural/tree_levels.hpp"

namespace teralimb::natural {

/// What a tree takes on its way up, and on its way down, in limbs of products.
double ascent_work(const Census& census, bool with_cofactors);
double descent_work(const Census& census);
/// Of both ways, the lists included.
Cost tree_cost(const Options& options, const Census& census, bool with_cofactors);

/// The product tree of positive numbers, of any size and in any tier. Its upper nodes are single
/// checked numbers, balanced by size, which the job's checkpoints keep. Each node at their foot is
/// a run of one list, whose levels are computed in batches, on the way up and again on the way
/// down. Ranks take a run each.
class ProductTree {
 public:
  /// From a run of the numbers and their remainders, to what is wanted of those.
  using Finish = std::function<List(const List& moduli, const List& remainders)>;

  /// There is at least one number.
  ProductTree(Context& context, const std::vector<List>& lists);

  /// The sum of the product over each number. Modulo any one number, that is the product of all
  /// the others.
  Magnitude sum_of_cofactors();

  /// What `finish` makes of x modulo the numbers, run by run. Checkpoints keep that under `kind`.
  std::vector<List> remainders(const Magnitude& x, const std::string& kind, const Finish& finish);

 private:
  struct Node {
    /// If it has no children.
    List list = {};
    std::unique_ptr<Node> left = {};
    std::unique_ptr<Node> right = {};
    Node* parent = nullptr;
    /// Of its first run, in `runs_`.
    std::ptrdiff_t place = 0;

    Word first_index = 0;
    Word count = 0;
    /// Its product has no more.
    Word bits = 0;
    /// Those of all the products within it.
    double limbs_within = 0;
    WithCofactors<Word> residues = {1, 0};

    // From when they are computed until they have been used.
    std::optional<Magnitude> product = {};
    std::optional<Magnitude> cofactors = {};
    std::optional<ScaledRemainder> scaled = {};

    [[nodiscard]] job::Name name(const std::string& kind) const;
    [[nodiscard]] job::Name name(const std::string& kind, const Magnitude& x) const;
  };

  std::unique_ptr<Node> make_node(const List& list, Word most_limbs);
  static std::unique_ptr<Node> join(std::unique_ptr<Node> left, std::unique_ptr<Node> right);

  void list_runs(Node& node);
  /// Of that run, and of the next ones that lack them, one for each rank.
  void multiply_runs(const Node& first, bool with_cofactors);
  const Magnitude& product(Node& node);
  void keep_product(Node& node, const Magnitude& value);
  void drop_product(Node& node);
  Magnitude cofactors(Node& node);

  ScaledRemainder scaled(Node& node, const Magnitude& x);
  void scale_by_division(Node& node, const Magnitude& x);
  void scale_children(Node& node, const Magnitude& x);
  ScaledRemainder cut(const Slice& quotient, Word point, const Node& node, Word dividend_residue);
  struct Descent;
  void descend(Node& node, Descent& descent);
  void finish_runs(Descent& descent);

  Context& context_;
  job::Job& job_;
  std::unique_ptr<Node> root_;
  /// The nodes without children, from left to right.
  std::vector<Node*> runs_;
};

}  // namespace teralimb::natural
