#include "src/integer/job.hpp"

#include <algorithm>
#include <limits>

#include "src/journal/journal.hpp"

namespace teralimb::integer {

Job::Settings::Settings(engine::Runtime& runtime, const Report& plan)
    : turn(runtime.take_turn()), home(Home::of(runtime)) {
  home.meter = {"prepare"};
  home.peaks = {};
  if (plan.planned.scratch != 0) home.scratch_allowance_bytes = plan.planned.scratch;
  if (runtime.journal() != nullptr) runtime.journal()->allow(plan.planned.checkpoint);
}

Job::Settings::~Settings() {
  home.meter = {};
  home.scratch_allowance_bytes = std::numeric_limits<Word>::max();
}

Job::Job(engine::Runtime& runtime, const Effort& effort, const Report& plan)
    : effort_(effort),
      settings_(runtime, plan),
      bench_(runtime, effort.limbs, effort.products),
      read_before_bytes_(runtime.traffic().bytes_read),
      written_before_bytes_(runtime.traffic().bytes_written) {
  stopwatch_.start("prepare");
}

void Job::enter(std::string_view phase, double products, double work) {
  stopwatch_.enter(phase);
  Meter& meter = bench_.home().meter;
  meter = {phase, meter.to, std::min(meter.to + products / effort_.products, 1.0),
           work != 0 ? work : std::max(2 * static_cast<double>(effort_.limbs) * products, 1.0)};
  bench_.tick();
}

std::vector<PhaseTime> Job::finish(std::string_view last_phase) {
  stopwatch_.stop();
  bench_.home().meter = {last_phase, 1, 1};
  bench_.tick();
  return stopwatch_.phases();
}

Usage Job::measured() const {
  engine::Runtime& runtime = bench_.runtime();
  engine::GpuContext* gpu = runtime.selector().gpu();
  const Usage& earlier = bench_.home().peaks;
  return {std::max(earlier.memory, runtime.ram().peak_bytes()),
          gpu != nullptr ? gpu->budget().peak_bytes() : 0,
          std::max(earlier.scratch, runtime.scratch().budget().peak_bytes()),
          runtime.traffic().bytes_read - read_before_bytes_,
          runtime.traffic().bytes_written - written_before_bytes_,
          runtime.journal() != nullptr ? runtime.journal()->peak_bytes() : 0};
}

}  // namespace teralimb::integer
