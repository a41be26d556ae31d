// Multiplies two numbers of 8 MiB with working memory of 16 MiB.

#include <algorithm>
#include <cstdint>
#include <iostream>
#include <teralimb/teralimb.hpp>
#include <vector>

int main() try {
  constexpr std::size_t kLimbs = 1 << 20;
  constexpr std::uint64_t kOnes = ~std::uint64_t{0};

  // With B = 2^(64 kLimbs), these are B - 1 and B + 1. The low limb comes first.
  const std::vector<std::uint64_t> a(kLimbs, kOnes);
  std::vector<std::uint64_t> b(kLimbs + 1);
  b.front() = b.back() = 1;

  teralimb::Options options;
  options.memory = 16 << 20;
  teralimb::Engine engine(options);

  std::vector<std::uint64_t> product(a.size() + b.size());
  engine.multiply(product, a, b);

  const teralimb::Report report = engine.last_report();
  std::cout << "back end " << report.backend << ", strategy " << report.strategy << ", "
            << report.measured.memory << " bytes of working memory\n";

  const bool right = product.back() == 0 && std::all_of(product.begin(), product.end() - 1,
                                                        [](auto limb) { return limb == kOnes; });
  std::cout << "(B - 1)(B + 1) " << (right ? "is" : "is not") << " B^2 - 1\n";
  return right ? 0 : 1;
} catch (const teralimb::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
