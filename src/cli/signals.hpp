#pragma once

#include <filesystem>

namespace teralimb::cli {

inline constexpr int kInterruptedStatus = 130;

/// SIGINT and SIGTERM end the process at once with `kInterruptedStatus`. A closed pipe and a limit
/// on file size become ordinary errors.
void install_signal_handlers();

/// From now on the first SIGINT or SIGTERM asks the work to stop, and gives it a second to do so.
/// No more is needed, since what is on disk is safe from a crash at any moment.
void defer_interruptions(bool resumable);

/// For one of several ranks, which cannot wait for the others: a signal ends the process at once.
/// Only a rank that `speaks` says so.
void stop_as_rank(bool speaks);

/// From now on a signal also removes this file, and the one rank that succeeds in that speaks.
void remove_on_signal(const std::filesystem::path& draft);

/// Throws `ErrorCode::interrupted` if the work was asked to stop.
void stop_if_interrupted();

}  // namespace teralimb::cli
