#pragma once

#include <array>
#include <functional>
#include <optional>

#include "src/cluster/exchanger.hpp"
#include "src/product/multiply.hpp"

namespace teralimb::cluster {

/// This rank's part in one job: its engine, its place in the network and the exchange to use.
class Rank {
 public:
  /// Calls `work` on every rank, as `Group::together` does.
  static void run(const mpi::Cluster& cluster, const std::function<void(Rank&)>& work);

  ~Rank();

  [[nodiscard]] Group& group() { return group_; }
  /// Before any of the calls below. The ranks of an engine that `is_sharded` work in step on even
  /// shards, so each has the least of their budgets.
  void start_engine(bool is_sharded = false);
  [[nodiscard]] Engine& engine() { return engine_.value(); }
  [[nodiscard]] product::EngineState& state() { return product::state_of(engine()); }
  [[nodiscard]] Exchanger& exchanger() { return exchanger_; }

  [[nodiscard]] double network_rate() const { return choices_.rate; }
  [[nodiscard]] Exchange exchange_for(Word block_bytes) const;
  /// What is left of the processor that suits a share of this job.
  [[nodiscard]] plan::Machine machine_for(const plan::Job& job);

 private:
  /// Rank 0's, by the sizes of a `plan::NetworkProfile`.
  struct Choices {
    std::array<Exchange, plan::NetworkProfile::kSizes> exchanges;
    double rate = 0;
  };

  Rank(const mpi::Cluster& cluster, Group& group);
  Choices choose(Exchange wanted);

  const mpi::Cluster& cluster_;
  Group& group_;
  Exchanger exchanger_;
  std::optional<Engine> engine_;
  Choices choices_{};
  /// Of the checkpoints of an engine that is not sharded.
  std::filesystem::path own_folder_;
};

}  // namespace teralimb::cluster
