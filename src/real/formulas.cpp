#include "src/real/formulas.hpp"

#include <algorithm>
#include <cmath>

#include "src/integer/approximate.hpp"
#include "src/integer/powers.hpp"
#include "src/real/splitting.hpp"

namespace teralimb::real {
namespace {

using integer::Integers;

/// Enough for the error of `sum_to_precision` not to show.
constexpr Word kSpareBits = 128;
constexpr double kRootProducts = 2.4;
constexpr double kSqrt2Products = 1.7;
constexpr double kDivisionProducts = 2.6;

/// Pi is a rational number over the root of this.
constexpr Word kPiSquare = 10005;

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
    if (integer::factorial_bits(static_cast<double>(count + step)) <
        static_cast<double>(bits) * (1 + 0x1p-40) + 8)
      count += step;
  }
  return checked_terms({.q = {{1, 0}}}, 1, 3 + count);
}

/// Products of the lowest levels cost less for each limb.
double series_products(const Terms& terms, Word bits) {
  constexpr double kMeanCost = 0.65;
  return kMeanCost * series_work(terms) / (static_cast<double>(bits) / 32);
}

void enter(job::Job* job, std::string_view phase) {
  if (job != nullptr) job->enter(phase);
}

/// 426880 sqrt(10005) is 426880 * 10005 over that root.
Integer pi(Word bits, job::Job* job) {
  Integer quotient = integer::memo({"pi sqrt(10005)", {bits}}, [&] {
    enter(job, "series");
    Node sum = chudnovsky_sum(bits);
    enter(job, "division");
    sum.t = integer::add_shifted(sum.t, 0, sum.q * 13591409, sum.q_shift);
    sum.q *= Word{426880} * kPiSquare;
    return Integers{integer::approximate_quotient(sum.q, bits + sum.q_shift, sum.t)};
  })[0];
  enter(job, "root");
  return integer::divided_by_root(std::move(quotient), kPiSquare);
}

Integer e(Word bits, job::Job* job) {
  enter(job, "series");
  Node sum = sum_to_precision(e_terms(bits), bits + kSpareBits);
  enter(job, "division");
  sum.t = integer::add_shifted(sum.t, 0, sum.q, sum.q_shift);
  const Word shift = bits - std::min(bits, sum.q_shift);
  return integer::approximate_quotient(sum.t, shift, sum.q << (sum.q_shift + shift - bits));
}

}  // namespace

Integer compute(Constant constant, Word bits, job::Job* job) {
  return integer::memo(constant_name(constant, bits), [&]() -> Integers {
    if (constant == Constant::sqrt2) {
      enter(job, "root");
      return {integer::inverse_root(2, bits + 1)};
    }
    if (const auto found =
            job != nullptr ? job->find(fraction_name(constant, bits)) : std::nullopt) {
      enter(job, "division");
      const Integers fraction = integer::from_value(*found);
      return {fraction[0] / fraction[1]};
    }
    return {constant == Constant::pi ? pi(bits, job) : e(bits, job)};
  })[0];
}

Node chudnovsky_sum(Word bits) { return sum_to_precision(pi_terms(bits), bits + kSpareBits); }

double products_for(Constant constant, Word bits) {
  if (constant == Constant::sqrt2) return kSqrt2Products;
  if (constant == Constant::e) return series_products(e_terms(bits), bits) + kDivisionProducts;
  return series_products(pi_terms(bits), bits) + kRootProducts + kDivisionProducts;
}

std::vector<std::string> checked_parts(Constant constant) {
  if (constant == Constant::sqrt2) return {"the root"};
  if (constant == Constant::e) return {"the series", "the division"};
  return {"the series", "the root", "the division"};
}

}  // namespace teralimb::real
