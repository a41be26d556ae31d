#include "src/cluster/group.hpp"

#include <algorithm>
#include <array>
#include <new>
#include <thread>

#include "src/job/job.hpp"
#include "storage/checksums.hpp"
#include "teralimb/error.hpp"

namespace teralimb::cluster {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr int kAlarmTag = 0;
constexpr int kTransferTag = 1;

/// An error as it travels.
struct Cause {
  ErrorCode code = ErrorCode::io;
  std::errc system_cause = {};
  bool is_damage = false;
  bool is_repeated = false;
  std::array<char, 2048> message = {};
};

Cause cause_of(const std::exception_ptr& failure, const std::string& prefix) {
  Cause cause;
  std::string message = prefix;
  try {
    std::rethrow_exception(failure);
  } catch (const Error& error) {
    cause = {error.code(), error.cause(), dynamic_cast<const storage::Damage*>(&error) != nullptr,
             dynamic_cast<const job::RepeatedFault*>(&error) != nullptr};
    message += error.what();
  } catch (const std::bad_alloc&) {
    cause.code = ErrorCode::memory;
    message += "the system is out of memory; lower --memory";
  } catch (const std::exception& error) {
    message += error.what();
  } catch (...) {
    cause.code = ErrorCode::interrupted;
    message += "cancelled";
  }
  message.copy(cause.message.data(), cause.message.size() - 1);
  return cause;
}

std::exception_ptr failure_of(const Cause& cause) {
  const Error error(cause.code, cause.message.data(), cause.system_cause);
  if (cause.is_repeated) return std::make_exception_ptr(job::RepeatedFault(error));
  return cause.is_damage ? std::make_exception_ptr(storage::Damage(error.what()))
                         : std::make_exception_ptr(error);
}

/// The others are left to get to their next call, since they will all try again from there.
bool may_be_retried(const Cause& cause) {
  return !cause.is_repeated && (cause.is_damage || cause.code == ErrorCode::wrong_result);
}

}  // namespace

Group::Group(MPI_Comm communicator) {
  int is_started = 0;
  int is_finished = 0;
  MPI_Initialized(&is_started);
  MPI_Finalized(&is_finished);
  if (is_started == 0 || is_finished != 0)
    throw Error(ErrorCode::invalid_argument, "MPI is not running; call MPI_Init_thread first");
  int is_inter = 0;
  if (communicator != MPI_COMM_NULL) check(MPI_Comm_test_inter(communicator, &is_inter));
  if (communicator == MPI_COMM_NULL || is_inter != 0)
    throw Error(ErrorCode::invalid_argument, "the communicator is null, or joins two groups");

  check(MPI_Comm_dup(communicator, &communicator_));
  check(MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_RETURN));
  int number = 0;
  check(MPI_Comm_rank(communicator_, &number));
  rank_ = number;
  check(MPI_Comm_size(communicator_, &number));
  ranks_ = number;
  check(MPI_Query_thread(&number));
  if (number >= MPI_THREAD_SERIALIZED) launch_policy_ = std::launch::async;
  std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
  check(MPI_Get_processor_name(name.data(), &number));
  node_name_.assign(name.data(), number);
}

Group::~Group() {
  if (!is_broken_) MPI_Comm_free(&communicator_);
}

void Group::check(int status) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> reason{};
  int length = 0;
  MPI_Error_string(status, reason.data(), &length);
  is_broken_ = true;
  failure_depth_ = -1;
  failure_ = std::make_exception_ptr(
      Error(ErrorCode::io, "rank " + std::to_string(rank_) + " on " + node_name_ +
                               ": MPI failed: " + reason.data() + "; check the network"));
  std::rethrow_exception(failure_);
}

void Group::together(const std::function<void()>& work) {
  std::unique_lock lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  const int depth = ++depth_;
  lock.unlock();
  std::exception_ptr own_failure;
  try {
    work();
  } catch (...) {
    own_failure = std::current_exception();
  }
  lock.lock();
  try {
    agree(own_failure);
  } catch (...) {
    --depth_;
    if (failure_depth_ == depth) failure_ = nullptr;
    throw;
  }
  --depth_;
}

void Group::poll() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || Clock::now() - polled_at_ < 20ms) return;
  polled_at_ = Clock::now();
  if (failure_) std::rethrow_exception(failure_);
  int has_alarm = 0;
  check(MPI_Iprobe(MPI_ANY_SOURCE, kAlarmTag, communicator_, &has_alarm, MPI_STATUS_IGNORE));
  if (has_alarm == 0) return;
  is_alarmed_ = true;
  throw Error(ErrorCode::interrupted, "another rank has failed");
}

