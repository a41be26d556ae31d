#pragma once

namespace teralimb::cli {

inline constexpr int kInterruptedStatus = 130;

/// SIGINT and SIGTERM end the process at once with `kInterruptedStatus`. A closed pipe and a limit
/// on file size become ordinary errors.
void install_signal_handlers();

/// From now on the first SIGINT or SIGTERM only asks the work to stop, so that it can clean up.
void defer_interruptions();

/// Throws `ErrorCode::interrupted` if the work was asked to stop.
void stop_if_interrupted();

}  // namespace teralimb::cli
