// The only file that includes CLI11, which is slow to compile.

#include "src/cli/arguments.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cctype>
#include <functional>
#include <iostream>
#include <utility>
#include <vector>

#include "src/cli/commands.hpp"
#include "src/cli/progress_bar.hpp"
#include "src/cli/quantities.hpp"
#include "teralimb/error.hpp"
#include "teralimb/system.hpp"

namespace teralimb::cli {
namespace {

constexpr const char* kCommonGroup = "Options for every command";
constexpr std::uint64_t kMaxThreads = 4096;
constexpr std::uint64_t kMaxPerDoubling = 1024;
constexpr std::uint64_t kMaxBatch = std::uint64_t{1} << 32;

using Setter = std::function<void(const std::string&)>;

[[noreturn]] void reject(const std::string& cause) {
  throw Error(ErrorCode::invalid_argument, cause);
}

/// An option or a positional with one value. The last one given counts.
CLI::Option* add(CLI::App& app, const std::string& name, const std::string& value_name,
                 const std::string& help, const Setter& set) {
  const auto set_or_explain = [name, set](const CLI::results_t& values) {
    try {
      for (const std::string& value : values) set(value);
    } catch (const Error& error) {
      reject(name + ": " + error.what());
    }
    return true;
  };
  return app.add_option(name, set_or_explain, help)->type_name(value_name)->take_last();
}

CLI::Option* make_common(CLI::Option* option) {
  std::string variable = "TERALIMB_" + option->get_lnames().front();
  for (char& letter : variable) {
    letter = letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
  }
  return option->envname(variable)->group(kCommonGroup);
}

Setter path_into(std::filesystem::path& path) {
  return [&path](const std::string& text) {
    if (text.empty()) reject("the path is empty");
    path = text;
  };
}

Setter budget_into(std::uint64_t& bytes) {
  return [&bytes](const std::string& text) {
    bytes = parse_bytes(text);
    if (bytes == 0) reject("a budget of 0 allows nothing; leave the option out for the default");
  };
}

std::uint64_t parse_count_up_to(const std::string& text, std::uint64_t most) {
  const std::uint64_t count = parse_count(text);
  if (count == 0 || count > most) reject("it must be from 1 to " + std::to_string(most));
  return count;
}

template <typename Enum>
CLI::Option* add_choice(CLI::App& app, const std::string& name, const std::string& help,
                        Enum& choice, const std::vector<std::pair<std::string, Enum>>& choices) {
  std::string names;
  for (const auto& entry : choices) names += (names.empty() ? "" : "|") + entry.first;
  return add(app, name, names, help, [&choice, choices, names](const std::string& text) {
    const auto found = std::find_if(choices.begin(), choices.end(),
                                    [&](const auto& entry) { return entry.first == text; });
    if (found == choices.end()) reject("'" + text + "' is not one of " + names);
    choice = found->second;
  });
}

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t start = 0; start <= text.size(); start += parts.back().size() + 1) {
    parts.push_back(text.substr(start, text.find(separator, start) - start));
  }
  return parts;
}

void add_scratch(Options& options, const std::string& text) {
  std::error_code failure;
  const bool is_one_folder = std::filesystem::is_directory(text, failure);
  for (const std::string& folder : is_one_folder ? std::vector{text} : split(text, ':')) {
    if (folder.empty()) reject("the path is empty");
    if (folder == "none") {
      options.allow_scratch = false;
    } else {
      options.scratch.emplace_back(folder);
    }
  }
  if (!options.allow_scratch && !options.scratch.empty()) reject("'none' cannot go with a folder");
}

