// What a dry run promises, over commands and budgets. `--gtest_random_seed` draws other cases.

#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <fstream>
#include <functional>
#include <optional>
#include <random>
#include <regex>

#include "src/real/named_constants.hpp"
#include "teralimb/teralimb.hpp"
#include "tests/formats/number_files.hpp"

namespace teralimb::formats {
namespace {

using Command = std::function<Report(Engine&, Action)>;

class DryRun : public FileTest {
 protected:
  static constexpr unsigned kKinds = 16;

  /// Spread evenly over the orders of magnitude.
  std::uint64_t between(double least, double most) {
    return static_cast<std::uint64_t>(
        least * std::pow(most / least, std::uniform_real_distribution<>()(random_)));
  }

  Command constant(Constant which, std::uint64_t places, const std::string& output) {
    return [=, this](Engine& engine, Action action) {
      return write_constant(engine, {at(output)}, {which, places}, action).report;
    };
  }

  Command digits(const std::string& text, std::uint64_t places) {
    return [=, this](Engine& engine, Action action) {
      return write_digits(engine, {at("c.txt")}, {text, places}, action).report;
    };
  }

  Command product(const std::string& a, const std::string& b, const std::string& output) {
    return [=, this](Engine& engine, Action action) {
      return multiply_files(engine, {at(output)}, {at(a)}, {at(b)}, action);
    };
  }

  Command expression(const std::string& text, const std::string& output = "c.bin") {
    return [=, this](Engine& engine, Action action) {
      return write_expression(engine, {at(output)},
                              {text, {{"a", {at("a.bin")}}, {"b", {at("b.bin")}}}}, action);
    };
  }

  Command batch_gcd(std::uint64_t bytes) {
    const std::uint64_t each = between(8, 512);
    std::string lines;
    for (unsigned i = 0; i <= bytes / (each + 64); ++i)
      lines += file_text(random_number(each, 2 * i), "hex");
    save_text("keys.hex", lines);
    return [this](Engine& engine, Action action) {
      return write_batch_gcd(engine, {at("c.txt")}, {at("keys.hex")}, action).report;
    };
  }

  /// Its numbers have about so many bytes.
  Command command_of(unsigned kind, std::uint64_t bytes) {
    save("a.bin", random_number(bytes, 2));
    save("b.bin", random_number(bytes / between(2, 9), 3));
    switch (kind) {
      case 0:
        return constant(Constant::pi, 2 * bytes, "c.txt");
      case 1:
        return constant(Constant::e, 2 * bytes, "c.txt.gz");
      case 2:
        return constant(Constant::sqrt2, 2 * bytes, "c.ycd");
      case 3:
        return product("a.bin", "b.bin", "c.bin");
      case 4:
        return product("a.bin", "a.bin", "c.hex.zst");
      case 5:
        return product("a.bin", "b.bin", "c.txt");
      case 6:
        return expression("a*b+a");
      case 7:
        return expression("a/b+sqrt(a)");
      case 8:
        return expression("3*a-b", "c.hex");
      case 9:
        return expression("3^" + std::to_string(5 * bytes));
      case 10:
        return expression(std::to_string(bytes / 2) + "!");
      case 11:
        return expression("fib(" + std::to_string(11 * bytes) + ")");
      case 12:
        return expression("a*a*a>>99");
      case 13:
        return digits("catalan", bytes);
      case 14:
        return digits("exp(pi)", bytes / 2);
      default:
        return batch_gcd(bytes / 2);
    }
  }

  static std::optional<Shortage> shortage_of(const Command& command, const Options& options) {
    Engine engine(options);
    try {
      command(engine, Action::plan);
    } catch (const Shortage& shortage) {
      return shortage;
    }
    return std::nullopt;
  }

