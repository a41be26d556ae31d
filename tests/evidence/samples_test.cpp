// Checkpoints that releases have written, in samples/, must resume in every later one. A sample
// is never changed or removed, and neither is its job here.

#include <gmock/gmock.h>

#include <cstdlib>
#include <functional>

#include "src/job/tuning_files.hpp"
#include "storage/gpu.hpp"
#include "teralimb/teralimb.hpp"
#include "tests/formats/number_files.hpp"

namespace teralimb::formats {
namespace {

namespace fs = std::filesystem;

struct Sample {
  /// The job, then a word of its own.
  std::string name;
  std::uint64_t memory_kib;
  /// It was cancelled after this share of that phase's reports of progress.
  std::string phase;
  double share;
  Strategy strategy = Strategy::automatic;
  Backend backend = Backend::cpu;
  /// The oldest version of the record that has a sample of it.
  unsigned first_version = 1;

  friend void PrintTo(const Sample& sample, std::ostream* out) { *out << sample.name; }
};

constexpr unsigned kNewestVersion = 2;

Sample since_version_2(Sample sample) {
  sample.first_version = 2;
  return sample;
}

/// Its files can be written.
void copy_sample(unsigned version, const std::string& name, const fs::path& to) {
  fs::remove_all(to);
  fs::copy(fs::path(TERALIMB_SAMPLES) / ("version" + std::to_string(version)) / name, to);
  for (const fs::directory_entry& file : fs::directory_iterator(to))
    fs::permissions(file, fs::perms::owner_write, fs::perm_options::add);
}

void save_if_asked(const fs::path& state, const std::string& name) {
  if (const char* folder = std::getenv("TERALIMB_NEW_SAMPLES"))
    fs::copy(state, fs::path(folder) / name);
}

const std::vector<Sample> kCpuSamples = {
    {"mul_blocks", 170, "multiply", 0.5, Strategy::blocks},
    {"mul_rows", 120, "convolve rows", 0.5, Strategy::two_pass},
    {"mul_last", 120, "inverse columns", 0.5, Strategy::two_pass},
    {"pi_middle", 512, "division", 0.5},
    {"pi_end", 512, "write", 0},
    {"e_end", 4096, "write", 0},
    {"sqrt2_end", 4096, "write", 0},
    {"eval_end", 512, "save", 0.95},
    since_version_2({"mul_primes", 120, "convolve rows", 0.5, Strategy::two_pass}),
    since_version_2({"pi_series", 512, "series", 0.8}),
    since_version_2({"pi_conversion", 512, "conversion", 0.7}),
    since_version_2({"eval_middle", 512, "compute", 0.8}),
    since_version_2({"digits_euler", 4096, "value", 0.3}),
    since_version_2({"digits_log", 4096, "value", 0.5}),
    since_version_2({"digits_sin", 4096, "value", 0.7}),
    since_version_2({"keys_products", 512, "products", 0.7}),
    since_version_2({"keys_remainders", 512, "remainders", 0.6})};
const std::vector<Sample> kGpuSamples = {
    {"pi_gpu", 65536, "write", 0, Strategy::automatic, Backend::cuda},
    {"eval_gpu", 65536, "save", 0.95, Strategy::automatic, Backend::cuda}};

mpz_class power(unsigned long base, unsigned long exponent) {
  mpz_class x;
  mpz_ui_pow_ui(x.get_mpz_t(), base, exponent);
  return x;
}

class Samples : public FileTest, public testing::WithParamInterface<Sample> {
 protected:
  Samples() {
    chosen.checkpoint = at("state");
    chosen.checkpoint_seconds = 1e9;
    chosen.tuning_folder = at("");
    chosen.strategy = GetParam().strategy;
    chosen.threads = 1;
    // Too little for all of both operands' residues.
    if (GetParam().name == "mul_primes") chosen.scratch_limit = 130 * kKiB;
    chosen.warning = [](std::string_view message) { ADD_FAILURE() << message; };
    chosen.progress = [this](const Progress& progress) {
      if (progress.phase == GetParam().phase && ++ticks_ > most_ticks_)
        throw Error(ErrorCode::interrupted, "cancelled");
    };
  }

