#include "src/cli/commands.hpp"
#include "src/cli/job.hpp"

namespace teralimb::cli {

void run_constant(const Arguments& arguments) {
  const auto work = [&](Engine& engine, Action action) {
    return write_constant(engine, arguments.output(), arguments.expansion, action);
  };
  run_job(arguments, work, [&](const Outcome& outcome) { print_expansion(arguments, outcome); });
}

}  // namespace teralimb::cli
