#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "src/job/checkpoints.hpp"
#include "src/job/schedule.hpp"
#include "src/job/simulated_values.hpp"
#include "src/job/stopwatch.hpp"
#include "src/plan/plan.hpp"

namespace teralimb::job {

/// A fault that one more try has not mended, or cannot. No outer job tries again.
class RepeatedFault : public Error {
 public:
  explicit RepeatedFault(const Error& fault) : Error(fault) {}
};

/// Whether what has been computed or stored so far may be wrong.
bool is_fault(const Error& error);

/// One call's work on an engine, from a single product to a constant. It holds the engine's lock,
/// reports progress, lets the caller cancel, tries again after a fault, takes the checkpoints and
/// measures what it uses. A job within another shares that one's checkpoints and progress.
/// Ranks that share it try again, keep values and finish together.
class Job {
 public:
  explicit Job(Resources& resources, std::string_view phase = "prepare");
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  /// Without `finish`, the checkpoints stay.
  ~Job();

  void warn(std::string_view message) const {
    if (resources_.speaks()) job::warn(resources_.options, message);
  }

  // Progress. A phase's name is a literal. Every call here but `expect` may throw to cancel.

  /// The sum of the phases' weights. Until it is known, progress stays at 0.
  void expect(double weight) {
    require_real_machine();
    expected_weight_ = weight;
  }
  void expect(Schedule schedule);
  /// Starts one of the schedule's phases, past any before it. If `work` is given, it is the
  /// phase's.
  void enter(std::string_view phase, std::optional<double> work = {});
  /// Has this job's progress count toward the outer job's phase as `work`, or as the work of so
  /// many `seconds` if that follows a schedule.
  void stand_for(double work, double seconds);
  /// Starts a phase that is over once `advance` has been told of so much `work`.
  void begin(std::string_view phase, double weight, double work = 1);
  void begin_last(std::string_view phase) { begin(phase, expected_weight_); }
  /// Has the phases of the next inner job stand for `weight`.
  void delegate(double weight);
  /// Of the phases after this one.
  [[nodiscard]] double weight_left() const { return (1 - to_) * expected_weight_; }
  /// Passes over phases that a checkpoint has made needless, so that `weight` is left.
  void skip_to(double weight);
  void advance(double work = 0);
  /// Says what share of the phase is done.
  void reach(double share);
  [[nodiscard]] double share() const { return share_; }
  /// Says which phase it is in, and what share of the whole job is done.
  void tell(std::string_view phase, double fraction);

  /// Calls `work`, and once more after a fault, with a warning that names it `what` unless that is
  /// empty. `recover` follows each fault. A try that took anything from a checkpoint does not
  /// count, so no fault in a checkpoint can end a resumed job.
  void retry(std::string_view what, const std::function<void()>& work,
             const std::function<void()>& recover = {});

  // Limits.

  /// Throws if the engine is only for plans.
  void require_real_machine() const;
  /// Holds the job to a plan's back end, scratch space and checkpoint space.
  void follow(const Report& plan);
  /// None unless a plan has settled it.
  [[nodiscard]] std::optional<plan::Processor> processor() const { return processor_; }
  /// A product that would take scratch past this is cut into smaller ones.
  [[nodiscard]] Word scratch_allowance_bytes() const { return allowance_bytes_; }
  /// What of that is not taken.
  [[nodiscard]] Word spare_scratch_bytes() const;

  // Checkpoints.

  /// Opens `Options::checkpoint`, if there is one and no outer job has. Throws, and leaves the
  /// folder as it was, if that is in use or holds another job. Call it before planning, since the
  /// scratch space that a checkpoint holds counts as free.
  void keep_checkpoints(const std::function<Identity()>& identify);
  /// The same in a simulation, whose job has no inner ones. It holds values, and finds none.
  void simulate_checkpoints() { simulated_values_.emplace(); }
  [[nodiscard]] bool keeps_values() const { return journal() != nullptr || simulated_values_; }
  /// Null if it keeps none.
  [[nodiscard]] Journal* journal() const;
  /// As `Checkpoints::migrate`, before any value is asked for.
  void migrate(const std::function<void()>& convert);
  /// Ranks take a checkpoint only here, where all have the same values. It is for before long work.
  void save_together_if_due();

  /// The value of that name, from this run or an earlier one.
  [[nodiscard]] std::optional<Value> find(const Name& name);
  /// Makes it part of the checkpoints from the next one on. Its limbs must not change.
  void keep(const Name& name, const Value& value);
  void drop(const Name& name);
  /// Finds a value, or else computes and keeps it, and drops all that went into it.
  Value memo(const Name& name, const std::function<Value()>& compute);

  // The report.

  /// Forgets the peaks before now.
  void reset_peaks();
  /// Has the GPU's peak count, for this job and those around it.
  void use_gpu();
  /// The peaks and the traffic of this job.
  [[nodiscard]] Usage usage() const;
  /// Ends the last phase.
  [[nodiscard]] const Stopwatch& stop();
  /// For when the output is committed. Removes the checkpoints, and fills in what the run found.
  Report finish(Report report);

 private:
  [[nodiscard]] double fraction() const;
  void start_share(double weight, double work);
  void tick();

  Resources& resources_;
  Resources::Lock lock_;
  Job* outer_;
  Usage before_;
  bool uses_gpu_ = false;

  Stopwatch stopwatch_;
  std::string_view phase_;
  double expected_weight_ = 0;
  /// The part of the job that the phase stands for, and the share of it that is done.
  double from_ = 0;
  double to_ = 0;
  double share_ = 0;
  double phase_work_ = 1;
  bool is_delegated_ = false;
  Schedule schedule_;
  /// Null unless the phase's work is the schedule's.
  const Schedule::Phase* planned_phase_ = nullptr;
  /// Of the outer job: the work that this one stands for, and the share of it that it has been
  /// told.
  double outer_work_ = 0;
  double told_share_ = 0;

  std::optional<plan::Processor> processor_;
  Word allowance_bytes_;
  std::unique_ptr<Checkpoints> own_checkpoints_;
  Checkpoints* checkpoints_ = nullptr;
  std::optional<SimulatedValues> simulated_values_;
  int exceptions_before_ = std::uncaught_exceptions();
};

}  // namespace teralimb::job
