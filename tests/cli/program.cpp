#include "tests/cli/program.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <utility>

namespace teralimb::cli {
namespace {

/// Keeps the developer's tuning from the engines that tests make in this process.
class OwnCacheFolder : public testing::Environment {
 public:
  void SetUp() override { setenv("XDG_CACHE_HOME", folder_.emplace().path().c_str(), 1); }
  void TearDown() override { folder_.reset(); }

 private:
  std::optional<storage::TestFolder> folder_;
};

const testing::Environment* const kOwnCacheFolder =
    testing::AddGlobalTestEnvironment(new OwnCacheFolder);

}  // namespace

pid_t ProgramTest::start(const std::string& arguments, const std::string& prefix,
                         const std::string& err_path) {
  std::string script = "cd '" + at("").string() + "'; export TMPDIR=$PWD\n" +
                       "export XDG_CACHE_HOME='" + (streams_.path() / "cache").string() + "'\n" +
                       "for name in $(env | grep -o '^TERALIMB_[A-Z_]*'); do unset $name; done\n" +
                       "exec >'" + (streams_.path() / "out").string() + "' 2>'" + err_path + "'\n" +
                       prefix + "\nexec '" + program_.string() + "' " + arguments;
  std::string shell = "sh";
  std::string option = "-c";
  const std::array<char*, 4> argv = {shell.data(), option.data(), script.data(), nullptr};
  pid_t child = 0;
  if (posix_spawnp(&child, "sh", nullptr, nullptr, argv.data(), environ) != 0) {
    throw std::runtime_error("cannot start sh");
  }
  return child;
}

Outcome ProgramTest::finish(pid_t child) {
  int status = 0;
  waitpid(child, &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status),
          formats::read_text(streams_.path() / "out"), formats::read_text(streams_.path() / "err")};
}

Outcome ProgramTest::run(const std::string& arguments, const std::string& prefix) {
  return finish(start(arguments, prefix, streams_.path() / "err"));
}

Outcome ProgramTest::run_on_terminal(const std::string& arguments, int signal) {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  if (terminal < 0 || grantpt(terminal) != 0 || unlockpt(terminal) != 0) {
    throw std::runtime_error("cannot open a terminal");
  }
  const pid_t child = start(arguments, "", ptsname(terminal));
  std::string shown;
  std::array<char, 256> buffer{};
  for (ssize_t count = 0; (count = read(terminal, buffer.data(), buffer.size())) > 0;) {
    shown.append(buffer.data(), count);
    if (signal != 0 && shown.find("[#") != std::string::npos) kill(child, std::exchange(signal, 0));
  }
  close(terminal);
  Outcome outcome = finish(child);
  outcome.err = shown;
  return outcome;
}

testing::AssertionResult ProgramTest::fails(int status, const std::string& words,
                                            const std::string& arguments,
                                            const std::string& prefix) {
  const Outcome outcome = run(arguments, prefix);
  const std::string last_line =
      outcome.err.substr(outcome.err.rfind('\n', outcome.err.size() - 2) + 1);
  if (outcome.status == status && outcome.out.empty() && last_line.starts_with("teralimb: ") &&
      last_line.find(words) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << "status " << outcome.status << ", " << outcome.out << outcome.err;
}

}  // namespace teralimb::cli
