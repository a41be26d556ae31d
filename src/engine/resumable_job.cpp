#include "src/engine/resumable_job.hpp"

#include <sys/stat.h>

#include <array>
#include <utility>

#include "src/journal/journal.hpp"
#include "storage/checksums.hpp"

namespace teralimb::engine {

ResumableJob::ResumableJob(Runtime& runtime, std::string identity) : runtime_(runtime) {
  const Options& options = runtime.options();
  if (options.checkpoint.empty()) return;
  if (!(options.checkpoint_seconds.value_or(0) >= 0))
    throw Error(ErrorCode::invalid_argument, "the checkpoint interval must be 0 seconds or more");
  turn_ = runtime.take_turn();
  if (runtime.journal() != nullptr) return;
  journal_ = std::make_unique<journal::Journal>(
      options.checkpoint, std::move(identity),
      journal::Pace(options.checkpoint_seconds, runtime.selector().profile().disk.write_rate),
      runtime.traffic(), [&runtime](std::string_view message) { runtime.warn(message); },
      [&options] {
        if (options.progress) options.progress({"resume", 0});
      });
  resumed_ = journal_->resumed();
  if (resumed_ && options.progress) options.progress({"resumed", 0});
  runtime.use_journal(journal_.get());
}

ResumableJob::~ResumableJob() {
  if (journal_) runtime_.use_journal(nullptr);
}

void ResumableJob::finish() {
  if (!journal_) return;
  journal_->finish();
  runtime_.use_journal(nullptr);
  journal_.reset();
}

std::string fingerprint(const storage::Store& contents, const std::filesystem::path& path) {
  constexpr std::uint64_t kMostWholeBytes = 4 << 20;
  constexpr std::uint64_t kSamples = 32;
  const std::string size = std::to_string(contents.bytes()) + " bytes, ";
  struct stat status {};
  if (contents.bytes() <= kMostWholeBytes || stat(path.c_str(), &status) != 0 ||
      !S_ISREG(status.st_mode)) {
    return size + "checksum " + std::to_string(journal::checksum_of(contents));
  }
  std::array<std::byte, storage::kPageBytes> sample{};
  std::uint64_t sum = 0;
  for (std::uint64_t i = 0; i <= kSamples; ++i) {
    const std::uint64_t last = contents.bytes() - sample.size();
    contents.read(i == kSamples ? last : last / kSamples * i, sample);
    sum = storage::checksum(sample, sum);
  }
  const std::array<std::int64_t, 2> changed = {status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
  return size + "stamp " +
         std::to_string(storage::checksum(std::as_bytes(std::span(changed)), sum));
}

}  // namespace teralimb::engine
