#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "src/job/schedule.hpp"
#include "src/product/state.hpp"
#include "storage/placeholder.hpp"

namespace teralimb::product {

using kernels::Word;

/// Finds what a job will take, by running its own code on an engine whose numbers have sizes but no
/// limbs. That engine's pool places and evicts blocks as a real one does, its kernels are not
/// called, and its checks all pass. Ranks count as one machine with all their memory.
class Simulation final : public storage::PoolObserver {
 public:
  /// Of all the ranks together.
  struct Totals {
    job::Schedule schedule;
    double bytes_read = 0;
    double bytes_written = 0;
    double bytes_sent = 0;
    /// The peak in scratch.
    double scratch_bytes = 0;
    /// The most that could be there, whichever blocks are evicted: of numbers, and of those with a
    /// product's residues.
    double most_number_bytes = 0;
    double most_scratch_bytes = 0;
    /// How often it asked the planner, which takes most of its own time.
    Word plans = 0;
    /// Of the longest product that goes to the planner.
    std::optional<plan::Plan> longest;
    /// A product that no plan fits.
    std::optional<plan::Job> unplanned;
  };

  /// Of `real` on that machine. A job `is_resident` if it is sure to stay in the processor's
  /// memory.
  Simulation(const EngineState& real, const plan::Machine& machine, bool is_resident);

  [[nodiscard]] const Engine& engine() const { return engine_; }
  /// Of one rank.
  [[nodiscard]] const plan::Machine& machine() const { return machine_; }
  [[nodiscard]] const Totals& totals() const { return totals_; }
  [[nodiscard]] bool is_resident() const { return is_resident_; }
  /// Whether the steps in hand are those of several ranks together.
  [[nodiscard]] bool is_shared() const { return machine_.ranks > 1 && !is_own_task_; }

  // What stands in for many like steps.

  /// Counts the steps so many times.
  void repeat(double count, const std::function<void()>& steps);
  /// Lets the steps change the pool, at no cost.
  void without_cost(const std::function<void()>& steps) { weighted(0, steps); }
  /// Counts the steps, but with this work in place of their own.
  void as_work(double work, const std::function<void()>& steps);
  /// Follows the steps of a subtree of so many limbs. Once it has its samples of that kind and
  /// about that size, it counts the last of them again instead and returns false. Ranks share no
  /// step of a subtree that `is_own_task`.
  bool subtree(std::string_view kind, Word limbs, bool is_own_task,
               const std::function<void()>& steps);

  // The costs of steps. Times are those of one machine, and ranks divide them.

  /// Work that the job's progress counts, in limbs of products.
  void advance(double work);
  void wait(double seconds);
  /// A product in memory, which every rank makes unless it is within one's own task.
  void compute(double seconds) {
    wait(seconds * static_cast<double>(is_shared() ? machine_.ranks : 1));
  }
  /// A kernel that goes once over so many limbs.
  void pass(storage::Tier tier, Word limbs);
  /// Batches of short products, which take so many `times` as long as their work suggests.
  void batches(double work, double times = 1);
  /// From rank to rank, but for each one's own part.
  void send(double bytes);
  /// A product that goes to the planner, or each rank's share of one.
  void follow(const plan::Plan& plan);
  /// Its plan within so much scratch, in the RAM that the pool has left.
  plan::Plan plan_for(plan::Job job, Word scratch_bytes);
  /// As `plan::choose`. Of a sharded product it is rank 0's share, where each rank has that
  /// machine.
  std::optional<plan::Plan> choose(const plan::Job& job, const plan::Machine& machine);
  /// Notes the peaks, during a step that takes so much scratch and RAM beside the numbers.
  void reach(Word scratch_bytes = 0, Word ram_bytes = 0);

  void allocated(storage::Tier tier, std::uint64_t bytes) override;
  void copied(storage::Tier from, storage::Tier to, std::uint64_t bytes) override;

 private:
  /// What adds up.
  struct Amounts {
    double seconds = 0;
    double work = 0;
    double bytes_read = 0;
    double bytes_written = 0;
    double bytes_sent = 0;
  };
  static constexpr std::array kAmounts = {&Amounts::seconds, &Amounts::work, &Amounts::bytes_read,
                                          &Amounts::bytes_written, &Amounts::bytes_sent};
  /// The last of so many subtrees.
  struct Sample {
    unsigned count = 0;
    Word limbs = 0;
    Amounts amounts;
  };

  /// What `planner` finds for such a job and budgets, unless it has been asked about the like.
  const std::optional<plan::Plan>& find_plan(
      const plan::Job& job, Word ram_bytes, std::optional<Word> scratch_bytes,
      const std::function<std::optional<plan::Plan>()>& planner);
  void begin(std::string_view phase);
  void add(Amounts amounts, double times = 1);
  void weighted(double weight, const std::function<void()>& steps);

  plan::Machine machine_;
  bool is_resident_;
  Totals totals_;
  Amounts sum_;
  double weight_ = 1;
  bool counts_work_ = true;
  bool is_own_task_ = false;
  /// By kind and by size class.
  std::map<std::pair<std::string_view, int>, Sample> subtrees_;
  std::map<std::array<Word, 6>, std::optional<plan::Plan>> plans_;
  std::vector<Error> shortages_;
  Engine engine_;
};

/// What numbers can count on of RAM, beside a product that takes so many bytes of it. On the CPU
/// and on ranks, a product may want it all.
double kept_ram_bytes(const plan::Machine& machine, Word taken_bytes = 0);

/// About what each of a batch of products of so many points takes in the processor's memory.
double seconds_each(const plan::Machine& machine, Word points, Word items = 1);

}  // namespace teralimb::product
