#include "src/cli/arguments.hpp"
#include "src/cli/failure.hpp"
#include "src/cli/signals.hpp"
#include "src/cli/text_file.hpp"

int main(int argc, char** argv) {
  namespace cli = teralimb::cli;
  cli::install_signal_handlers();
  const cli::Failure failure = cli::failure_of([&] {
    if (const auto arguments = cli::parse_arguments(argc, argv)) arguments->command(*arguments);
    cli::flush_output();
  });
  failure.print();
  return failure.status;
}
