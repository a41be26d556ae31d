#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "src/cluster/group.hpp"
#include "src/cluster/phases.hpp"
#include "src/plan/layout.hpp"
#include "teralimb/mpi.hpp"

namespace teralimb::cluster {

using mpi::Exchange;

inline constexpr std::array kCandidates = {Exchange::library, Exchange::pairwise, Exchange::window,
                                           Exchange::topology};

const char* name_of(Exchange exchange);

/// Sends a block from every rank to every rank, in any of the ways that there are.
class Exchanger {
 public:
  /// Blocks are whole numbers of these, which are what MPI's 32-bit counts count.
  static constexpr Word kUnitBytes = plan::packed_bytes(kernels::kColumnUnit);

  Exchanger(Group& group, Topology topology);
  Exchanger(const Exchanger&) = delete;
  Exchanger& operator=(const Exchanger&) = delete;
  ~Exchanger();

  [[nodiscard]] const Topology& topology() const { return topology_; }

  /// Each side's blocks lie end to end, in the order of their ranks.
  void exchange(Exchange way, const std::byte* from, std::span<const Word> sent_bytes,
                std::byte* to, std::span<const Word> received_bytes);

 private:
  class Round;

  Group& group_;
  Topology topology_;
  MPI_Datatype unit_ = MPI_DATATYPE_NULL;
  /// Made on first use, since that takes time with the square of the ranks.
  std::optional<std::vector<Step>> steps_;
};

}  // namespace teralimb::cluster
