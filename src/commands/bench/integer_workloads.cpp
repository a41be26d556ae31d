// Benchmarks of `Integer` and of pi, whose data lies wherever the engine keeps it.

#include <map>
#include <string>
#include <utility>

#include "src/commands/bench/batch_gcd_baseline.hpp"
#include "src/commands/bench/driver.hpp"
#include "src/commands/bench/integer_checks.hpp"
#include "src/commands/bench/mpfr_baseline.hpp"
#include "src/commands/random_number.hpp"
#include "src/commands/ring.hpp"
#include "src/integer/exchange.hpp"
#include "src/integer/heap_numbers.hpp"
#include "src/integer/large.hpp"
#include "src/natural/cost.hpp"
#include "src/natural/estimate.hpp"
#include "src/natural/trees.hpp"
#include "src/product/state.hpp"
#include "teralimb/constants.hpp"
#include "teralimb/modulus.hpp"
#include "teralimb/trees.hpp"

namespace teralimb::bench {
namespace {

/// By column. Each times one size.
using Timers = std::vector<std::pair<std::string, std::function<Timing(std::uint64_t)>>>;

Integer random_integer(std::uint64_t limbs, std::uint64_t seed) {
  const commands::RandomNumber number(limbs * sizeof(std::uint64_t), seed);
  return integer::make_integer(limbs, false, [&](storage::Store& store) {
    std::vector<std::uint64_t> piece;
    for (std::uint64_t first = 0; first < limbs; first += piece.size()) {
      piece.resize(std::min<std::uint64_t>(limbs - first, 1 << 16));
      for (std::uint64_t i = 0; i < piece.size(); ++i) piece[i] = number.limb(first + i);
      store.write(first * sizeof(std::uint64_t), std::as_bytes(std::span(piece)));
    }
  });
}

/// Of exactly so many bits.
Integer random_bits(std::uint64_t bits, std::uint64_t seed) {
  return low_bits(random_integer(bits / 64 + 1, seed), bits) | Integer(1) << (bits - 1);
}

/// Two numbers of about so many limbs, and a factor that they share.
std::array<Integer, 3> planted_pair(std::uint64_t limbs) {
  const Integer common = random_bits(32, 3);
  return {random_bits(64 * limbs - 32, 1) * common, random_bits(64 * limbs - 32, 2) * common,
          common};
}

class IntegerBench {
 public:
  IntegerBench(std::string operation, const BenchmarkSettings& settings, const Options& options)
      : operation_(std::move(operation)), settings_(settings), engine_(options), scope_(engine_) {}

  std::vector<BenchmarkRow> run(const Timers& timers) {
    std::vector<std::string> all;
    for (const auto& timer : timers) all.push_back(timer.first);
    const BenchmarkSettings complete = validated(settings_, operation_, all);
    if (complete.batch != 1) {
      throw Error(ErrorCode::invalid_argument, operation_ + " has no batches to time");
    }
    start_gpu(engine_);
    const std::map by_column(timers.begin(), timers.end());
    std::vector<BenchmarkRow> rows;
    for (const std::uint64_t size : complete.sizes) {
      BenchmarkRow& row = rows.emplace_back(BenchmarkRow{operation_, "", size, 1, {}});
      for (const std::string& column : complete.columns) {
        column_ = column;
        row.timings.emplace_back(by_column.at(column)(size)).column = column;
      }
      if (complete.on_row) complete.on_row(row);
    }
    return rows;
  }

  Timing time_product(std::uint64_t limbs) {
    const Integer a = random_integer(limbs, 1);
    const Integer b = random_integer(limbs, 2);
    Timing timing = time_on(limbs, [&] { return a * b; });
    require(is_product_plus(a * b, a, b, 0, threads()), limbs);
    return timing;
  }

  Timing time_division(std::uint64_t limbs) {
    const Integer a = random_integer(2 * limbs, 1);
    const Integer b = random_integer(limbs, 2);
    Timing timing = time_on(limbs, [&] { return divide(a, b); });
    const Division result = divide(a, b);
    require(
        is_product_plus(a, result.quotient, b, result.remainder, threads()) && result.remainder < b,
        limbs);
    return timing;
  }

  Timing time_root(std::uint64_t limbs) {
    const Integer x = random_integer(2 * limbs, 1);
    Timing timing = time_on(limbs, [&] { return sqrt(x); });
    const Integer root = sqrt(x);
    const Integer rest = x - root * root;
    require(is_product_plus(x, root, root, rest, threads()) && rest <= root << 1, limbs);
    return timing;
  }

