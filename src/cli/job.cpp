#include "src/cli/job.hpp"

#include <chrono>
#include <cstdlib>
#include <iostream>
#include <sstream>
#include <vector>

#include "src/cli/json.hpp"
#include "src/cli/quantities.hpp"
#include "src/cli/signals.hpp"
#include "src/cli/text_file.hpp"
#include "teralimb/error.hpp"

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

void print_plan(const Report& report, const Options& options) {
  std::cout << "back end       " << backend_of(report, options) << '\n';
  if (!report.strategy.empty()) std::cout << "strategy       " << report.strategy << '\n';
  std::cout << "RAM            " << format_bytes(report.planned.memory) << '\n'
            << "GPU memory     " << format_bytes(report.planned.gpu_memory) << '\n'
            << "scratch        " << format_bytes(report.planned.scratch) << '\n';
  if (report.planned.checkpoint != 0)
    std::cout << "checkpoints    " << format_bytes(report.planned.checkpoint) << '\n';
  std::cout << "bytes read     " << format_bytes(report.planned.bytes_read) << '\n'
            << "bytes written  " << format_bytes(report.planned.bytes_written) << '\n'
            << "time           about " << format_seconds(report.predicted_seconds) << '\n';
  std::istringstream description(report.description);
  for (std::string line; std::getline(description, line);) std::cout << line << '\n';
}

}  // namespace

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

void run_job(const Arguments& arguments, const Work& work, const Summary& summary) {
  require_report_is_apart(arguments);
  require_writable(arguments.report);

  const auto start = std::chrono::steady_clock::now();
  ProgressBar bar(!arguments.quiet, arguments.result == kStandardStream);
  Engine engine(watched_options(arguments, bar));
  Outcome outcome{work(engine, arguments.dry_run ? Action::plan : Action::run)};
  outcome.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  bar.erase();

  if (arguments.dry_run) print_plan(outcome.result.report, arguments.options);
  flush_output();
  if (!arguments.report.empty()) {
    write_text(arguments.report, report_json(outcome.result, outcome.seconds));
  }
  if (!arguments.dry_run && !arguments.quiet) summary(outcome);
  std::_Exit(0);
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
            << format_bytes(usage.bytes_read) << ", wrote " << format_bytes(usage.bytes_written)
            << '\n';
}

}  // namespace teralimb::cli
