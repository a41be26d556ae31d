#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "src/engine/runtime.hpp"

namespace teralimb::engine {

/// Makes all that runs on a runtime while it lives restartable: out-of-core products, and work on
/// `Integer`s. It does nothing if `Options::checkpoint` is empty, or within another one.
///
///     ResumableJob job(runtime, "mul " + fingerprint(a, a_path) + " " + fingerprint(b, b_path));
///     ... plan, compute, commit the output ...
///     job.finish();
///     report.resumed = job.resumed();
///
/// A resumed job runs the same code from the top, and what was done is skipped. So the code must
/// make the same calls in the same order for the same identity, whatever the budgets. Open it
/// before planning, since the scratch space that a checkpoint holds then counts as free, and
/// before making any large `Integer`. A dry run opens none. It holds the engine's turn.
///
/// A product's store should answer `Store::in_file` if it is an output, or else each checkpoint
/// has to copy what is written of it. For a .tlimb file that takes `run_bytes` and `gap_bytes`.
class ResumableJob {
 public:
  /// `identity` is a line of text with all that the work depends on. Throws, and leaves the folder
  /// as it was, if that is in use or holds a checkpoint with another identity.
  ResumableJob(Runtime& runtime, std::string identity);
  ResumableJob(const ResumableJob&) = delete;
  ResumableJob& operator=(const ResumableJob&) = delete;
  /// Without `finish`, the checkpoints stay.
  ~ResumableJob();

  [[nodiscard]] bool resumed() const { return resumed_; }

  /// Removes the job's state. Call it once the output is committed, and not before.
  void finish();

 private:
  Runtime& runtime_;
  Runtime::Turn turn_;
  std::unique_ptr<journal::Journal> journal_;
  bool resumed_ = false;
};

/// Stands for an input's contents in an identity. For a regular file of over 4 MiB at `path` it
/// takes the size, the time of the last change and samples, since reading it all would cost more
/// than the checkpoints do. Anything else, such as the copy of a pipe, is read whole.
std::string fingerprint(const storage::Store& contents, const std::filesystem::path& path = {});

}  // namespace teralimb::engine