void add_common_options(CLI::App& app, Arguments& arguments) {
  Options& options = arguments.options;
  make_common(add(app, "--memory", "SIZE", "Most RAM to use; default a safe share of what is free",
                  budget_into(options.memory)));
  make_common(
      add(app, "--gpu-memory", "SIZE", "The same for the GPU", budget_into(options.gpu_memory)));
  make_common(add(app, "--scratch", "DIR|none", "Where scratch files go; repeat it to stripe them",
                  [&](const std::string& text) { add_scratch(options, text); }))
      ->take_all();
  make_common(
      add_choice(app, "--backend", "What does the arithmetic", options.backend,
                 {{"auto", Backend::automatic}, {"cuda", Backend::cuda}, {"cpu", Backend::cpu}}));
  make_common(add(app, "--threads", "N", "Most CPU threads; default all", [&](const auto& text) {
    options.threads = static_cast<unsigned>(parse_count_up_to(text, kMaxThreads));
  }));
  make_common(add_choice(app, "--strategy", "How to cross the outermost memory boundary",
                         options.strategy,
                         {{"auto", Strategy::automatic},
                          {"memory", Strategy::memory},
                          {"blocks", Strategy::blocks},
                          {"two-pass", Strategy::two_pass}}));
  make_common(add_choice(app, "--butterfly", "The GPU's modular arithmetic", options.butterfly,
                         {{"auto", Butterfly::automatic},
                          {"fp64", Butterfly::fp64},
                          {"integer", Butterfly::integer}}));
  make_common(add(app, "--input-format", "FORMAT",
                  "Such as bin, hex or dec, whatever the extension",
                  [&](const std::string& text) { arguments.input_format = text; }));
  make_common(add(app, "--output-format", "FORMAT", "The same for the output",
                  [&](const std::string& text) { arguments.output_format = text; }));
  make_common(add(app, "--checkpoint", "DIR", "Keep state there, so that the same command resumes",
                  path_into(options.checkpoint)));
  make_common(
      add(app, "--checkpoint-interval", "SECONDS",
          "Time between checkpoints; default what costs under 5%",
          [&](const std::string& text) { options.checkpoint_seconds = parse_seconds(text); }));
  make_common(app.add_flag("--dry-run", arguments.dry_run, "Print the plan and stop"));
  make_common(add(app, "--report", "FILE", "Write the plan and the measured figures as JSON",
                  path_into(arguments.report)));
  make_common(app.add_flag("-q,--quiet", arguments.quiet, "No progress or summary"));
}

CLI::App& add_command(CLI::App& parent, const std::string& name, const std::string& help,
                      Arguments& arguments, void (*command)(const Arguments&)) {
  return *parent.add_subcommand(name, help)->callback([&arguments, command] {
    arguments.command = command;
  });
}

void add_output(CLI::App& command, Arguments& arguments) {
  add(command, "-o,--output", "FILE", "Where the result goes; default standard output",
      path_into(arguments.result));
}

void add_file_commands(CLI::App& app, Arguments& arguments) {
  CLI::App& mul = add_command(app, "mul", "Multiply two number files", arguments, run_mul);
  CLI::App& verify =
      add_command(app, "verify", "Check a product in one read of each file", arguments, run_verify);
  CLI::App& random = add_command(app, "random", "Write a random number", arguments, run_random);
  CLI::App& convert =
      add_command(app, "convert", "Change a number file's format", arguments, run_convert);

  for (CLI::App* command : {&mul, &verify}) {
    add(*command, "A", "FILE", "One operand", path_into(arguments.a))->required();
    add(*command, "B", "FILE", "The other; the same file for a square", path_into(arguments.b))
        ->required();
  }
  add(verify, "PRODUCT", "FILE", "What should be A times B", path_into(arguments.result))
      ->required();
  add(random, "SIZE", "SIZE", "Its size in bytes, such as 512M", [&](const std::string& text) {
    arguments.random_bytes = parse_bytes(text);
  })->required();
  add(convert, "IN", "FILE", "The number", path_into(arguments.a))->required();
  for (CLI::App* command : {&mul, &random, &convert}) add_output(*command, arguments);
  add(random, "--seed", "N", "The same seed gives the same number; default a new one",
      [&](const std::string& text) { arguments.seed = parse_count(text); });
}

void add_named_file(Arguments& arguments, const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos || equals + 1 == text.size()) {
    reject("'" + text + "' is not NAME=FILE; an expression with spaces needs quotes");
  }
  const std::string name = text.substr(0, equals);
  if (!arguments.named_files.emplace(name, text.substr(equals + 1)).second) {
    reject("'" + name + "' is given twice");
  }
}

void add_eval_command(CLI::App& app, Arguments& arguments) {
  CLI::App& eval = add_command(app, "eval", "Evaluate an expression", arguments, run_eval);
  add(eval, "EXPR", "TEXT", "Numbers, names, + - * / % ^ << >> !, brackets, sqrt() and fib()",
      [&](const std::string& text) {
        arguments.expression = text.substr(text.starts_with(' ') ? 1 : 0);
      })
      ->required();
  add(eval, "FILES", "NAME=FILE", "What each name stands for",
      [&](const std::string& text) { add_named_file(arguments, text); })
      ->expected(0, -1)
      ->allow_extra_args()
      ->take_all();
  add_output(eval, arguments);
}

