// example_pi [PLACES]: pi by the Chudnovskys' series and binary splitting.
//
//   426880 sqrt(10005) / pi = sum over k of (13591409 + 545140134 k) p(1)...p(k) / (q(1)...q(k))
//
// where p(k) = -(6k - 5)(2k - 1)(6k - 1) and q(k) = k^3 640320^3 / 24. Each term adds 14 digits.
// This is the plain method. `teralimb::write_constant` batches it, and is much faster.

#include <cstdint>
#include <exception>
#include <iostream>
#include <string>
#include <teralimb/teralimb.hpp>

using teralimb::Integer;

/// For a run of terms: the products of its p(k) and of its q(k), and its sum as t / q.
struct Run {
  Integer p, q, t;
};

/// Halving the run keeps the operands of each product alike in size, which is what makes it fast.
Run sum_terms(std::int64_t first, std::int64_t end) {
  if (end - first == 1) {
    const Integer k = first;
    const Integer p = first == 0 ? 1 : -(6 * k - 5) * (2 * k - 1) * (6 * k - 1);
    const Integer q = first == 0 ? 1 : k * k * k * 10'939'058'860'032'000;
    return {p, q, p * (13'591'409 + 545'140'134 * k)};
  }
  const std::int64_t middle = (first + end) / 2;
  const Run left = sum_terms(first, middle);
  const Run right = sum_terms(middle, end);
  return {left.p * right.p, left.q * right.q, left.t * right.q + left.p * right.t};
}

int main(int argc, char** argv) try {
  constexpr std::int64_t kGuardPlaces = 20;  // that take the rounding errors
  const std::int64_t places = argc > 1 ? std::stoll(argv[1]) : 100;
  if (places < 1) throw std::out_of_range("PLACES must be 1 or more");
  const std::int64_t working_places = places + kGuardPlaces;

  const Run sum = sum_terms(0, working_places / 14 + 2);
  // Reals are integers here, scaled by 10^working_places.
  const Integer root = sqrt(10'005 * teralimb::pow(10, 2 * working_places));
  const Integer pi = 426'880 * root * sum.q / sum.t;

  std::cout << "3." << pi.to_string().substr(1, places) << '\n';
} catch (const std::exception& error) {
  std::cerr << "example_pi [PLACES]: " << error.what() << '\n';
  return 1;
}