  Timing time_decimal(std::uint64_t limbs) {
    const Integer x = random_integer(limbs, 1);
    std::uint64_t digits = 0;
    Timing timing = time_on(limbs, [&] {
      digits = 0;
      x.write([&](std::string_view text) { digits += text.size(); });
    });
    DecimalCheck check(threads());
    x.write([&](std::string_view text) {
      check.add(text);
      digits -= text.size();
    });
    require(check.equals(x) && digits == 0, limbs);
    return timing;
  }

  Timing time_gcd(std::uint64_t limbs) {
    const std::array<Integer, 3> x = planted_pair(limbs);
    Integer divisor;
    Timing timing = time_on(limbs, [&] { divisor = gcd(x[0], x[1]); });
    require(x[0] % divisor == 0 && x[1] % divisor == 0 && divisor % x[2] == 0, limbs);
    require_agreement(integer::low_limb(divisor), limbs);
    return timing;
  }

  Timing time_gmp_gcd(std::uint64_t limbs) {
    if (limbs > settings_.gmp_limit)
      return not_run("above the limit of " + std::to_string(settings_.gmp_limit) + " limbs");
    const std::array<Integer, 3> x = planted_pair(limbs);
    const mpz_class a = integer::to_gmp(x[0]);
    const mpz_class b = integer::to_gmp(x[1]);
    mpz_class divisor;
    Timing timing = time([&] { divisor = gcd(a, b); });
    timing.backend = "gmp";
    require_agreement(divisor.get_ui(), limbs);
    return timing;
  }

  Timing time_square(std::uint64_t bits) {
    const Integer x = random_bits(bits, 1);
    Timing timing = time_on(x.limbs(), [&] { return x * x; });
    require(is_product_plus(x * x, x, x, 0, threads()), bits);
    return timing;
  }

  /// Each squaring is of the last one's result, less `less`.
  Timing time_squarings(const Integer& value, int less) {
    const Modulus modulus(value);
    Integer x = modulus.reduce(random_bits(value.bits(), 1));
    Timing timing = time_on(value.limbs(), [&] {
      x = modulus.square(x);
      if (less != 0) x -= less;
    });
    const Integer square = x * x;
    const Integer rest = modulus.square(x);
    require(rest < value && is_product_plus(square, square / value, value, rest, threads()),
            value.bits());
    return timing;
  }

  /// `write_constant` checks its own digits.
  Timing time_pi(std::uint64_t places) {
    ExpansionReport result;
    Timing timing = time([&] {
      result = write_constant(engine_, {"/dev/null", "dec"}, {Constant::pi, places});
    });
    timing.backend = result.report.backend;
    require_agreement(result.digit_hash, places);
    return timing;
  }

  Timing time_mpfr(std::uint64_t places) {
    if (places > settings_.mpfr_limit) {
      return not_run("above the limit of " + std::to_string(settings_.mpfr_limit) + " digits");
    }
    if (const std::string why = why_no_mpfr(); !why.empty()) return not_run(why);
    std::string digits;
    Timing timing = time([&] { digits = mpfr_pi_digits(places); });
    timing.backend = "mpfr";
    const commands::Ring ring{(std::uint64_t{1} << 61) - 1};
    std::uint64_t hash = 0;
    for (const char digit : digits) hash = ring.multiply(hash, 10, digit - '0');
    require_agreement(hash, places);
    return timing;
  }

  Timing time_batch_gcd(std::uint64_t count) {
    const auto integers_of = [](const std::vector<mpz_class>& numbers) {
      std::vector<Integer> integers;
      integers.reserve(numbers.size());
      for (const mpz_class& x : numbers) integers.push_back(integer::from_gmp(x));
      return integers;
    };
    const PlantedKeys planted(count);
    const std::vector<Integer> keys = integers_of(planted.keys);
    std::vector<Integer> shared;
    Timing timing = time([&] { shared = batch_gcd(keys); });
    require(shared == integers_of(planted.shared), count);
    natural::Census census;
    for (const Integer& key : keys) census.add(key.bits());
    timing.backend =
        natural::estimate(product::state_of(engine_),
                          tree_cost(product::state_of(engine_).options, census, true), {})
            .report.backend;
    return timing;
  }

