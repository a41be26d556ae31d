#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "teralimb/engine.hpp"
#include "teralimb/integer.hpp"
#include "teralimb/report.hpp"

namespace teralimb {

struct NumberFile {
  std::filesystem::path path;
  /// "bin", "bin-be" or "hex". Empty goes by the extension, in any letter case.
  std::string format = {};
};

/// Reads a number into `current_engine()`. A .bin or .tlimb file may be used where it lies.
Integer load(const NumberFile& file);
Integer load(const std::filesystem::path& path);

void save(const Integer& x, const NumberFile& file);
void save(const Integer& x, const std::filesystem::path& path);

enum class Action {
  run,
  plan,  ///< make the checks that come before the work, report what it would take, write nothing
};

// These stream within the engine's budgets. An output appears whole or not at all.

/// The same file twice is a square, which costs less.
Report multiply_files(Engine& engine, const NumberFile& product, const NumberFile& a,
                      const NumberFile& b, Action action = Action::run);

Report convert_file(Engine& engine, const NumberFile& output, const NumberFile& input,
                    Action action = Action::run);

/// Reads each file once, and throws `ErrorCode::wrong_result` unless `product` is `a` times `b`
/// modulo two 64-bit primes drawn at random. It shares no arithmetic with `multiply_files`.
Report verify_files(Engine& engine, const NumberFile& product, const NumberFile& a,
                    const NumberFile& b, Action action = Action::run);

/// Writes a number of exactly `bytes` bytes that depends on `bytes` and `seed` alone. It is test
/// data, and no secret.
Report write_random_file(Engine& engine, const NumberFile& file, std::uint64_t bytes,
                         std::uint64_t seed, Action action = Action::run);

}  // namespace teralimb