  /// Checks the result, and returns whether it resumed.
  bool run() {
    Engine engine(chosen);
    ticks_ = 0;
    const std::string& name = GetParam().name;
    if (name.starts_with("mul")) return multiply(engine);
    if (name.starts_with("eval")) return evaluate(engine);
    if (name.starts_with("digits")) return expand(engine);
    if (name.starts_with("keys")) return find_shared_factors(engine);
    const Expansion expansion = name.starts_with("pi")  ? Expansion{Constant::pi, 40'000, 10, true}
                                : name.starts_with("e") ? Expansion{Constant::e, 30'000, 16}
                                                        : Expansion{Constant::sqrt2, 30'000};
    const fs::path path = at(expansion.radix == 16 ? "c.hex" : "c.txt");
    const bool resumed = write_constant(engine, {path}, expansion).report.resumed;
    Engine plain(options());
    EXPECT_TRUE(read_text(path) == constant_digits(plain, expansion));
    return resumed;
  }

  void expect_to_resume_today() {
    chosen.backend = GetParam().backend;
    EXPECT_FALSE(run());
    most_ticks_ = static_cast<std::uint64_t>(GetParam().share * static_cast<double>(ticks_));
    EXPECT_THROW(run(), Error);
    save_if_asked(at("state"), GetParam().name);
    most_ticks_ = ~std::uint64_t{0};
    EXPECT_TRUE(run());
  }

  void expect_to_resume_from_each_sample() {
    for (unsigned version = GetParam().first_version; version <= kNewestVersion; ++version) {
      copy_sample(version, GetParam().name, at("state"));
      EXPECT_TRUE(run()) << "version " << version;
    }
  }

  Options chosen = options(GetParam().memory_kib * kKiB);

 private:
  bool multiply(Engine& engine) {
    const unsigned long scale = GetParam().strategy == Strategy::blocks ? 2 : 1;
    const mpz_class a = power(3, 70'000 * scale);
    const mpz_class b = power(7, 35'000 * scale);
    const Report report =
        multiply_files(engine, {at("c.tlimb")}, {save("a.bin", a)}, {save("b.bin", b)});
    EXPECT_TRUE(holds("c.tlimb", a * b));
    return report.resumed;
  }

  /// Every operation, on numbers that outgrow 512 KiB and are gone by the end.
  bool evaluate(Engine& engine) {
    const mpz_class x = power(3, 80'000);
    const Expression expression{
        "(sqrt((x^9 << 77) * fib(900000)) / (20000! - x) + (x >> 5)) % 10^45000",
        {{"x", {save("x.txt", x)}}}};
    const Report report = write_expression(engine, {at("c.txt")}, expression);
    const mpz_class root = sqrt((power(3, 720'000) << 77) * mpz_class::fibonacci(900'000));
    EXPECT_TRUE(
        holds("c.txt", (root / (mpz_class::factorial(20'000) - x) + (x >> 5)) % power(10, 45'000)));
    return report.resumed;
  }

  bool expand(Engine& engine) {
    const std::string& name = GetParam().name;
    const RealExpansion expansion{name.ends_with("euler") ? "euler"
                                  : name.ends_with("log") ? "pi*log(3)"
                                                          : "exp(3)+sin(1/3)",
                                  20'000};
    const bool resumed = write_digits(engine, {at("c.txt")}, expansion).report.resumed;
    Engine plain(options());
    EXPECT_TRUE(read_text(at("c.txt")) == real_digits(plain, expansion));
    return resumed;
  }

  /// Powers of distinct primes, of which the first and the last are also multiples of 7.
  bool find_shared_factors(Engine& engine) {
    constexpr unsigned kKeys = 600;
    std::string lines;
    mpz_class prime = 1000;
    for (unsigned i = 0; i < kKeys; ++i) {
      mpz_nextprime(prime.get_mpz_t(), prime.get_mpz_t());
      lines +=
          mpz_class(power(prime.get_ui(), 30) * (i % (kKeys - 1) == 0 ? 7 : 1)).get_str() + '\n';
    }
    const Report report =
        write_batch_gcd(engine, {at("c.txt")}, {save_text("keys.txt", lines)}).report;
    EXPECT_EQ(read_text(at("c.txt")), "1 7\n600 7\n");
    return report.resumed;
  }

  std::uint64_t ticks_ = 0;
  std::uint64_t most_ticks_ = ~std::uint64_t{0};
};

TEST_P(Samples, OfEachVersionResumeToTheRightValue) { expect_to_resume_from_each_sample(); }

TEST_P(Samples, OfEachVersionResumeWithOtherBudgetsThreadsAndTuning) {
  chosen.memory = GetParam().memory_kib < 4096 ? 64 * kMiB : kMiB;
  chosen.threads = 3;
  chosen.strategy = Strategy::automatic;
  plan::CpuProfile other;
  other.gmp_limbs = other.gmp_short_limbs = 1;
  other.speed.serial.fill(1e-5);
  job::save_tuning(chosen, other);
  expect_to_resume_from_each_sample();
}

class NewSamples : public Samples {};

TEST_P(NewSamples, ResumeInTheBuildThatWroteThem) {
  if (GetParam().backend == Backend::cuda && storage::find_gpus().gpus.empty())
    GTEST_SKIP() << storage::find_gpus().why_none;
  expect_to_resume_today();
}

class VariablesSample : public FileTest {};

TEST_F(VariablesSample, OfEachVersionHasItsValues) {
  const auto expect_values = [&] {
    const Checkpoint checkpoint(at("state"), "a loop");
    EXPECT_TRUE(checkpoint.get("step") == Integer(-77));
    EXPECT_TRUE(checkpoint.get("x") == Integer(power(3, 90'000).get_str()));
  };
  {
    Checkpoint checkpoint(at("state"), "a loop");
    checkpoint.set("step", -77);
    checkpoint.set("x", pow(Integer(3), 90'000));
    checkpoint.save(0.5);
  }
  save_if_asked(at("state"), "variables");
  expect_values();
  for (unsigned version = 2; version <= kNewestVersion; ++version) {
    copy_sample(version, "variables", at("state"));
    expect_values();
  }
}

const auto kByName = testing::PrintToStringParamName();
INSTANTIATE_TEST_SUITE_P(Cpu, Samples, testing::ValuesIn(kCpuSamples), kByName);
INSTANTIATE_TEST_SUITE_P(FromACard, Samples, testing::ValuesIn(kGpuSamples), kByName);
INSTANTIATE_TEST_SUITE_P(Cpu, NewSamples, testing::ValuesIn(kCpuSamples), kByName);
INSTANTIATE_TEST_SUITE_P(Gpu, NewSamples, testing::ValuesIn(kGpuSamples), kByName);

}  // namespace
}  // namespace teralimb::formats
