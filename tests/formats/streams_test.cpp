// Pipes and devices in place of files, and what can go wrong around a file during a run.

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>
#include <future>

#include "tests/formats/number_files.hpp"

namespace teralimb::formats {
namespace {

namespace fs = std::filesystem;

class Streams : public FileTest {
 protected:
  // A signal that the library let through would now end the test.
  void SetUp() override {
    std::signal(SIGPIPE, SIG_DFL);
    std::signal(SIGXFSZ, SIG_DFL);
  }

  fs::path make_pipe(const std::string& name) {
    EXPECT_EQ(mkfifo(at(name).c_str(), 0600), 0);
    return at(name);
  }

  /// Writes to a new pipe once that has a reader.
  std::future<void> feed(const std::string& name, const std::string& text) {
    return std::async(std::launch::async,
                      [path = make_pipe(name), text] { std::ofstream(path) << text; });
  }
};

using Faults = Streams;

/// Standard input comes from a file while it lives.
class RedirectedInput {
 public:
  explicit RedirectedInput(const fs::path& path) {
    const int file = open(path.c_str(), O_RDONLY);
    dup2(file, STDIN_FILENO);
    close(file);
  }
  RedirectedInput(const RedirectedInput&) = delete;
  RedirectedInput& operator=(const RedirectedInput&) = delete;
  ~RedirectedInput() {
    dup2(saved_, STDIN_FILENO);
    close(saved_);
  }

 private:
  int saved_ = dup(STDIN_FILENO);
};

TEST_F(Streams, PipesLargerThanTheBudgetAreOperands) {
  const mpz_class a = random_number(3 * kMiB, 1);
  const mpz_class b = random_number(1000, 2);
  const auto first = feed("a.bin", file_text(a, "bin"));
  const auto second = feed("b", file_text(b, "hex"));
  Engine engine(options(2 * kMiB));
  const Report report = multiply_files(engine, {at("c.bin")}, {at("a.bin")}, {at("b"), "hex"});
  expect_within_plan(report, options(2 * kMiB));
  EXPECT_TRUE(holds("c.bin", a * b));
}

TEST_F(Streams, APipeStaysInRamWhenScratchIsForbidden) {
  const mpz_class a = random_number(kMiB, 2);
  const auto writer = feed("a.bin", file_text(a, "bin"));
  Options no_scratch = options(2 * kMiB);
  no_scratch.allow_scratch = false;
  Engine engine(no_scratch);
  expect_within_plan(convert_file(engine, {at("b.hex")}, {at("a.bin")}), no_scratch);
  EXPECT_TRUE(holds("b.hex", a));
}

TEST_F(Streams, StandardInputIsReadOnceUnderAllItsNames) {
  Engine engine(options());
  for (const char* name : {"-", "/dev/stdin", "/dev/fd/0"}) {
    const RedirectedInput input(save_text("a", "-10\n"));
    multiply_files(engine, {at("c.hex")}, {"-", "hex"}, {name, "hex"});
    EXPECT_TRUE(holds("c.hex", 256)) << name;
  }
  const RedirectedInput input(at("a"));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "standard input cannot be read in two", [&] {
    multiply_files(engine, {at("c.hex")}, {"-", "hex"}, {"-", "bin"});
  }));
}

TEST_F(Streams, ADashIsDecimalUnlessAFormatIsNamed) {
  const RedirectedInput input(save_text("a", "1,024\r\n"));
  testing::internal::CaptureStdout();
  convert({"-"}, {"-"});
  convert({"-", "hex"}, {save("a.bin", 255)});
  convert({"/dev/stdout", "tlimb"}, {at("a.bin")});
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "1024\nff\n" + file_text(255, "tlimb"));
  EXPECT_TRUE(fails_with(ErrorCode::format, "standard input: line 1, column 1: the file holds no",
                         [&] { convert({"-"}, {"-"}); }));
}

