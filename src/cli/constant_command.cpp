#include <iostream>

#include "src/cli/commands.hpp"
#include "src/cli/job.hpp"
#include "src/cli/quantities.hpp"

namespace teralimb::cli {
namespace {

void print_findings(const ExpansionReport& result) {
  if (!result.last_digits.empty()) std::cerr << "last digits    " << result.last_digits << '\n';
  std::cerr << "digit hash     " << result.digit_hash << '\n';
  const char* lead = "time by phase  ";
  for (const PhaseTime& phase : result.report.seconds) {
    std::cerr << lead << phase.phase << ' ' << format_seconds(phase.seconds);
    lead = ", ";
  }
  lead = "\nchecks passed  ";
  for (const std::string& check : result.checks) {
    std::cerr << lead << check;
    lead = "\n               ";
  }
  std::cerr << '\n';
}

}  // namespace

void run_constant(const Arguments& arguments) {
  const auto work = [&](Engine& engine, Action action) {
    return write_constant(engine, arguments.output(), arguments.expansion, action);
  };
  run_job(arguments, work, [&](const Outcome& outcome) {
    print_usage(arguments, outcome);
    print_findings(outcome.result);
  });
}

}  // namespace teralimb::cli
