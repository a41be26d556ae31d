#pragma once

#include <functional>

#include "teralimb/mpi.hpp"
#include "tests/formats/number_files.hpp"
#include "tests/support/errors.hpp"

namespace teralimb::cluster {

/// The program starts itself so many times over, and every rank runs each test. Only `EXPECT`s
/// will do, since a rank that left a test early would keep the others waiting.
inline constexpr int kWorldRanks = 5;

/// What this rank's calls of MPI have done, as seen through its profiling interface.
struct Wire {
  std::uint64_t bytes_sent = 0;
  /// So many of the next `MPI_Alltoallv`s get a bit flipped in what they receive.
  int flips = 0;
};
Wire& wire();

class RanksTest : public formats::FileTest {
 protected:
  RanksTest();
  ~RanksTest() override;

  /// Calls `work` on the first so many ranks, with a scratch folder for each.
  void on_ranks(int ranks, const std::function<void(mpi::Cluster)>& work) const;

  [[nodiscard]] int rank() const { return rank_; }
  /// In rank 0's folder.
  [[nodiscard]] std::filesystem::path shared(const std::string& name) const {
    return shared_ / name;
  }
  void share(const std::string& name, const mpz_class& value);

 private:
  int rank_ = 0;
  std::filesystem::path shared_;
};

}  // namespace teralimb::cluster