/// The words in reverse, as CLI11 takes them. An expression gets a space in front, so that one
/// such as "-(a)" does not pass for an option.
std::vector<std::string> words_of(int argc, const char* const* argv, const CLI::App& app) {
  std::vector<std::string> words(argv + std::min(argc, 1), argv + argc);
  bool after_eval = false;
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::string& word = words[i];
    const bool is_long = word.starts_with("--") && (word.size() == 2 || std::isalpha(word[2]) != 0);
    if (is_long || word == "-o" || word == "-q" || word == "-h") {
      const CLI::Option* const option = app.get_option_no_throw(word);
      const bool is_output = word == "-o" || word == "--output";
      if (is_output || (option != nullptr && option->get_items_expected_min() != 0)) ++i;
    } else if (after_eval) {
      word.insert(0, 1, ' ');
      break;
    } else if (word == "eval") {
      after_eval = true;
    } else {
      break;
    }
  }
  std::reverse(words.begin(), words.end());
  return words;
}

CLI::App& add_constant_command(CLI::App& app, const std::string& name, const std::string& help,
                               Constant constant, Arguments& arguments) {
  Expansion& expansion = arguments.expansion;
  CLI::App& command =
      add_command(app, name, "Write the digits of " + help, arguments, run_constant);
  add(command, "DIGITS", "N", "Places after the point, such as 1e9",
      [&expansion, constant](const std::string& text) {
        expansion.constant = constant;
        expansion.places = parse_count(text);
      })
      ->required();
  add_output(command, arguments);
  command.add_flag_callback(
      "--hex", [&] { expansion.radix = 16; }, "Hexadecimal places");
  return command;
}

void add_constant_commands(CLI::App& app, Arguments& arguments) {
  add_constant_command(app, "pi", "pi", Constant::pi, arguments)
      .add_flag("--verify", arguments.expansion.verify,
                "Also check the last hexadecimal digits by the BBP formula");
  add_constant_command(app, "e", "e", Constant::e, arguments);
  add_constant_command(app, "sqrt2", "the square root of 2", Constant::sqrt2, arguments);
}

constexpr const char* kDefaultSizes = "2^16..2^24";
constexpr const char* kDefaultPlaces = "1e5,1e6";

/// The sizes can be worked out only once both of these are known.
struct Sweep {
  std::optional<std::string> sizes;
  unsigned per_doubling = 1;
};

void add_bench_options(CLI::App& command, const std::string& sizes, const std::string& columns,
                       Arguments& arguments, Sweep& sweep,
                       const char* default_sizes = kDefaultSizes) {
  BenchmarkSettings& settings = arguments.benchmark;
  add(command, "--sizes", "LIST", sizes + ", as N or FIRST..LAST; default " + default_sizes,
      [&](const std::string& text) { sweep.sizes = text; });
  add(command, "--per-doubling", "N", "Sizes for each doubling in a range; default 1",
      [&](const std::string& text) {
        sweep.per_doubling = static_cast<unsigned>(parse_count_up_to(text, kMaxPerDoubling));
      });
  add(command, "--columns", "LIST", "What to time; default " + columns,
      [&](const std::string& text) { settings.columns = split(text, ','); });
  add(command, "--samples", "N",
      "Fewest samples in a timing; default " + std::to_string(settings.min_samples),
      [&](const std::string& text) { settings.min_samples = parse_count_up_to(text, 1'000'000); });
  command
      .add_option("--seconds", settings.min_seconds,
                  "Least time for a timing; default " + format_fixed(settings.min_seconds, 1))
      ->type_name("S")
      ->check(CLI::Range(0.0, 3600.0).description(""));
  add(command, "--csv", "FILE", "Also write the timings as CSV", path_into(arguments.csv));
  add(command, "--json", "FILE", "Also write them as JSON", path_into(arguments.json));
  add(command, "--plot", "FILE.svg", "Also plot them", path_into(arguments.plot));
}

