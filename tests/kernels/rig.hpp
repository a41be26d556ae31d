#pragma once

#include <gtest/gtest.h>

#include "tests/kernels/reference.hpp"
#include "tests/support/backends.hpp"

namespace teralimb::test {

/// Drives one back end. Residues go in through `unpack` and come out through `pack`, so no test
/// knows their form. Every buffer has a guard after it, which is checked at the end of the test.
class KernelsTest : public testing::TestWithParam<Backend> {
 public:
  /// What a buffer holds until it is written.
  static constexpr Word kUntouched = 0x7ff4'dead'beef'cafe;

  void SetUp() override;
  void TearDown() override;

  /// Gives the kernels exactly the workspace that they ask for.
  void bind(const kernels::Matrix& matrix, unsigned threads = 1);
  /// One count only, where threads mean nothing.
  [[nodiscard]] static std::vector<unsigned> thread_counts();

  Word* allocate(Word words);
  Word* upload(std::span<const Word> words);
  Words download(const Word* data, Word words);

  /// The planes have a gap between them.
  kernels::Planes allocate_planes(Word count, unsigned first_prime = 0,
                                  unsigned primes = kernels::kPrimes);
  kernels::Planes upload(const Residues& residues);
  Residues download(const kernels::Planes& planes, Word count);

  kernels::Kernels& kernels() { return *kernels_; }
  std::mt19937_64& random() { return random_; }

 private:
  struct Buffer {
    std::shared_ptr<Word> memory;
    Word words;
  };

  std::vector<Buffer> buffers_;
  std::unique_ptr<kernels::Kernels> kernels_;
  std::mt19937_64 random_{1};
};

/// Names the first difference, not thousands of words.
testing::AssertionResult same(const Words& actual, const Words& expected);
testing::AssertionResult same(const Residues& actual, const Residues& expected);

std::string describe(const kernels::Matrix& matrix);
std::string describe(const kernels::Rows& rows);

}  // namespace teralimb::test
