#pragma once

#include <string_view>
#include <vector>

#include "src/engine/stopwatch.hpp"
#include "src/integer/home.hpp"

namespace teralimb::constants {

/// Times a job's phases and keeps its progress meter, within the engine's turn.
class Phases {
 public:
  /// The whole job is as much as `products` products of `limbs` limbs.
  Phases(engine::Runtime& runtime, integer::Word limbs, double products)
      : home_(integer::Home::of(runtime)), limbs_(static_cast<double>(limbs)), products_(products) {
    stopwatch_.start("prepare");
    home_.meter = {"prepare"};
  }
  Phases(const Phases&) = delete;
  Phases& operator=(const Phases&) = delete;
  ~Phases() { home_.meter = {}; }

  /// `work` is in limbs of products, if it is known better than `products` gives it.
  void enter(std::string_view phase, double products, double work = 0) {
    stopwatch_.enter(phase);
    integer::Meter& meter = home_.meter;
    meter = {phase, meter.to, std::min(meter.to + products / products_, 1.0),
             std::max({work, 2 * limbs_ * products, 1.0})};
    home_.tick();
  }

  std::vector<PhaseTime> finish() {
    stopwatch_.stop();
    home_.meter = {"done", 1, 1};
    home_.tick();
    return stopwatch_.phases();
  }

 private:
  integer::Home& home_;
  double limbs_;
  double products_;
  engine::Stopwatch stopwatch_;
};

}  // namespace teralimb::constants
