#include <exception>
#include <iostream>
#include <new>

#include "src/cli/arguments.hpp"
#include "src/cli/signals.hpp"
#include "src/cli/text_file.hpp"
#include "teralimb/error.hpp"

namespace teralimb::cli {
namespace {

constexpr int kFailedStatus = 1;
constexpr int kUsageStatus = 2;
constexpr int kWrongResultStatus = 3;

int status_of(ErrorCode code) {
  switch (code) {
    case ErrorCode::invalid_argument:
      return kUsageStatus;
    case ErrorCode::wrong_result:
      return kWrongResultStatus;
    case ErrorCode::interrupted:
      return kInterruptedStatus;
    default:
      return kFailedStatus;
  }
}

int fail(const char* message, int status) {
  std::cerr << "teralimb: " << message << '\n';
  return status;
}

}  // namespace
}  // namespace teralimb::cli

int main(int argc, char** argv) {
  namespace cli = teralimb::cli;
  cli::install_signal_handlers();
  try {
    if (const auto arguments = cli::parse_arguments(argc, argv)) arguments->command(*arguments);
    cli::flush_output();
    return 0;
  } catch (const teralimb::Error& error) {
    return cli::fail(error.what(), cli::status_of(error.code()));
  } catch (const std::bad_alloc&) {
    return cli::fail("the system is out of memory; lower --memory", cli::kFailedStatus);
  } catch (const std::exception& error) {
    return cli::fail(error.what(), cli::kFailedStatus);
  }
}
