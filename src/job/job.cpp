#include "src/job/job.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "storage/checksums.hpp"

namespace teralimb::job {
namespace {

/// The pool's peaks, and its traffic since it was made.
Usage usage_of(storage::Pool& pool) {
  return {pool.ram().peak_bytes(), pool.gpu() != nullptr ? pool.gpu()->peak_bytes() : 0,
          pool.scratch().budget().peak_bytes(), pool.traffic().bytes_read,
          pool.traffic().bytes_written};
}

void reset_peaks_to(storage::Pool& pool, const Usage& floor) {
  pool.ram().reset_peak(floor.memory);
  if (pool.gpu() != nullptr) pool.gpu()->reset_peak(floor.gpu_memory);
  pool.scratch().budget().reset_peak(floor.scratch);
}

Usage higher_peaks(Usage a, const Usage& b) {
  a.memory = std::max(a.memory, b.memory);
  a.gpu_memory = std::max(a.gpu_memory, b.gpu_memory);
  a.scratch = std::max(a.scratch, b.scratch);
  return a;
}

}  // namespace

bool is_fault(const Error& error) {
  return error.code() == ErrorCode::wrong_result ||
         dynamic_cast<const storage::Damage*>(&error) != nullptr;
}

Job::Job(Resources& resources, std::string_view phase)
    : resources_(resources),
      lock_(resources.lock()),
      outer_(std::exchange(resources.job, this)),
      before_(usage_of(resources.pool)),
      stopwatch_(phase),
      phase_(phase),
      allowance_bytes_(resources.pool.scratch().budget().limit_bytes()) {
  reset_peaks_to(resources.pool, {});
  if (resources.ranks != nullptr) before_.bytes_sent = resources.ranks->bytes_sent();
  if (outer_ == nullptr) return;
  processor_ = outer_->processor_;
  allowance_bytes_ = outer_->allowance_bytes_;
  checkpoints_ = outer_->checkpoints_;
}

Job::~Job() {
  if (own_checkpoints_) {
    resources_.pool.scratch().on_create({});
    // Only the rank that was told to stop has done so in `tick`.
    if (own_checkpoints_->is_shared() && std::uncaught_exceptions() > exceptions_before_)
      own_checkpoints_->journal().salvage_values();
  }
  reset_peaks_to(resources_.pool, higher_peaks(before_, usage_of(resources_.pool)));
  resources_.job = outer_;
}

void Job::start_share(double weight, double work) {
  from_ = to_;
  if (expected_weight_ > 0) to_ += weight / expected_weight_;
  // The shares add up to one only within rounding.
  if (to_ > 1 - 1e-9) to_ = 1;
  share_ = 0;
  planned_phase_ = nullptr;
  phase_work_ = std::max(work, 1.0);
}

void Job::begin(std::string_view phase, double weight, double work) {
  start_share(weight, work);
  is_delegated_ = false;
  stopwatch_.enter(phase_ = phase);
  tick();
}

void Job::expect(Schedule schedule) {
  planned_phase_ = nullptr;
  schedule_ = std::move(schedule);
  expect(schedule_.seconds());
}

void Job::enter(std::string_view phase, std::optional<double> work) {
  double seconds_left = expected_weight_;
  for (const Schedule::Phase& planned : schedule_.phases) {
    if (planned.name == phase) {
      skip_to(seconds_left);
      // A phase that comes round again gets what is left of its share, if any.
      const double weight = std::max(weight_left() - seconds_left + planned.seconds, 0.0);
      begin(phase, weight, work.value_or(planned.work));
      if (!work) planned_phase_ = &planned;
      return;
    }
    seconds_left -= planned.seconds;
  }
  begin(phase, 0);
}

void Job::stand_for(double work, double seconds) {
  if (outer_ == nullptr || work == 0) return;
  const double each = outer_->schedule_.seconds_for_work;
  outer_work_ = each != 0 ? seconds / each : work;
}

void Job::delegate(double weight) {
  start_share(weight, 1);
  is_delegated_ = true;
}

void Job::skip_to(double weight) {
  if (expected_weight_ > 0) to_ = std::max(to_, 1 - weight / expected_weight_);
}

void Job::advance(double work) { reach(share_ + work / phase_work_); }

void Job::reach(double share) {
  share_ = std::min(share, 1.0);
  tick();
}

void Job::tell(std::string_view phase, double fraction) {
  from_ = to_ = fraction;
  stopwatch_.enter(phase_ = phase);
  tick();
}

double Job::fraction() const {
  return std::lerp(from_, to_,
                   planned_phase_ != nullptr ? planned_phase_->time_share(share_) : share_);
}

void Job::tick() {
  if (outer_ != nullptr) {
    if (!outer_->is_delegated_) {
      const double before = std::exchange(told_share_, std::max(told_share_, fraction()));
      return outer_->advance((told_share_ - before) * outer_work_);
    }
    outer_->stopwatch_.enter(outer_->phase_ = phase_);
    return outer_->reach(fraction());
  }
  if (resources_.options.progress) {
    try {
      resources_.options.progress({phase_, fraction()});
    } catch (...) {
      if (checkpoints_ != nullptr) checkpoints_->journal().salvage_values();
      throw;
    }
  }
  if (checkpoints_ == nullptr) return;
  checkpoints_->journal().set_progress(fraction());
  if (!checkpoints_->is_shared()) checkpoints_->journal().save_values_if_due([this] { tick(); });
}

Journal* Job::journal() const {
  const bool is_kept =
      checkpoints_ != nullptr && (resources_.ranks != nullptr || !checkpoints_->is_shared());
  return is_kept ? &checkpoints_->journal() : nullptr;
}

void Job::save_together_if_due() {
  if (journal() != nullptr && checkpoints_->is_shared() && journal()->values().has_news() &&
      checkpoints_->is_due())
    checkpoints_->save([this] { tick(); });
}

void Job::retry(std::string_view what, const std::function<void()>& work,
                const std::function<void()>& recover) {
  Ranks* const ranks = resources_.ranks;
  const auto together = [&](const std::function<void()>& step) {
    ranks != nullptr ? ranks->together(step) : step();
  };
  save_together_if_due();
  for (bool has_failed = false;;) {
    Journal* const kept = journal();
    const Values::Mark mark = kept != nullptr ? kept->values().mark() : 0;
    const Word restorations = kept != nullptr ? kept->restorations() : 0;
    try {
      return together(work);
    } catch (const RepeatedFault&) {
      throw;
    } catch (const Error& error) {
      if (!is_fault(error) || (ranks != nullptr && ranks->is_failing())) throw;
      if (kept != nullptr) kept->values().drop_since(mark);
      if (recover) together(recover);
      if (has_failed) throw RepeatedFault(error);
      has_failed = kept == nullptr || kept->restorations() == restorations;
      if (ranks != nullptr) has_failed = ranks->all(has_failed);
      const std::string cause = error.what();
      if (!what.empty())
        warn(cause.substr(0, cause.rfind(';')) + "; computing " + std::string(what) + " again");
    }
  }
}

void Job::require_real_machine() const {
  if (!resources_.options.assume) return;
  throw Error(ErrorCode::invalid_argument,
              "an engine that assumes another machine only plans; add --dry-run");
}

void Job::follow(const Report& plan) {
  processor_ = plan.backend == "cuda" ? plan::Processor::gpu : plan::Processor::cpu;
  if (plan.planned.scratch != 0)
    allowance_bytes_ = std::min(allowance_bytes_, plan.planned.scratch);
  // A rank's shards of some values are far more than its share.
  if (own_checkpoints_ && !own_checkpoints_->is_shared())
    own_checkpoints_->journal().allow(plan.planned.checkpoint);
}

Word Job::spare_scratch_bytes() const {
  return allowance_bytes_ -
         std::min(allowance_bytes_, resources_.pool.scratch().budget().used_bytes());
}

void Job::keep_checkpoints(const std::function<Identity()>& identify) {
  const Options& options = resources_.options;
  // Identifying reads the inputs.
  std::optional<Identity> agreed;
  if (resources_.ranks != nullptr &&
      !resources_.ranks->agree_on(agreed.emplace(identify()).line())) {
    throw Error(ErrorCode::invalid_argument,
                "the ranks were given different jobs; give each the same command and files");
  }
  // The names of values hold only within one job.
  if (std::exchange(checkpoints_, nullptr) != nullptr || options.checkpoint.empty()) return;
  const auto tell_of = [&](std::string_view phase) {
    if (options.progress) options.progress({phase, 0});
  };
  own_checkpoints_ =
      std::make_unique<Checkpoints>(resources_, options.checkpoint, agreed ? *agreed : identify(),
                                    options.checkpoint_seconds, [&] { tell_of("resume"); });
  if (own_checkpoints_->resumed()) tell_of("resumed");
  checkpoints_ = own_checkpoints_.get();
  resources_.pool.scratch().on_create(
      [this] { own_checkpoints_->journal().forget_finished_product(); });
}

void Job::migrate(const std::function<void()>& convert) {
  if (own_checkpoints_) own_checkpoints_->migrate(convert);
}

std::optional<Value> Job::find(const Name& name) {
  return journal() != nullptr ? checkpoints_->find(name) : std::nullopt;
}

void Job::keep(const Name& name, const Value& value) {
  if (journal() != nullptr) checkpoints_->keep(name, value);
  if (simulated_values_) simulated_values_->keep(name, value);
}

void Job::drop(const Name& name) {
  if (journal() != nullptr) journal()->values().drop(name);
  if (simulated_values_) simulated_values_->drop(name);
}

Value Job::memo(const Name& name, const std::function<Value()>& compute) {
  if (simulated_values_) return simulated_values_->memo(name, compute);
  if (journal() == nullptr) return compute();
  if (std::optional<Value> found = find(name)) return std::move(*found);
  const Values::Mark mark = journal()->values().mark();
  Value value = compute();
  keep(name, value);
  journal()->values().drop_since(mark, name);
  return value;
}

void Job::reset_peaks() {
  before_ = higher_peaks(before_, usage_of(resources_.pool));
  reset_peaks_to(resources_.pool, {});
}

void Job::use_gpu() {
  for (Job* job = this; job != nullptr; job = job->outer_) job->uses_gpu_ = true;
}

Usage Job::usage() const {
  Usage usage = usage_of(resources_.pool);
  if (!uses_gpu_) usage.gpu_memory = 0;
  usage.bytes_read -= before_.bytes_read;
  usage.bytes_written -= before_.bytes_written;
  if (resources_.ranks != nullptr)
    usage.bytes_sent = resources_.ranks->bytes_sent() - before_.bytes_sent;
  if (own_checkpoints_) usage.checkpoint = own_checkpoints_->journal().peak_bytes();
  return usage;
}

const Stopwatch& Job::stop() {
  stopwatch_.stop();
  return stopwatch_;
}

Report Job::finish(Report report) {
  report.seconds = stop().phases();
  if (own_checkpoints_) {
    own_checkpoints_->finish();
    report.resumed = own_checkpoints_->resumed();
  }
  report.measured = resources_.ranks != nullptr ? resources_.ranks->of_all(usage()) : usage();
  return report;
}

}  // namespace teralimb::job
