#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "tests/formats/number_files.hpp"

namespace teralimb::cli {

struct Outcome {
  int status = 0;  ///< or minus the signal that ended it
  std::string out;
  std::string err;
};

/// Runs the real program in the test's folder, which is also its scratch folder. Its
/// cache folder is the test's own too.
class ProgramTest : public formats::FileTest {
 protected:
  /// One that is built beside it, in place of `teralimb`.
  void use_program(const std::string& name) { program_.replace_filename(name); }

  /// `arguments` and `prefix` are shell text. The prefix may set variables or limits.
  Outcome run(const std::string& arguments, const std::string& prefix = "");

  /// Runs it with a terminal for standard error, and sends it `signal` (if not 0) once that shows
  /// some progress.
  Outcome run_on_terminal(const std::string& arguments, int signal = 0);

  /// Whether it exits with `status`, prints nothing, and has `words` in its last line.
  testing::AssertionResult fails(int status, const std::string& words, const std::string& arguments,
                                 const std::string& prefix = "");

 private:
  pid_t start(const std::string& arguments, const std::string& prefix, const std::string& err_path);
  Outcome finish(pid_t child);

  std::filesystem::path program_ = TERALIMB_PROGRAM;
  storage::TestFolder streams_;
};

}  // namespace teralimb::cli
