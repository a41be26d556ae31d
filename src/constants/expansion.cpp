#include <algorithm>
#include <array>
#include <limits>

#include "src/constants/formulas.hpp"
#include "src/constants/places.hpp"
#include "src/engine/resumable_job.hpp"
#include "src/formats/digit_output.hpp"
#include "src/integer/estimates.hpp"
#include "teralimb/constants.hpp"

namespace teralimb {
namespace constants {
namespace {

using storage::Tier;

constexpr Word kMaxPlaces = 10'000'000'000'000'000;
constexpr Word kLastDigits = 50;
/// The most numbers of the result's size that are alive at once.
constexpr double kNumbers = 8.4;
constexpr double kDecimalProducts = 6;
constexpr double kWriteProducts = 1;

integer::Effort effort_of(const Expansion& expansion) {
  if (expansion.radix != 10 && expansion.radix != 16) {
    throw Error(ErrorCode::invalid_argument, "a constant's radix is 10 or 16");
  }
  if (expansion.places > kMaxPlaces) {
    throw Error(ErrorCode::invalid_argument, "a constant has at most 1e16 places");
  }
  if (expansion.verify && expansion.constant != Constant::pi) {
    throw Error(ErrorCode::invalid_argument, "only pi can be verified by a second formula");
  }
  const Word bits = Places::bits_for(expansion.places, expansion.radix);
  return {bits / 64,
          products_for(expansion.constant, bits) + (expansion.radix == 10 ? kDecimalProducts : 0) +
              (expansion.verify ? kVerifyProducts : 0) + kWriteProducts,
          kNumbers};
}

std::vector<std::string> checks_of(const Expansion& expansion) {
  std::vector<std::string> checks = checked_parts(expansion.constant);
  if (expansion.radix == 10) checks.emplace_back("the conversion");
  for (std::string& check : checks) check.insert(0, "residues of ");
  if (expansion.verify) checks.emplace_back("the last hexadecimal digits by a BBP formula");
  return checks;
}

/// Holds a job to its plan while it lives, and measures it.
class Account {
 public:
  Account(integer::Workbench& bench, const integer::Effort& effort, const Report& plan)
      : bench_(bench), runtime_(bench.runtime()), before_(usage()) {
    if (plan.planned.scratch != 0) bench.home().scratch_allowance_bytes = plan.planned.scratch;
    if (resident_bytes(effort) <= bench.vault().limit_bytes(bench.tier())) {
      bench.vault().reserve(bench.tier(), resident_bytes(effort));
    }
    bench.home().peaks = {};
    runtime_.ram().reset_peak();
    runtime_.scratch().budget().reset_peak();
    if (gpu() != nullptr) gpu()->budget().reset_peak();
  }
  Account(const Account&) = delete;
  Account& operator=(const Account&) = delete;
  ~Account() { bench_.home().scratch_allowance_bytes = std::numeric_limits<Word>::max(); }

  [[nodiscard]] Usage measured() const {
    Usage now = usage();
    now.bytes_read -= before_.bytes_read;
    now.bytes_written -= before_.bytes_written;
    return now;
  }

 private:
  [[nodiscard]] engine::GpuContext* gpu() const { return runtime_.selector().gpu(); }

  [[nodiscard]] Usage usage() const {
    const Usage& earlier = bench_.home().peaks;
    return {std::max(earlier.memory, runtime_.ram().peak_bytes()),
            gpu() != nullptr ? gpu()->budget().peak_bytes() : 0,
            std::max(earlier.scratch, runtime_.scratch().budget().peak_bytes()),
            runtime_.traffic().bytes_read, runtime_.traffic().bytes_written};
  }

  integer::Workbench& bench_;
  engine::Runtime& runtime_;
  Usage before_;
};

std::string identity_of(const Expansion& expansion) {
  constexpr std::array kNames = {"pi ", "e ", "sqrt2 "};
  return kNames.at(static_cast<std::size_t>(expansion.constant)) +
         std::to_string(expansion.places) + (expansion.radix == 16 ? " --hex" : "") +
         (expansion.verify ? " --verify" : "");
}

class StringOutput final : public formats::DigitOutput {
 public:
  StringOutput(std::string& digits, Word places) : digits_(digits) {
    try {
      digits.reserve(places + 2);
    } catch (const std::bad_alloc&) {
      throw Error(ErrorCode::memory, "the digits do not fit in RAM; use `write_constant`");
    }
  }

  void write(std::string_view text) override { digits_ += text; }
  void commit() override {}

 private:
  std::string& digits_;
};

ExpansionReport expand(Engine& engine, const Expansion& expansion, const Report& plan,
                       formats::DigitOutput& output) {
  const EngineScope scope(engine);
  const integer::Effort effort = effort_of(expansion);
  Phases phases(engine::Runtime::of(engine), effort.limbs, effort.products);
  integer::Workbench bench(engine::Runtime::of(engine), effort.limbs, effort.products);
  const Account account(bench, effort, plan);

  const Places places(expansion.places, expansion.radix, [&](Word bits) {
    Integer value = compute(expansion.constant, bits, phases);
    if (expansion.verify) {
      phases.enter("verify", kVerifyProducts);
      verify_pi(value, bits, Places::bits_for(expansion.places, expansion.radix));
    }
    phases.enter("conversion", expansion.radix == 10 ? kDecimalProducts : 0);
    return value;
  });

  ExpansionReport result{plan, "", places.hash(), checks_of(expansion)};
  phases.enter("write", kWriteProducts, static_cast<double>(expansion.places));
  places.write([&](std::string_view text) {
    output.write(text);
    bench.tick(static_cast<double>(text.size()));
    std::string& last = result.last_digits;
    last += text.substr(text.size() - std::min(text.size(), kLastDigits));
    last.erase(0, last.size() - std::min({last.size(), kLastDigits, expansion.places}));
  });
  output.commit();
  result.report.seconds = phases.finish();
  result.report.measured = account.measured();
  return result;
}

}  // namespace
}  // namespace constants

ExpansionReport write_constant(Engine& engine, const NumberFile& file, const Expansion& expansion,
                               Action action) {
  engine::Runtime& runtime = engine::Runtime::of(engine);
  const integer::Effort effort = constants::effort_of(expansion);
  const std::uint64_t bytes =
      formats::require_digit_output(file, expansion.radix, expansion.places);
  const auto turn = runtime.take_turn();
  const auto plan = [&] {
    Report report = integer::estimate(runtime, effort);
    report.planned.bytes_written += bytes;
    return report;
  };
  if (action == Action::plan) return {plan(), "", 0, {}};

  engine::ResumableJob job(runtime, constants::identity_of(expansion));
  const auto output =
      formats::create_digit_output(runtime, file, expansion.radix, expansion.places);
  ExpansionReport result = constants::expand(engine, expansion, plan(), *output);
  job.finish();
  result.report.resumed = job.resumed();
  return result;
}

std::string constant_digits(Engine& engine, const Expansion& expansion) {
  engine::Runtime& runtime = engine::Runtime::of(engine);
  const integer::Effort effort = constants::effort_of(expansion);
  const auto turn = runtime.take_turn();
  engine::ResumableJob job(runtime, constants::identity_of(expansion));
  const Report plan = integer::estimate(runtime, effort);
  std::string digits;
  constants::StringOutput output(digits, expansion.places);
  constants::expand(engine, expansion, plan, output);
  job.finish();
  return digits;
}

}  // namespace teralimb
