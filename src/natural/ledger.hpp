#pragma once

#include <functional>
#include <map>
#include <optional>
#include <tuple>

#include "src/job/schedule.hpp"
#include "src/plan/machine.hpp"

namespace teralimb::natural {

/// What numbers take of a memory that they do not leave, with the gaps between them and the
/// products' working memory, as a share of their own size.
inline constexpr double kUnspilledSlack = 1.6;

/// Adds up what the steps of a job will take on a machine, without doing them. Beside each
/// operation stands a function that names its steps. Sizes are in limbs. On ranks, peaks and
/// bytes are those of each.
class Ledger {
 public:
  /// Numbers that are alive while it is. An operation's caller holds its operands.
  class Held {
   public:
    Held(double& total, double limbs) : total_(total), limbs_(limbs) { total_ += limbs_; }
    Held(const Held&) = delete;
    Held& operator=(const Held&) = delete;
    ~Held() { total_ -= limbs_; }

   private:
    double& total_;
    double limbs_;
  };

  struct Totals {
    job::Schedule schedule;
    double bytes_read = 0;
    double bytes_written = 0;
    double bytes_sent = 0;
    /// Peaks in scratch: of the numbers, and of those with a product's residues.
    double number_bytes = 0;
    double scratch_bytes = 0;
    /// Of the longest product that goes to the planner.
    std::optional<plan::Plan> longest;
    /// A product that no plan fits.
    std::optional<plan::Job> unplanned;
  };

  /// Products go prime by prime or in halves to keep the scratch within `scratch_bytes`.
  Ledger(const plan::Machine& machine, Strategy strategy, double scratch_bytes);

  [[nodiscard]] const plan::Machine& machine() const { return machine_; }
  /// As `Context::room_limbs`.
  [[nodiscard]] plan::Word room_limbs() const { return static_cast<plan::Word>(room_limbs_); }
  [[nodiscard]] const Totals& totals() const { return totals_; }

  /// The steps that follow belong to it.
  void begin(std::string_view phase) { totals_.schedule.phases.push_back({phase}); }
  [[nodiscard]] Held hold(double limbs) { return {held_limbs_, limbs}; }
  /// Counts the steps so many times.
  void repeat(double count, const std::function<void()>& steps);
  /// The same for the nodes of one level of a tree, which go in batches as far as they fit.
  void level(double nodes, const std::function<void()>& steps);

  /// It may wrap around to a length of `least_limbs` or more, unless that is 0.
  void product(double a, double b, double least_limbs = 0) { multiply(a, b, false, least_limbs); }
  void square(double a, double least_limbs = 0) { multiply(a, a, true, least_limbs); }
  /// A linear step.
  void pass(double read, double written);
  /// Short products in batches that fit memory, of so many limbs in all and so many `times` as
  /// slow.
  void batches(double limbs, double times = 1);
  /// Work that moves nothing, or whose traffic the caller counts.
  void wait(double seconds) { add(seconds, 0); }

 private:
  using Key = std::tuple<plan::Word, plan::Word, bool, plan::Word, plan::Tier, bool>;

  void multiply(double a, double b, bool is_square, double least_limbs);
  void multiply_on_ranks(double a, double b, bool is_square, plan::Word wrap_limbs);
  void multiply_alone(double a, double b, bool is_square, double least_limbs);
  /// The steps are each rank's own, and have so many `ranks` times their work.
  void on_each_rank(double ranks, const std::function<void()>& steps);
  /// Each rank's limbs, of which it keeps its own part.
  void send(double limbs);
  void follow(const plan::Plan& plan, double out, plan::Tier tier);
  void multiply_in_halves(double a, double b, bool is_square);
  void multiply_in_memory(double limbs, double transforms);
  const std::optional<plan::Plan>& plan_of(double a, double b, bool is_square,
                                           plan::Word wrap_limbs, plan::Tier tier);
  /// Where numbers lie that do not fit the processor's memory, in a step that touches so many
  /// limbs.
  [[nodiscard]] plan::Tier tier_for(double limbs) const;
  void move(double read, double written, plan::Tier tier);
  /// RAM that is new to the process.
  void touch(double limbs);
  void add(double seconds, double work);
  /// Of the held numbers and so many more limbs: what may lie in scratch during a step that takes
  /// some RAM for itself. Only beside a GPU does RAM keep a share that can be counted on.
  [[nodiscard]] double spilled_bytes(double limbs, double taken_ram_bytes) const;
  void reach(double limbs, double residue_bytes = 0, double taken_ram_bytes = 0);

  plan::Machine machine_;
  Strategy strategy_;
  double scratch_bytes_;
  double room_limbs_;
  /// Those that share the steps in hand, and what the work of one counts for.
  double ranks_;
  double work_weight_ = 1;
  double held_limbs_ = 0;
  double times_ = 1;
  double items_ = 1;
  /// Of the products in memory so far.
  double longest_limbs_ = 0;
  /// Whether the last product had the planner push the numbers out of the processor's memory.
  bool has_evicted_ = false;
  std::map<Key, std::optional<plan::Plan>> plans_;
  Totals totals_;
};

/// About what a product of two numbers of `limbs` limbs takes in the processor's memory.
double product_seconds(const plan::Machine& machine, std::uint64_t limbs);

}  // namespace teralimb::natural
