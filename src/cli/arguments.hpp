#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "teralimb/benchmark.hpp"
#include "teralimb/options.hpp"

namespace teralimb::cli {

/// The command line and the environment, parsed and checked.
struct Arguments {
  void (*command)(const Arguments&) = nullptr;

  Options options;
  bool dry_run = false;
  bool quiet = false;
  std::filesystem::path report;
  std::string input_format;
  std::string output_format;

  std::filesystem::path a;
  std::filesystem::path b;
  std::filesystem::path result;  ///< what the command writes, or what `verify` checks

  std::uint64_t random_bytes = 0;
  std::optional<std::uint64_t> seed;

  BenchmarkSettings benchmark;
  bool inverse = false;
  Order order = Order::bit_reversed;
  std::uint64_t modulus = 0;
  Wrap wrap = Wrap::none;
  std::filesystem::path csv;
  std::filesystem::path json;
  std::filesystem::path plot;
};

/// None after printing the help or the version. Wrong usage throws `ErrorCode::invalid_argument`.
std::optional<Arguments> parse_arguments(int argc, const char* const* argv);

}  // namespace teralimb::cli
