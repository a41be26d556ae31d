// Multiplies polynomials over the integers, and in a ring that lattice cryptography uses.

#include <cstdint>
#include <iostream>
#include <teralimb/teralimb.hpp>
#include <vector>

int main() try {
  teralimb::Engine engine;

  // (1 - 2x + 3x^2)(4 + 5x). Coefficients this small fit the low word of their 192 bits.
  const std::vector<std::int64_t> a = {1, -2, 3};
  const std::vector<std::int64_t> b = {4, 5};
  std::vector<teralimb::Int192> product(a.size() + b.size() - 1);
  teralimb::multiply_polynomials(engine, product, a, b);
  std::vector<std::int64_t> low_words;
  for (const teralimb::Int192& coefficient : product) {
    std::cout << low_words.emplace_back(static_cast<std::int64_t>(coefficient[0])) << ' ';
  }

  // The square of 1 + x + ... + x^255, modulo 3329 and x^256 + 1.
  constexpr std::uint64_t kModulus = 3329;
  const std::vector<std::uint64_t> ones(256, 1);
  std::vector<std::uint64_t> square(ones.size());
  teralimb::multiply_polynomials(engine, square, ones, ones, kModulus,
                                 {teralimb::Wrap::negacyclic});
  std::cout << '\n' << square.front() << " + ... + " << square.back() << " x^255\n";

  const bool right = low_words == std::vector<std::int64_t>{4, -3, 2, 15} &&
                     square.front() == kModulus - 254 && square.back() == 256;
  return right ? 0 : 1;
} catch (const teralimb::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