void Group::agree(const std::exception_ptr& own_failure) {
  if (failure_) std::rethrow_exception(failure_);
  const bool is_cause = own_failure && !is_alarmed_;
  const bool alarms = is_cause && !may_be_retried(cause_of(own_failure, ""));
  // The ranks that have failed, and those of them that tell the others at once.
  std::array counts = {Word{is_cause}, Word{alarms}};
  std::vector<MPI_Request> requests(1);
  check(MPI_Iallreduce(MPI_IN_PLACE, counts.data(), counts.size(), MPI_UINT64_T, MPI_SUM,
                       communicator_, requests.data()));
  for (Word other = 0; alarms && other < ranks_; ++other) {
    if (other == rank_) continue;
    check(MPI_Isend(nullptr, 0, MPI_BYTE, static_cast<int>(other), kAlarmTag, communicator_,
                    &requests.emplace_back()));
  }
  // MPI's own waiting spins, and this wait lasts as long as the slowest rank's work. Yet a rank
  // that sleeps holds up each round of the reduction, so one that is nearly in step stays awake.
  const Clock::time_point start = Clock::now();
  for (int is_done = 0;;) {
    check(MPI_Test(requests.data(), &is_done, MPI_STATUS_IGNORE));
    if (is_done != 0) break;
    const Clock::duration waited = Clock::now() - start;
    waited < 20ms ? std::this_thread::yield()
                  : std::this_thread::sleep_for(std::min<Clock::duration>(waited / 64, 2ms));
  }
  if (counts[0] == 0) return;
  for (Word left = counts[1] - Word{alarms}; left != 0; --left) {
    check(MPI_Irecv(nullptr, 0, MPI_BYTE, MPI_ANY_SOURCE, kAlarmTag, communicator_,
                    &requests.emplace_back()));
  }
  check(MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE));
  is_alarmed_ = false;
  share_failure(own_failure, is_cause, counts[0]);
}

void Group::share_failure(const std::exception_ptr& own_failure, bool is_cause, Word causes) {
  std::array least = {static_cast<int>(is_cause ? rank_ : ranks_), depth_};
  check(MPI_Allreduce(MPI_IN_PLACE, least.data(), least.size(), MPI_INT, MPI_MIN, communicator_));
  const int first = least[0];
  failure_depth_ = least[1];
  Cause cause;
  if (is_cause) {
    cause = cause_of(
        own_failure,
        causes == ranks_ ? "" : "rank " + std::to_string(rank_) + " on " + node_name_ + ": ");
  }
  check(MPI_Bcast(&cause, sizeof cause, MPI_BYTE, first, communicator_));
  failure_ = failure_of(cause);
  std::rethrow_exception(failure_);
}

void Group::collective(const std::function<void(MPI_Comm)>& calls) {
  const std::lock_guard lock(mutex_);
  agree(nullptr);
  calls(communicator_);
}

void Group::reduce(std::span<Word> words, Reduction reduction) {
  MPI_Op operation = reduction == Reduction::least  ? MPI_MIN
                     : reduction == Reduction::most ? MPI_MAX
                                                    : MPI_SUM;
  collective([&](MPI_Comm all) {
    check(MPI_Allreduce(MPI_IN_PLACE, words.data(), static_cast<int>(words.size()), MPI_UINT64_T,
                        operation, all));
  });
}

void Group::broadcast_bytes(std::span<std::byte> bytes, Word from) {
  collective([&](MPI_Comm all) {
    check(MPI_Bcast(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, static_cast<int>(from),
                    all));
  });
}

std::vector<Word> Group::gather(std::span<const Word> words) {
  std::vector<Word> all_words(words.size() * ranks_);
  const auto count = static_cast<int>(words.size());
  collective([&](MPI_Comm all) {
    check(MPI_Allgather(words.data(), count, MPI_UINT64_T, all_words.data(), count, MPI_UINT64_T,
                        all));
  });
  return all_words;
}

void Group::transfer(std::span<const Message> sends, std::span<const Message> receives) {
  std::vector<MPI_Request> requests;
  requests.reserve(sends.size() + receives.size());
  collective([&](MPI_Comm all) {
    for (const Message& in : receives) {
      check(MPI_Irecv(in.bytes.data(), static_cast<int>(in.bytes.size()), MPI_BYTE,
                      static_cast<int>(in.rank), kTransferTag, all, &requests.emplace_back()));
    }
    for (const Message& out : sends) {
      check(MPI_Isend(out.bytes.data(), static_cast<int>(out.bytes.size()), MPI_BYTE,
                      static_cast<int>(out.rank), kTransferTag, all, &requests.emplace_back()));
      if (out.rank != rank_) bytes_sent_ += out.bytes.size();
    }
    check(MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE));
  });
}

}  // namespace teralimb::cluster
