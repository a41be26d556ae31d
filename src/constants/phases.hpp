#pragma once

#include <string_view>
#include <vector>

#include "src/engine/stopwatch.hpp"
#include "src/integer/workbench.hpp"

namespace teralimb::constants {

/// Times a job's phases and keeps its progress meter.
class Phases {
 public:
  /// The whole job is as much as `products` products of `limbs` limbs.
  Phases(integer::Workbench& bench, integer::Word limbs, double products)
      : bench_(bench), limbs_(static_cast<double>(limbs)), products_(products) {
    stopwatch_.start("prepare");
    bench.home().meter = {"prepare"};
  }
  Phases(const Phases&) = delete;
  Phases& operator=(const Phases&) = delete;
  ~Phases() { bench_.home().meter = {}; }

  /// `work` is in limbs of products, if it is known better than `products` gives it.
  void enter(std::string_view phase, double products, double work = 0) {
    stopwatch_.enter(phase);
    integer::Meter& meter = bench_.home().meter;
    meter = {phase, meter.to, std::min(meter.to + products / products_, 1.0),
             std::max({work, 2 * limbs_ * products, 1.0})};
    bench_.tick();
  }

  std::vector<PhaseTime> finish() {
    stopwatch_.stop();
    bench_.home().meter = {"done", 1, 1};
    bench_.tick();
    return stopwatch_.phases();
  }

 private:
  integer::Workbench& bench_;
  double limbs_;
  double products_;
  engine::Stopwatch stopwatch_;
};

}  // namespace teralimb::constants