  static void expect_as_planned(const Report& report) {
    const auto expect_near = [](std::uint64_t planned, std::uint64_t measured) {
      EXPECT_NEAR(static_cast<double>(planned), static_cast<double>(measured),
                  0.15 * static_cast<double>(measured) + 256e3);
    };
    expect_near(report.planned.bytes_read + report.planned.bytes_written,
                report.measured.bytes_read + report.measured.bytes_written);
    expect_near(report.planned.scratch - report.scratch_margin, report.measured.scratch);
    EXPECT_GE(report.planned.scratch, report.measured.scratch);
  }

  void make_sparse(const std::string& name, std::uint64_t bytes) {
    std::filesystem::resize_file(save_text(name, ""), bytes - 1);
    std::ofstream(at(name), std::ios::app) << '1';
  }

 private:
  std::mt19937_64 random_{static_cast<std::uint64_t>(GTEST_FLAG_GET(random_seed))};
};

TEST_F(DryRun, AJobThatPassesFinishesAndOneThatIsRefusedIsToldABudgetThatDoes) {
  const std::regex named("(needs at least|alone need) ([0-9.]+ .)iB");
  unsigned refusals = 0;
  for (unsigned trial = 0; trial < 2 * kKinds; ++trial) {
    const std::uint64_t bytes = between(2e4, 6e5);
    const Command command = command_of(trial % kKinds, bytes);
    Options chosen = options(between(64e3, 16.0 * static_cast<double>(bytes)));
    chosen.threads = between(1, 9);
    if (trial % 3 != 0) {
      chosen.allow_scratch = false;
      chosen.scratch.clear();
    }
    SCOPED_TRACE(testing::Message()
                 << "trial " << trial << " of " << bytes << " bytes in " << chosen.memory);
    if (const std::optional<Shortage> shortage = shortage_of(command, chosen)) {
      ++refusals;
      EXPECT_GT(shortage->plan().planned.memory, chosen.memory);
      std::cmatch found;
      ASSERT_TRUE(std::regex_search(shortage->what(), found, named)) << shortage->what();
      chosen.memory = static_cast<std::uint64_t>(std::stod(found[2]) *
                                                 (found[2].str().ends_with('K') ? kKiB : kMiB));
      EXPECT_EQ(shortage_of(command, chosen).has_value(), false) << shortage->what();
    }
    Engine engine(chosen);
    EXPECT_NO_THROW(EXPECT_LE(command(engine, Action::run).measured.memory, chosen.memory));
  }
  EXPECT_GT(refusals, kKinds / 2);
}

TEST_F(DryRun, AJobKeepsToTheLeastScratchLimitThatItIsTold) {
  const std::regex named("needs at least ([0-9.]+ .)iB; raise --scratch-limit");
  unsigned refusals = 0;
  for (unsigned kind = 0; kind < kKinds; ++kind) {
    const std::uint64_t bytes = between(6e5, 1e6);
    const Command command = command_of(kind, bytes);
    Options chosen = options(between(2.1e6, 3e6));
    chosen.scratch_limit = 1;
    SCOPED_TRACE(testing::Message()
                 << "kind " << kind << " of " << bytes << " bytes in " << chosen.memory);
    if (const std::optional<Shortage> shortage = shortage_of(command, chosen)) {
      ++refusals;
      std::cmatch found;
      ASSERT_TRUE(std::regex_search(shortage->what(), found, named)) << shortage->what();
      chosen.scratch_limit = parse_bytes(found[1].str());
      EXPECT_EQ(shortage_of(command, chosen).has_value(), false) << shortage->what();
    }
    Engine engine(chosen);
    EXPECT_NO_THROW(EXPECT_LE(command(engine, Action::run).measured.scratch, chosen.scratch_limit));
  }
  EXPECT_GT(refusals, kKinds / 2);
}

TEST_F(DryRun, PredictsTrafficAndScratchBothFarOutOfCoreAndWhereNumbersNearlyFit) {
  constexpr std::uint64_t kBytes = 1'500'000;
  for (const unsigned kind : {0, 2, 5, 6, 7, 9, 11}) {
    const Command command = command_of(kind, kBytes);
    for (const std::uint64_t memory : {kMiB, 6 * kMiB}) {
      SCOPED_TRACE(testing::Message() << "kind " << kind << " in " << memory);
      Engine engine(options(memory));
      expect_as_planned(command(engine, Action::run));
    }
  }
}

TEST_F(DryRun, PredictsTheTrafficAndScratchOfFunctions) {
  Engine engine(options(kMiB / 2));
  for (const char* text : {"sin(1)", "log(3)", "3^(1/3)"}) {
    SCOPED_TRACE(text);
    expect_as_planned(digits(text, 400'000)(engine, Action::run));
  }
}

TEST_F(DryRun, CountsTheValuesThatCheckpointsHold) {
  Options chosen = options(700 * kKiB);
  chosen.checkpoint = at("state");
  chosen.checkpoint_seconds = 1e9;
  Engine engine(chosen);
  expect_as_planned(digits("gamma(1/3)", 150'000)(engine, Action::run));
  for (const unsigned kind : {0, 7})
    expect_as_planned(command_of(kind, 750'000)(engine, Action::run));
}

// A simulation runs each function's own loops, on numbers that have no digits to converge.
TEST_F(DryRun, EndsForEveryFunctionAndMethod) {
  Options chosen = options(16 * kMiB);
  set_option(chosen, "assume", "gpu=none");
  Engine engine(chosen);
  const auto moves_more_than_its_text = [&](const std::string& text, bool verifies) {
    constexpr std::uint64_t kPlaces = 30'000'000;
    const Usage planned =
        write_digits(engine, {at("c.txt")}, {text, kPlaces, 10, verifies}, Action::plan)
            .report.planned;
    return planned.bytes_read > kPlaces;
  };
  for (const real::NamedConstant& constant : real::named_constants())
    EXPECT_TRUE(moves_more_than_its_text(std::string(constant.name), true)) << constant.name;
  for (const std::string function :
       {"log(", "exp(", "sin(", "cos(", "atan(", "sqrt(", "agm(1,", "(1/3)^(", "1/("}) {
    for (const char* operand : {"3)", "1/7)", "pi)", "1/999)", "10^30+1)"}) {
      if (operand[1] == '0' && (function == "exp(" || function == "(1/3)^(")) continue;
      EXPECT_TRUE(moves_more_than_its_text(function + operand, false)) << function << operand;
    }
  }
  for (const char* text :
       {"gamma(7/3)", "pi^(1/7)", "(1+pi/2^70)^(2^64-1)", "pi*(pi-3)+1/3^100000", "1/7"})
    EXPECT_TRUE(moves_more_than_its_text(text, false)) << text;
}

TEST_F(DryRun, TakesZerosAndUnitsForWhatTheyAre) {
  const mpz_class a = random_number(100'000, 2);
  save("a.bin", a);
  save("b.bin", mpz_class(0));
  Engine engine(options(kMiB));
  const Command command =
      expression("a^b + (a<<b) + (a>>0) + gcd(a,b) + (a^0)^(2^57) + b*a + root(a,1)");
  EXPECT_LT(command(engine, Action::plan).planned.bytes_written, 10 * kMiB);
  command(engine, Action::run);
  EXPECT_TRUE(holds("c.bin", 4 * a + 2));
}

TEST_F(DryRun, CountsOnRamBesideAGpu) {
  Options chosen = options(92 * (kMiB << 10));
  chosen.scratch_limit = 60 * (kMiB << 10);
  set_option(chosen, "assume", "gpu=h100");
  Engine engine(chosen);
  // Its numbers take more than that scratch, and have been seen to fit that RAM.
  const Report plan = constant(Constant::pi, 40'000'000'000, "c.txt")(engine, Action::plan);
  EXPECT_LT(plan.planned.scratch, chosen.scratch_limit);
  EXPECT_EQ(plan.scratch_margin, plan.planned.scratch);
}

TEST_F(DryRun, PlansForAMachineThatIsAssumed) {
  Options chosen = options(kMiB << 17);
  set_option(chosen, "assume", "gpu=rtx4090,read-rate=10G,write-rate=10G");
  const Command pi = constant(Constant::pi, 1'000'000'000'000, "c.txt");
  Engine engine(chosen);
  const Report plan = pi(engine, Action::plan);
  EXPECT_EQ(plan.backend, "cuda");
  EXPECT_LE(plan.planned.scratch, 4'500'000'000'000);
  EXPECT_THAT(plan.predicted_phases, testing::SizeIs(5));
  const auto moved = static_cast<double>(plan.planned.bytes_read + plan.planned.bytes_written);
  EXPECT_GT(plan.predicted_seconds, moved / (10 << 10) / kMiB);

  set_option(chosen, "assume", "read-rate=40G,write-rate=40G");
  Engine quicker(chosen);
  EXPECT_LT(pi(quicker, Action::plan).predicted_seconds, plan.predicted_seconds / 1.5);

  const Report product = multiply_files(engine, {at("c.bin")}, {"1T"}, {"1T"}, Action::plan);
  EXPECT_GT(product.planned.scratch, 9 * (kMiB << 20));
  EXPECT_THAT([&] { constant(Constant::e, 10, "c.txt")(engine, Action::run); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("only plans")));
  EXPECT_EQ(entries(), 0);
  set_option(chosen, "assume", "gpu=other");
  EXPECT_THAT([&] { return Engine(chosen); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("not one of none|h100")));
  for (const char* wrong : {"gpu", "disk=1G", "read-rate=0", "write-rate=fast"})
    EXPECT_THROW(set_option(chosen, "assume", wrong), Error) << wrong;
}

TEST_F(DryRun, MoreMemoryNeverPredictsASlowerRun) {
  for (unsigned trial = 0; trial < 16; ++trial) {
    const std::uint64_t bytes = between(4e6, 4e8);
    make_sparse("a.bin", bytes);
    make_sparse("b.bin", bytes / between(1, 30));
    const std::array commands = {product("a.bin", "b.bin", "c.bin"),
                                 product("a.bin", "a.bin", "c.bin"),
                                 constant(Constant::pi, bytes, "c.txt"), expression("a/b")};
    Options chosen = options(between(6e5, 1e6));
    chosen.threads = between(1, 33);
    chosen.tuning_folder = at("");
    for (double before = HUGE_VAL; chosen.memory < 64 * bytes; chosen.memory += chosen.memory / 6) {
      Engine engine(chosen);
      const Report plan = [&] {
        try {
          return commands[trial % commands.size()](engine, Action::plan);
        } catch (const Shortage& of_disk_space) {
          return of_disk_space.plan();
        }
      }();
      EXPECT_LE(plan.predicted_seconds, before)
          << "trial " << trial << " of " << bytes << " bytes in " << chosen.memory << ": "
          << plan.description;
      before = plan.predicted_seconds;
    }
  }
}

TEST_F(DryRun, GivesThePlanAndEachThingThatIsShort) {
  constexpr std::uint64_t kPlaces = 1'000'000'000'000'000;
  for (const Command& command :
       {constant(Constant::pi, kPlaces, "c.txt"), expression("10^10^15", "c.txt")}) {
    const std::optional<Shortage> shortage = shortage_of(command, options(kMiB << 10));
    if (!shortage) FAIL();
    EXPECT_THAT(shortage->what(), testing::ContainsRegex("c.txt needs .*\nscratch .* needs "));
    EXPECT_GT(shortage->plan().planned.scratch, kPlaces);
    EXPECT_GT(shortage->plan().predicted_seconds, 0);
  }
  EXPECT_EQ(entries(), 0);
}

}  // namespace
}  // namespace teralimb::formats
