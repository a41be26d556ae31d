// The commands that work on number files.

#include <chrono>
#include <functional>
#include <iostream>
#include <random>
#include <sstream>

#include "src/cli/commands.hpp"
#include "src/cli/json.hpp"
#include "src/cli/progress_bar.hpp"
#include "src/cli/quantities.hpp"
#include "src/cli/signals.hpp"
#include "src/cli/text_file.hpp"
#include "teralimb/teralimb.hpp"

namespace teralimb::cli {
namespace {

namespace fs = std::filesystem;

using Job = std::function<Report(Engine&, Action)>;

struct Outcome {
  Report report;
  double seconds = 0;
};

void require_report_is_apart(const Arguments& arguments) {
  std::error_code failure;
  const auto resolve = [&](const fs::path& path) {
    return fs::weakly_canonical(fs::absolute(path, failure), failure);
  };
  for (const fs::path& path : {arguments.a, arguments.b, arguments.result}) {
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
            << "scratch        " << format_bytes(report.planned.scratch) << '\n'
            << "bytes read     " << format_bytes(report.planned.bytes_read) << '\n'
            << "bytes written  " << format_bytes(report.planned.bytes_written) << '\n'
            << "time           about " << format_seconds(report.predicted_seconds) << '\n';
  std::istringstream description(report.description);
  for (std::string line; std::getline(description, line);) std::cout << line << '\n';
}

/// Runs or plans a job with the progress bar, signals and report that every one has. There is an
/// outcome if a summary is wanted.
std::optional<Outcome> perform(const Arguments& arguments, const Job& job) {
  require_report_is_apart(arguments);
  require_writable(arguments.report);
  defer_interruptions();

  Outcome outcome;
  {
    const auto start = std::chrono::steady_clock::now();
    ProgressBar bar(!arguments.quiet);
    Options options = arguments.options;
    options.progress = [&](const Progress& progress) {
      stop_if_interrupted();
      bar.show(progress);
    };
    Engine engine(options);
    outcome.report = job(engine, arguments.dry_run ? Action::plan : Action::run);
    outcome.seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  if (arguments.dry_run) print_plan(outcome.report, arguments.options);
  if (!arguments.report.empty()) {
    write_text(arguments.report, report_json(outcome.report, outcome.seconds));
  }
  return arguments.dry_run || arguments.quiet ? std::nullopt : std::optional(outcome);
}

void print_written(const fs::path& path, double seconds) {
  std::error_code failure;
  const std::uintmax_t bytes = fs::file_size(path, failure);
  std::cerr << "wrote " << path.string() << (failure ? "" : " (" + format_bytes(bytes) + ")")
            << " in " << format_seconds(seconds);
}

}  // namespace

void run_mul(const Arguments& arguments) {
  const auto outcome = perform(arguments, [&](Engine& engine, Action action) {
    return multiply_files(engine, {arguments.result, arguments.output_format},
                          {arguments.a, arguments.input_format},
                          {arguments.b, arguments.input_format}, action);
  });
  if (!outcome) return;
  const Report& report = outcome->report;
  const Usage& usage = report.measured;
  print_written(arguments.result, outcome->seconds);
  std::cerr << "; back end " << backend_of(report, arguments.options) << ", strategy "
            << report.strategy << "\npeak RAM " << format_bytes(usage.memory);
  if (usage.gpu_memory != 0) std::cerr << ", GPU memory " << format_bytes(usage.gpu_memory);
  std::cerr << ", scratch " << format_bytes(usage.scratch) << "; read "
            << format_bytes(usage.bytes_read) << ", wrote " << format_bytes(usage.bytes_written)
            << '\n';
}

void run_verify(const Arguments& arguments) {
  // So that the format options of `mul` serve unchanged to verify what it wrote.
  const std::string& product_format =
      arguments.output_format.empty() ? arguments.input_format : arguments.output_format;
  const auto outcome = perform(arguments, [&](Engine& engine, Action action) {
    return verify_files(engine, {arguments.result, product_format},
                        {arguments.a, arguments.input_format},
                        {arguments.b, arguments.input_format}, action);
  });
  if (!outcome) return;
  std::cerr << "verified: " << arguments.result.string() << " is the product of "
            << arguments.a.string() << " and " << arguments.b.string() << " (read "
            << format_bytes(outcome->report.measured.bytes_read) << " in "
            << format_seconds(outcome->seconds) << ")\n";
}

void run_random(const Arguments& arguments) {
  std::random_device entropy;
  const std::uint64_t seed = arguments.seed.value_or(std::uint64_t{entropy()} << 32 | entropy());
  const auto outcome = perform(arguments, [&](Engine& engine, Action action) {
    return write_random_file(engine, {arguments.result, arguments.output_format},
                             arguments.random_bytes, seed, action);
  });
  if (!outcome) return;
  print_written(arguments.result, outcome->seconds);
  std::cerr << "; seed " << seed << '\n';
}

}  // namespace teralimb::cli
