#include "src/constants/formulas.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "src/constants/splitting.hpp"
#include "src/engine/repeated_fault.hpp"
#include "src/journal/journal.hpp"

namespace teralimb::constants {
namespace {

using kernels::Wide;

/// Enough for the error of `sum_to_precision` not to show.
constexpr Word kSpareBits = 128;
constexpr double kRootProducts = 2.7;
constexpr double kDivisionProducts = 3;

/// The Chudnovskys': 426880 sqrt(10005) / pi is 13591409 plus these.
Terms pi_terms(Word bits) {
  const Series series{.a = {13591409, 545140134},
                      .p = {{-6, 5}, {2, -1}, {6, -1}},
                      .q = {{1, 0}, {1, 0}, {1, 0}, {0, 10939058860032000}}};
  // Each gains over 47.11 bits.
  const auto count = static_cast<Word>(static_cast<double>(bits) / 47.11) / 2 * 2 + 4;
  return checked_terms(series, 1, 1 + count);
}

/// e - 1 is the sum of 1 / k!.
Terms e_terms(Word bits) {
  Word count = 0;
  for (Word step = Word{1} << 60; step >= 2; step /= 2) {
    if (factorial_bits(count + step) < static_cast<double>(bits) * (1 + 0x1p-40) + 8) count += step;
  }
  return checked_terms({.q = {{1, 0}}}, 1, 3 + count);
}

/// Products of the lowest levels cost less for each limb.
double series_products(const Terms& terms, Word bits) {
  constexpr double kMeanCost = 0.65;
  return kMeanCost * series_work(terms) / (static_cast<double>(bits) / 32);
}

Node series(const Terms& terms, Word bits, integer::Job& job) {
  job.enter("series", series_products(terms, bits), series_work(terms));
  return sum_to_precision(terms, bits + kSpareBits);
}

Integer root_of(Word square, Word bits, integer::Job& job) {
  job.enter("root", kRootProducts);
  return sqrt(Integer(square) << 2 * bits);
}

Integer pi(Word bits, integer::Job& job) {
  Node sum = series(pi_terms(bits), bits, job);
  sum.t += sum.q * 13591409 << sum.q_shift;
  Integer dividend = root_of(Word{426880} * 426880 * 10005, bits, job);
  job.enter("division", 1 + kDivisionProducts);
  dividend *= std::exchange(sum.q, 0);
  dividend <<= sum.q_shift;
  return dividend / sum.t;
}

Integer e(Word bits, integer::Job& job) {
  Node sum = series(e_terms(bits), bits, job);
  job.enter("division", kDivisionProducts);
  sum.t <<= bits - sum.q_shift;
  return std::exchange(sum.t, 0) / sum.q + (Integer(1) << bits);
}

/// The 128 bits of pi from `bit` on, to within 8 units for each term.
Wide bellard_bits(integer::Workbench& bench, Word bit) {
  const Word terms = kernels::pi_bit_terms(bit);
  const Word piece = bench.on_gpu() ? 1 << 25 : bench.threads() << 18;
  Wide sum = 0;
  for (Word first = 0; first < terms; first += piece) {
    const Word count = std::min(piece, terms - first);
    std::array<Word, 2> part{};
    bench.step(part, [&] {
      bench.run(bench.tier(), {}, [&](const integer::Desk& desk) {
        const Wide found = desk.kernels.pi_bits(bit, first, count);
        part = {static_cast<Word>(found), static_cast<Word>(found >> 64)};
      });
    });
    sum += Wide{part[1]} << 64 | part[0];
    bench.tick(bench.home().meter.expected_work * static_cast<double>(count) /
               static_cast<double>(terms));
  }
  return sum;
}

}  // namespace

Integer compute(Constant constant, Word bits, integer::Job& job) {
  if (constant == Constant::sqrt2) return root_of(2, bits, job);
  return constant == Constant::pi ? pi(bits, job) : e(bits, job);
}

double products_for(Constant constant, Word bits) {
  if (constant == Constant::sqrt2) return kRootProducts;
  if (constant == Constant::e) return series_products(e_terms(bits), bits) + kDivisionProducts;
  return series_products(pi_terms(bits), bits) + kRootProducts + 1 + kDivisionProducts;
}

std::vector<std::string> checked_parts(Constant constant) {
  if (constant == Constant::sqrt2) return {"the root"};
  if (constant == Constant::e) return {"the series", "the division"};
  return {"the series", "the root", "the division"};
}

void verify_pi(const Integer& pi, Word bits, Word end_bit) {
  const Word bit = std::max<Word>(end_bit, 64) - 64;
  std::array<Word, 2> window{};
  (low_bits(pi, bits - bit) >> (bits - bit - 128)).to_limbs(window);

  integer::Calculation calculation(bits / 64, kVerifyProducts, pi);
  integer::Workbench& bench = calculation.bench();
  bool differs = false;
  try {
    retry_once(bench, [&] {
      differs = false;
      const Wide difference = (Wide{window[1]} << 64 | window[0]) - bellard_bits(bench, bit);
      differs = std::min(difference, -difference) > Wide{8} * (kernels::pi_bit_terms(bit) + 1);
      if (!differs) return;
      throw Error(ErrorCode::wrong_result,
                  "the last bits of pi are not those that Bellard's formula gives, which points to "
                  "faulty RAM, disk or GPU; run it again, and report it if it recurs");
    });
  } catch (const engine::RepeatedFault&) {
    // The fault got past the residues, so there is no telling which checkpoint is free of it.
    if (differs && bench.runtime().journal() != nullptr) bench.runtime().journal()->finish();
    throw;
  }
}

}  // namespace teralimb::constants
