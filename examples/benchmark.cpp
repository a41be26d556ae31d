// Times products of a few sizes against GMP. A wrong product would throw.

#include <iostream>
#include <teralimb/teralimb.hpp>

int main() try {
  teralimb::BenchmarkSettings settings;
  settings.sizes = {1 << 12, 1 << 14, 1 << 16};
  settings.columns = {"ram", "gmp"};

  for (const teralimb::BenchmarkRow& row : teralimb::benchmark_multiply(settings)) {
    const teralimb::Timing& ours = row.timings[0];
    const teralimb::Timing& gmp = row.timings[1];
    std::cout << row.size << " limbs: " << 1e3 * ours.median_seconds << " ms on " << ours.backend
              << ", " << gmp.median_seconds / ours.median_seconds << " times GMP's speed\n";
  }
} catch (const teralimb::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
