#include "src/cli/job.hpp"

#include <chrono>
#include <cstdlib>
#include <iomanip>
#include <iostream>
#include <optional>
#include <vector>

#include "src/cli/json.hpp"
#include "src/cli/quantities.hpp"
#include "src/cli/signals.hpp"
#include "src/cli/text_file.hpp"
#include "teralimb/error.hpp"
#include "teralimb/shortage.hpp"

namespace teralimb::cli {
namespace {

namespace fs = std::filesystem;

void require_report_is_apart(const Arguments& arguments) {
  std::error_code failure;
  const auto resolve = [&](const fs::path& path) {
    return fs::weakly_canonical(fs::absolute(path, failure), failure);
  };
  std::vector<fs::path> paths = {arguments.a, arguments.b, arguments.result};
  for (const auto& entry : arguments.named_files) paths.push_back(entry.second);
  for (const fs::path& path : paths) {
    if (path.empty() || arguments.report.empty()) continue;
    if (fs::equivalent(path, arguments.report, failure) ||
        resolve(path) == resolve(arguments.report)) {
      throw Error(ErrorCode::invalid_argument,
                  "--report would overwrite " + path.string() + "; give it another file");
    }
  }
}

std::string backend_of(const Report& report, const Options& options) {
  return report.backend + (options.backend == Backend::automatic ? " (auto)" : "");
}

std::string text_of(const std::vector<PhaseTime>& phases) {
  std::string text;
  for (const PhaseTime& phase : phases)
    text.append(text.empty() ? "" : ", ")
        .append(phase.phase)
        .append(" ")
        .append(format_seconds(phase.seconds));
  return text;
}

void print_plan(const Report& report, const Options& options) {
  const Usage& planned = report.planned;
  const auto print = [](const char* label, std::uint64_t bytes) {
    print_label(label) << format_bytes(bytes) << '\n';
  };
  print_label("back end") << backend_of(report, options) << '\n';
  if (!report.strategy.empty()) print_label("strategy") << report.strategy << '\n';
  print("RAM", planned.memory);
  print("GPU memory", planned.gpu_memory);
  print("scratch", planned.scratch);
  if (report.scratch_margin != 0) print("likely scratch", planned.scratch - report.scratch_margin);
  if (planned.checkpoint != 0) print("checkpoints", planned.checkpoint);
  print("bytes read", planned.bytes_read);
  print("bytes written", planned.bytes_written);
  if (planned.bytes_sent != 0) print("bytes sent", planned.bytes_sent);
  print_label("time") << "about " << format_seconds(report.predicted_seconds) << '\n';
  if (report.predicted_phases.size() > 1)
    print_label("time by phase") << text_of(report.predicted_phases) << '\n';
  std::cout << report.description;
  if (!report.description.empty() && report.description.back() != '\n') std::cout << '\n';
}

}  // namespace

std::ostream& print_label(const std::string& label) {
  return std::cout << std::left << std::setw(15) << label;
}

Options watched_options(const Arguments& arguments, ProgressBar& bar) {
  defer_interruptions(!arguments.options.checkpoint.empty());
  Options options = arguments.options;
  options.progress = [&arguments, &bar](const Progress& progress) {
    stop_if_interrupted();
    if (progress.phase == "resumed" && !arguments.quiet) {
      bar.erase();
      std::cerr << "teralimb: resuming from " + arguments.options.checkpoint.string() + '\n';
    }
    bar.show(progress);
  };
  return options;
}

void require_no_plan(const Arguments& arguments, const std::string& command) {
  if (!arguments.dry_run && arguments.report.empty()) return;
  throw Error(ErrorCode::invalid_argument,
              command + " has no plan for --dry-run or --report to give");
}

void require_report(const Arguments& arguments) {
  require_report_is_apart(arguments);
  require_writable(arguments.report);
}

Outcome perform(const Arguments& arguments,
                const std::function<ExpansionReport(const Options&, Action)>& work) {
  const auto start = std::chrono::steady_clock::now();
  ProgressBar bar(!arguments.quiet, arguments.result == kStandardStream);
  Outcome outcome;
  try {
    outcome.result =
        work(watched_options(arguments, bar), arguments.dry_run ? Action::plan : Action::run);
  } catch (const Shortage& shortage) {
    bar.erase();
    if (arguments.dry_run) print_plan(shortage.plan(), arguments.options);
    flush_output();
    throw;
  }
  outcome.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return outcome;
}

void present(const Arguments& arguments, const Outcome& outcome, const Summary& summary) {
  if (!arguments.presents) return;
  if (arguments.dry_run) print_plan(outcome.result.report, arguments.options);
  flush_output();
  if (!arguments.report.empty()) {
    write_text(arguments.report, report_json(outcome.result, outcome.seconds));
  }
  if (!arguments.dry_run && !arguments.quiet) summary(outcome);
}

void run_job(const Arguments& arguments, const Work& work, const Summary& summary) {
  if (arguments.presents) require_report(arguments);
  std::optional<Engine> plain;
  const auto on_engine = [&](const Options& options, Action action) {
    if (!arguments.with_engine) return work(plain.emplace(options), action);
    ExpansionReport result;
    arguments.with_engine(options, [&](Engine& engine) { result = work(engine, action); });
    return result;
  };
  present(arguments, perform(arguments, on_engine), summary);
  if (plain) std::_Exit(0);
}

void print_written(const Arguments& arguments, const Outcome& outcome) {
  if (arguments.result == kStandardStream) {
    std::cerr << "done";
  } else {
    std::error_code failure;
    const std::uintmax_t bytes = fs::file_size(arguments.result, failure);
    std::cerr << "wrote " << arguments.result.string()
              << (failure ? "" : " (" + format_bytes(bytes) + ")");
  }
  std::cerr << " in " << format_seconds(outcome.seconds);
}

void print_usage(const Arguments& arguments, const Outcome& outcome) {
  const Report& report = outcome.result.report;
  const Usage& usage = report.measured;
  print_written(arguments, outcome);
  std::cerr << (report.resumed ? " after resuming" : "") << "; back end "
            << backend_of(report, arguments.options);
  if (!report.strategy.empty()) std::cerr << ", strategy " << report.strategy;
  std::cerr << "\npeak RAM " << format_bytes(usage.memory);
  if (usage.gpu_memory != 0) std::cerr << ", GPU memory " << format_bytes(usage.gpu_memory);
  std::cerr << ", scratch " << format_bytes(usage.scratch) << "; read "
            << format_bytes(usage.bytes_read) << ", wrote " << format_bytes(usage.bytes_written);
  if (usage.bytes_sent != 0) std::cerr << ", sent " << format_bytes(usage.bytes_sent);
  std::cerr << '\n';
}

void print_expansion(const Arguments& arguments, const Outcome& outcome) {
  print_usage(arguments, outcome);
  const ExpansionReport& result = outcome.result;
  if (!result.last_digits.empty()) std::cerr << "last digits    " << result.last_digits << '\n';
  std::cerr << "digit hash     " << result.digit_hash << '\n';
  std::cerr << "time by phase  " << text_of(result.report.seconds);
  const char* lead = "\nchecks passed  ";
  for (const std::string& check : result.checks) {
    std::cerr << lead << check;
    lead = "\n               ";
  }
  std::cerr << '\n';
}

}  // namespace teralimb::cli