  Timing time_gmp_batch_gcd(std::uint64_t count) {
    if (count * PlantedKeys::kLimbs > settings_.gmp_limit)
      return not_run("above the limit of " + std::to_string(settings_.gmp_limit) + " limbs");
    const PlantedKeys planted(count);
    std::vector<mpz_class> shared;
    Timing timing = time([&] { shared = gmp_batch_gcd(planted.keys); });
    timing.backend = "gmp";
    require(shared == planted.shared, count);
    return timing;
  }

 private:
  unsigned threads() { return product::state_of(engine_).options.threads; }

  template <typename Work>
  Timing time(Work work) {
    return time_loops({loop_of(work)}, settings_).front();
  }

  template <typename Work>
  Timing time_on(std::uint64_t limbs, Work work) {
    Timing timing = time(work);
    product::EngineState& state = product::state_of(engine_);
    const bool is_small = 2 * limbs <= integer::kSmallLimbs;
    timing.backend =
        is_small ? "gmp"
                 : natural::estimate(state, {limbs, 1, 4}, {.margin = natural::Margin::advised})
                       .report.backend;
    return timing;
  }

  void require(bool is_right, std::uint64_t size) const {
    if (!is_right) throw wrong_result(operation_, size, column_);
  }

  void require_agreement(std::uint64_t digest, std::uint64_t size) {
    require(digests_.try_emplace(size, digest).first->second == digest, size);
  }

  std::string operation_;
  const BenchmarkSettings& settings_;
  Engine engine_;
  EngineScope scope_;
  std::string column_;
  /// By size, from whichever column came first.
  std::map<std::uint64_t, std::uint64_t> digests_;
};

}  // namespace
}  // namespace teralimb::bench

namespace teralimb {

using bench::IntegerBench;

std::vector<BenchmarkRow> benchmark_arithmetic(const BenchmarkSettings& settings,
                                               Arithmetic arithmetic, const Options& options) {
  const auto [name, time] =
      arithmetic == Arithmetic::divide ? std::pair("div", &IntegerBench::time_division)
      : arithmetic == Arithmetic::sqrt ? std::pair("sqrt", &IntegerBench::time_root)
                                       : std::pair("decimal", &IntegerBench::time_decimal);
  IntegerBench bench(name, settings, options);
  return bench.run({{name, std::bind_front(time, &bench)},
                    {"mul", std::bind_front(&IntegerBench::time_product, &bench)}});
}

std::vector<BenchmarkRow> benchmark_gcd(const BenchmarkSettings& settings, const Options& options) {
  IntegerBench bench("gcd", settings, options);
  return bench.run({{"gcd", std::bind_front(&IntegerBench::time_gcd, &bench)},
                    {"gmp", std::bind_front(&IntegerBench::time_gmp_gcd, &bench)}});
}

std::vector<BenchmarkRow> benchmark_modulus(const BenchmarkSettings& settings,
                                            const Options& options) {
  using Bits = std::uint64_t;
  if (std::ranges::any_of(settings.sizes, [](Bits bits) { return bits < 16; }))
    throw Error(ErrorCode::invalid_argument, "modulus has no sizes below 16 bits");
  IntegerBench bench("modulus", settings, options);
  return bench.run(
      {{"square", std::bind_front(&IntegerBench::time_square, &bench)},
       {"general", [&](Bits n) { return bench.time_squarings(bench::random_bits(n, 2), 0); }},
       {"mersenne", [&](Bits n) { return bench.time_squarings((Integer(1) << n) - 1, 0); }},
       {"proth", [&](Bits n) { return bench.time_squarings((Integer(12345) << (n - 14)) + 1, 0); }},
       {"lucas", [&](Bits n) { return bench.time_squarings((Integer(1) << n) - 1, 2); }}});
}

std::vector<BenchmarkRow> benchmark_pi(const BenchmarkSettings& settings, const Options& options) {
  IntegerBench bench("pi", settings, options);
  return bench.run({{"pi", std::bind_front(&IntegerBench::time_pi, &bench)},
                    {"mpfr", std::bind_front(&IntegerBench::time_mpfr, &bench)}});
}

std::vector<BenchmarkRow> benchmark_batch_gcd(const BenchmarkSettings& settings,
                                              const Options& options) {
  IntegerBench bench("batch-gcd", settings, options);
  return bench.run({{"batch-gcd", std::bind_front(&IntegerBench::time_batch_gcd, &bench)},
                    {"gmp", std::bind_front(&IntegerBench::time_gmp_batch_gcd, &bench)}});
}

}  // namespace teralimb
