// example_lucas_lehmer P [STEPS]: for an odd prime P, 2^P - 1 is prime exactly when P - 2 steps of
// s -> s^2 - 2 take 4 to 0 modulo it. With fewer steps it only prints the residue so far.

#include <cstdint>
#include <exception>
#include <iomanip>
#include <iostream>
#include <string>
#include <teralimb/teralimb.hpp>

using teralimb::Integer;

int main(int argc, char** argv) try {
  const std::int64_t p = argc > 1 ? std::stoll(argv[1]) : 4423;
  if (p < 3) throw std::out_of_range("P must be an odd prime");
  const std::int64_t steps = argc > 2 ? std::stoll(argv[2]) : p - 2;

  const Integer mersenne = (Integer(1) << p) - 1;
  Integer s = 4;
  for (std::int64_t step = 0; step < steps; ++step) {
    s = s * s - 2;
    // 2^p is 1 modulo 2^p - 1, so the high bits fold onto the low ones with no division.
    s = low_bits(s, p) + (s >> p);
    if (s >= mersenne) s -= mersenne;
  }

  std::cout << "low 64 bits after " << steps << " steps: " << std::setfill('0') << std::setw(16)
            << low_bits(s, 64).to_string(16) << '\n';
  if (steps == p - 2) std::cout << "2^" << p << " - 1 is " << (s == 0 ? "prime\n" : "composite\n");
} catch (const std::exception& error) {
  std::cerr << "example_lucas_lehmer P [STEPS]: " << error.what() << '\n';
  return 1;
}
