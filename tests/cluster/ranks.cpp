#include "tests/cluster/ranks.hpp"

#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <thread>
#include <vector>

namespace teralimb::cluster {
namespace {

/// Ranks outnumber the cores, so one that waits must sleep.
void wait_for_all() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  for (int is_done = 0; MPI_Test(&request, &is_done, MPI_STATUS_IGNORE), is_done == 0;)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

void count_sent(int count, MPI_Datatype type, int to, MPI_Comm communicator) {
  int rank = 0;
  int bytes = 0;
  MPI_Comm_rank(communicator, &rank);
  MPI_Type_size(type, &bytes);
  if (to != rank) wire().bytes_sent += static_cast<std::uint64_t>(count) * bytes;
}

}  // namespace

Wire& wire() {
  static Wire seen;
  return seen;
}

RanksTest::RanksTest() {
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  std::array<char, 4096> folder{};
  at("").string().copy(folder.data(), folder.size() - 1);
  MPI_Bcast(folder.data(), folder.size(), MPI_CHAR, 0, MPI_COMM_WORLD);
  shared_ = folder.data();
}

RanksTest::~RanksTest() { wait_for_all(); }

void RanksTest::on_ranks(int ranks, const std::function<void(mpi::Cluster)>& work) const {
  wait_for_all();
  mpi::Cluster cluster{MPI_COMM_NULL, options()};
  cluster.options.threads = 1;
  cluster.options.tuning_folder = at("tuning");
  MPI_Comm_split(MPI_COMM_WORLD, rank_ < ranks ? 0 : MPI_UNDEFINED, rank_, &cluster.communicator);
  if (rank_ < ranks) {
    work(cluster);
    MPI_Comm_free(&cluster.communicator);
  }
  wait_for_all();
}

void RanksTest::share(const std::string& name, const mpz_class& value) {
  if (rank_ == 0) save(name, value);
}

}  // namespace teralimb::cluster

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each MPI has its own names.
extern "C" int MPI_Isend(const void* from, int count, MPI_Datatype type, int to, int tag,
                         MPI_Comm communicator, MPI_Request* request) {
  teralimb::cluster::count_sent(count, type, to, communicator);
  return PMPI_Isend(from, count, type, to, tag, communicator, request);
}

extern "C" int MPI_Alltoallv(const void* from, const int* sent, const int* sent_at,
                             MPI_Datatype sent_type, void* to, const int* received,
                             const int* received_at, MPI_Datatype type, MPI_Comm communicator) {
  int ranks = 0;
  MPI_Comm_size(communicator, &ranks);
  for (int rank = 0; rank < ranks; ++rank)
    teralimb::cluster::count_sent(sent[rank], sent_type, rank, communicator);
  const int status =
      PMPI_Alltoallv(from, sent, sent_at, sent_type, to, received, received_at, type, communicator);
  if (int& flips = teralimb::cluster::wire().flips; flips != 0 && received[0] != 0) {
    --flips;
    *static_cast<unsigned char*>(to) ^= 1;
  }
  return status;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

int main(int argc, char** argv) {
  std::string launcher = TERALIMB_LAUNCHER;
  std::string ranks = std::to_string(teralimb::cluster::kWorldRanks);
  std::vector<char*> command = {launcher.data(), ranks.data()};
  command.insert(command.end(), argv, argv + argc + 1);
  testing::InitGoogleTest(&argc, argv);
  if (GTEST_FLAG_GET(list_tests)) return RUN_ALL_TESTS();
  if (std::getenv("LAUNCHED_BY_TEST") == nullptr) return execv(launcher.c_str(), command.data());

  // Exchanges are put off, not overlapped, where MPI takes calls from one thread only.
  const bool is_funneled = GTEST_FLAG_GET(filter).find("OneThread") != std::string::npos;
  GTEST_FLAG_SET(color, "no");
  int provided = 0;
  MPI_Init_thread(&argc, &argv, is_funneled ? MPI_THREAD_FUNNELED : MPI_THREAD_SERIALIZED,
                  &provided);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