void add_bench_commands(CLI::App& app, Arguments& arguments, Sweep& sweep) {
  CLI::App& bench = *app.add_subcommand("bench", "Time operations by size")->require_subcommand(1);

  CLI::App& mul = add_command(bench, "mul", "Time integer products", arguments, run_bench_mul);
  add_bench_options(mul, "Limbs per operand", "gpu,ram,gmp,cufft", arguments, sweep);
  std::uint64_t& gmp_limit = arguments.benchmark.gmp_limit;
  add(mul, "--gmp-limit", "N",
      "Skip GMP above this size times batch; default " + format_count(gmp_limit),
      [&](const std::string& text) { gmp_limit = parse_count(text); });

  CLI::App& ntt = add_command(bench, "ntt", "Time transforms", arguments, run_bench_ntt);
  add_bench_options(ntt, "Lengths, each a power of two", "gpu,ram", arguments, sweep);
  add_choice(ntt, "--order", "The order of the points; default bit-reversed", arguments.order,
             {{"natural", Order::natural}, {"bit-reversed", Order::bit_reversed}});
  ntt.add_flag("--inverse", arguments.inverse, "Time the inverse transform");

  CLI::App& polymul =
      add_command(bench, "polymul", "Time polynomial products", arguments, run_bench_polymul);
  add_bench_options(polymul, "Coefficients per factor", "gpu,ram", arguments, sweep);
  add(polymul, "--modulus", "M", "The coefficients' modulus; default 0, for integers",
      [&](const std::string& text) { arguments.modulus = parse_count(text); });
  add_choice(polymul, "--wrap", "Reduce by nothing, x^n - 1 or x^n + 1; default none",
             arguments.wrap,
             {{"none", Wrap::none}, {"cyclic", Wrap::cyclic}, {"negacyclic", Wrap::negacyclic}});

  for (CLI::App* command : {&mul, &ntt, &polymul}) {
    add(*command, "--batch", "N", "How many in each call; default 1", [&](const std::string& text) {
      arguments.benchmark.batch = parse_count_up_to(text, kMaxBatch);
    });
  }

  const auto add_arithmetic = [&](const std::string& name, const std::string& help,
                                  Arithmetic arithmetic) {
    CLI::App& command = add_command(bench, name, help, arguments, run_bench_arithmetic);
    command.preparse_callback(
        [&arguments, arithmetic](auto) { arguments.arithmetic = arithmetic; });
    add_bench_options(command, "n, in limbs", name + ",mul", arguments, sweep);
  };
  add_arithmetic("div", "Time divisions of 2n limbs by n", Arithmetic::divide);
  add_arithmetic("sqrt", "Time square roots of 2n limbs", Arithmetic::sqrt);
  add_arithmetic("decimal", "Time conversions of n limbs to decimal", Arithmetic::decimal);

  CLI::App& pi = add_command(bench, "pi", "Time the digits of pi", arguments, run_bench_pi);
  add_bench_options(pi, "Places", "pi,mpfr", arguments, sweep, kDefaultPlaces);
  std::uint64_t& mpfr_limit = arguments.benchmark.mpfr_limit;
  add(pi, "--mpfr-limit", "N", "Skip MPFR above this size; default " + format_count(mpfr_limit),
      [&](const std::string& text) { mpfr_limit = parse_count(text); });
}

/// Shows the common options in a command's help too.
void print_help(const CLI::App& app) {
  std::cout << app.help();
  if (app.get_subcommands().empty()) return;
  const auto is_common = [](const CLI::Option* option) {
    return option->get_group() == kCommonGroup;
  };
  std::cout
      << CLI::Formatter().make_group(kCommonGroup, false, app.get_options(is_common)).substr(1);
}

}  // namespace

std::optional<Arguments> parse_arguments(int argc, const char* const* argv) {
  Arguments arguments;
  arguments.options.warning = print_warning;
  Sweep sweep;
  CLI::App app("Exact arithmetic on integers too big for memory.", "teralimb");
  app.set_version_flag("--version", "teralimb " + std::string(version()));
  app.fallthrough()->require_subcommand(0, 1);
  add_common_options(app, arguments);
  add_file_commands(app, arguments);
  add_eval_command(app, arguments);
  add_constant_commands(app, arguments);
  add_command(app, "info", "Show the hardware and the defaults that follow from it", arguments,
              run_info);
  add_bench_commands(app, arguments, sweep);
  add_command(app, "tune", "Measure this machine and save what the planner should know", arguments,
              run_tune);

  try {
    app.parse(words_of(argc, argv, app));
  } catch (const CLI::CallForHelp&) {
    print_help(app);
    return std::nullopt;
  } catch (const CLI::CallForVersion& request) {
    std::cout << request.what() << '\n';
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    const auto commands = app.get_subcommands();
    const std::string command = commands.empty() ? "" : commands.front()->get_name() + " ";
    reject(std::string(error.what()) + "; see 'teralimb " + command + "--help'");
  }
  if (arguments.command == nullptr) {
    std::cerr << app.help();
    reject("name a command");
  }
  const char* const sizes = arguments.command == run_bench_pi ? kDefaultPlaces : kDefaultSizes;
  arguments.benchmark.sizes = parse_sizes(sweep.sizes.value_or(sizes), sweep.per_doubling);
  return arguments;
}

}  // namespace teralimb::cli