TEST_F(Streams, AProductGoesIntoAPipe) {
  const mpz_class a = random_number(200'000, 2);
  auto reader = std::async(std::launch::async, read_text, make_pipe("c.bin"));
  Engine engine(options());
  multiply_files(engine, {at("c.bin")}, {save("a.bin", a)}, {at("a.bin")});
  EXPECT_TRUE(reader.get() == file_text(a * a, "bin"));
  EXPECT_TRUE(fs::is_fifo(at("c.bin")));
}

TEST_F(Streams, TheNullDeviceTakesAnythingAndItsInputIsStillChecked) {
  Engine engine(options());
  const Report report =
      multiply_files(engine, {"/dev/null"}, {save("a.hex", -5)}, {save("b.bin", 7)});
  EXPECT_EQ(report.measured.bytes_written, 0);
  EXPECT_EQ(write_random_file(engine, {"/dev/null", "hex"}, 16, 0).measured.bytes_written, 33);
  EXPECT_TRUE(fs::is_character_file("/dev/null"));

  std::string damaged = file_text(random_number(100'000, 2), "tlimb");
  damaged[5000] ^= 1;
  EXPECT_TRUE(fails_with(ErrorCode::format, "a.tlimb is damaged",
                         [&] { convert({"/dev/null"}, {save_text("a.tlimb", damaged)}); }));
}

TEST_F(Streams, WaitingForAPipeCanBeCancelled) {
  int calls = 0;
  Options impatient = options();
  impatient.progress = [&](const Progress&) {
    if (++calls == 4) throw Error(ErrorCode::interrupted, "stop");
  };
  Engine engine(impatient);
  EXPECT_TRUE(fails_with(ErrorCode::interrupted, "stop",
                         [&] { convert_file(engine, {at("b.hex")}, {make_pipe("a.bin")}); }));
}

TEST_F(Faults, AClosedPipeIsAnErrorNotASignal) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  close(ends[0]);
  const std::string path = "/dev/fd/" + std::to_string(ends[1]);
  for (const char* format : {"txt", "txt.gz"}) {
    EXPECT_TRUE(fails_with(ErrorCode::io, path + ": the pipe was closed by its reader", [&] {
      convert({path, format}, {save("a.txt", 5)});
    }));
  }
  close(ends[1]);
  EXPECT_TRUE(
      fails_with(ErrorCode::io, "not open for writing", [&] { convert({path}, {at("a.txt")}); }));
}

TEST_F(Faults, AFullDeviceIsASpaceError) {
  if (!fs::exists("/dev/full")) GTEST_SKIP() << "there is no /dev/full";
  for (const char* format : {"hex", "hex.gz", "hex.zst"}) {
    EXPECT_TRUE(fails_with(ErrorCode::space, "/dev/full: No space left on device", [&] {
      convert({"/dev/full", format}, {save("a.bin", 5)});
    }));
  }
}

TEST_F(Faults, TheFileSizeLimitIsAnErrorThatLeavesTheOldOutput) {
  const fs::path input = save("a.bin", random_number(300'000, 2));
  const int file = open(at("redirected").c_str(), O_CREAT | O_WRONLY, 0600);
  rlimit before{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &before), 0);
  const rlimit low{100'000, before.rlim_max};
  for (const NumberFile& output :
       {NumberFile{save_text("b.hex", "old")}, NumberFile{save_text("b.hex.zst", "old")},
        NumberFile{"/dev/fd/" + std::to_string(file), "hex"}}) {
    ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &low), 0);
    const auto result =
        fails_with(ErrorCode::space, "ulimit -f", [&] { convert(output, {input}); });
    setrlimit(RLIMIT_FSIZE, &before);
    EXPECT_TRUE(result) << output.path;
  }
  close(file);
  EXPECT_EQ(read_text(at("b.hex")) + read_text(at("b.hex.zst")), "oldold");
  EXPECT_EQ(entries(), 4);
}

TEST_F(Faults, AnInputThatChangesAtAnyPointLeavesTheOldOutput) {
  const mpz_class a = random_number(100'000, 2);
  save("c.bin", 42);
  for (const std::string format : {"bin", "hex", "tlimb"}) {
    for (const std::string phase : {"scan", "save"}) {
      for (const bool grows : {false, true}) {
        const fs::path path = save("a." + format, a);
        const auto written_at = fs::last_write_time(path);
        Options meddling = options();
        meddling.progress = [&](const Progress& progress) {
          if (progress.phase != phase) return;
          if (grows) std::ofstream(path, std::ios::app) << '1';
          fs::last_write_time(path, written_at + std::chrono::seconds(grows ? 0 : 2));
        };
        Engine engine(meddling);
        EXPECT_TRUE(fails_with(ErrorCode::io, "a." + format + " changed while it was in use",
                               [&] { multiply_files(engine, {at("c.bin")}, {path}, {path}); }));
      }
    }
  }
  EXPECT_TRUE(holds("c.bin", 42));
}

}  // namespace
}  // namespace teralimb::formats
