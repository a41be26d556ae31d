#include <algorithm>
#include <cstring>

#include "src/cluster/rank.hpp"
#include "src/commands/tune/trials.hpp"
#include "src/job/tuning_files.hpp"
#include "storage/memory.hpp"
#include "storage/system.hpp"

namespace teralimb::mpi {
namespace {

using cluster::Exchanger;
using cluster::kCandidates;
using cluster::Rank;
using cluster::Word;
using plan::NetworkProfile;

/// A trial is exchanges back to back, as a sweep's are, for about this long.
constexpr double kTrialSeconds = 1.5;
constexpr double kLeastRepeats = 6;
constexpr double kMostRepeats = 1000;
/// Once an exchange takes this long, longer messages behave no differently.
constexpr double kLongSeconds = 0.5;

/// Times exchanges of equal blocks. Every rank gets the same figures: those of the slowest.
class Trials {
 public:
  Trials(Rank& self, Word block_bytes)
      : self_(self),
        blocks_(self.group().ranks(), block_bytes),
        side_bytes_(blocks_.size() * block_bytes),
        buffers_(storage::allocate_ram(self.state().pool.ram(), 2 * side_bytes_)) {
    std::memset(buffers_->address(), 1, buffers_->bytes());
  }

  /// The mean, since a congested link costs through rare, long waits that a median would hide.
  double seconds(Exchange way) {
    // The first exchange may have to make connections.
    const double guess = std::min(sample(way, 1), sample(way, 1));
    return sample(
        way, static_cast<Word>(std::clamp(kTrialSeconds / guess, kLeastRepeats, kMostRepeats)));
  }

 private:
  double sample(Exchange way, Word repeats) {
    const double seconds = job::seconds_of([&] {
      for (Word i = 0; i < repeats; ++i) {
        self_.exchanger().exchange(way, buffers_->address(), blocks_,
                                   buffers_->address() + side_bytes_, blocks_);
      }
    });
    const Word nanoseconds = self_.group().most(static_cast<Word>(seconds * 1e9));
    return static_cast<double>(nanoseconds) * 1e-9 / static_cast<double>(repeats);
  }

  Rank& self_;
  std::vector<Word> blocks_;
  Word side_bytes_;
  std::unique_ptr<storage::Store> buffers_;
};

Tuning tune_exchange(Rank& self) {
  const Options& options = self.state().options;
  const Word ranks = self.group().ranks();
  if (ranks == 1) {
    throw Error(ErrorCode::invalid_argument,
                "one rank has no exchange to tune; start as many as the jobs will have");
  }
  if (self.group().is_first()) job::make_tuning_folder(options);
  const Word most_block_bytes = self.group().least(options.memory) / (2 * ranks);

  NetworkProfile profile{self.exchanger().topology().layout()};
  tuner::Recorder recorder(options, NetworkProfile::kSizes);
  recorder.note("ranks by node and switch", profile.layout);
  std::vector<std::string> names;
  names.reserve(kCandidates.size());
  for (const Exchange candidate : kCandidates) names.emplace_back(cluster::name_of(candidate));

  double rate = 0;
  for (std::size_t size = 0; size < NetworkProfile::kSizes; ++size) {
    const Word nominal_bytes = NetworkProfile::block_bytes(size);
    if (size != 0 && nominal_bytes > most_block_bytes) break;
    const Word block_bytes = nominal_bytes - nominal_bytes % Exchanger::kUnitBytes;
    recorder.begin("exchange");
    Trials trials(self, block_bytes);
    const std::size_t winner =
        recorder.fastest("exchange of " + storage::format_bytes(nominal_bytes) + " blocks", names,
                         [&](std::size_t index) { return trials.seconds(kCandidates.at(index)); });
    const double seconds = recorder.findings().back().candidates[winner].seconds;
    profile.winners[size] = names[winner];
    profile.rates[size] = rate = static_cast<double>((ranks - 1) * block_bytes) / seconds;
    if (seconds > kLongSeconds) break;
  }
  recorder.note("each rank sends", tuner::format_rate(rate));

  Tuning tuning{recorder.findings(), {}};
  if (self.group().is_first()) tuning.files = {job::save_tuning(options, profile)};
  return tuning;
}

}  // namespace

Tuning tune(const Cluster& cluster) {
  Tuning tuning;
  Rank::run(cluster, [&](Rank& self) {
    self.start_engine();
    tuning = tune_exchange(self);
  });
  return tuning;
}

}  // namespace teralimb::mpi
