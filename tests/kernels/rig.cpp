#include "tests/kernels/rig.hpp"

#include <algorithm>

#include "tests/support/numbers.hpp"

namespace teralimb::test {
namespace {

using kernels::kResidueBits;
using kernels::packed_words;

constexpr Word kGuardWords = 64;

}  // namespace

INSTANTIATE_TEST_SUITE_P(Host, KernelsTest, testing::ValuesIn(host_backends()),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Gpu, KernelsTest, testing::ValuesIn(gpu_backends()),
                         testing::PrintToStringParamName());

void KernelsTest::SetUp() {
  kernels_ = GetParam().make_kernels();
  if (!kernels_) GTEST_SKIP() << GetParam().name << " cannot run here";
}

void KernelsTest::TearDown() {
  for (const Buffer& buffer : buffers_) {
    EXPECT_TRUE(same(download(buffer.memory.get() + buffer.words, kGuardWords),
                     Words(kGuardWords, kUntouched)))
        << "past a buffer of " << buffer.words << " words";
  }
}

void KernelsTest::bind(const kernels::Matrix& matrix, unsigned threads) {
  const Word bytes = GetParam().workspace_bytes(matrix, threads);
  kernels_->bind({allocate(kernels::ceil_div(bytes, sizeof(Word))), threads});
}

std::vector<unsigned> KernelsTest::thread_counts() {
  if (GetParam().threaded) return {1, 2, 3, 7};
  return {1};
}

Word* KernelsTest::allocate(Word words) {
  buffers_.push_back({GetParam().allocate(words + kGuardWords), words});
  Word* data = buffers_.back().memory.get();
  std::fill_n(data, words + kGuardWords, kUntouched);
  return data;
}

Word* KernelsTest::upload(std::span<const Word> words) {
  Word* data = allocate(words.size());
  std::copy(words.begin(), words.end(), data);
  return data;
}

Words KernelsTest::download(const Word* data, Word words) {
  kernels_->finish();
  return {data, data + words};
}

kernels::Planes KernelsTest::allocate_planes(Word count, unsigned first_prime, unsigned primes) {
  const Word stride = count + kernels::kColumnUnit;
  return {allocate((primes - 1) * stride + count), stride, first_prime, primes};
}

kernels::Planes KernelsTest::upload(const Residues& residues) {
  const Word count = residues.planes.front().size();
  const kernels::Planes planes =
      allocate_planes(count, residues.first_prime, residues.planes.size());
  for (unsigned k = 0; k < planes.primes; ++k) {
    const Words packed =
        to_fields(from_fields(residues.planes[k], kResidueBits), packed_words(count));
    kernels_->unpack(upload(packed), count, planes.first_prime + k,
                     planes.data + k * planes.stride);
  }
  return planes;
}

Residues KernelsTest::download(const kernels::Planes& planes, Word count) {
  Residues residues{planes.first_prime, {}};
  Word* packed = allocate(packed_words(count));
  for (unsigned k = 0; k < planes.primes; ++k) {
    kernels_->pack(planes.data + k * planes.stride, count, planes.first_prime + k, packed);
    residues.planes.push_back(
        to_fields(from_fields(download(packed, packed_words(count))), count, kResidueBits));
  }
  return residues;
}

testing::AssertionResult same(const Words& actual, const Words& expected) {
  return same_limbs(actual, expected);
}

testing::AssertionResult same(const Residues& actual, const Residues& expected) {
  for (unsigned k = 0; k < expected.planes.size(); ++k) {
    testing::AssertionResult result = same(actual.planes.at(k), expected.planes[k]);
    if (!result) return result << ", modulo prime " << expected.first_prime + k;
  }
  return testing::AssertionSuccess();
}

std::string describe(const kernels::Matrix& matrix) {
  return (testing::Message() << matrix.items << " x " << matrix.rows << " x " << matrix.columns
                             << " of " << matrix.bits << " bits")
      .GetString();
}

std::string describe(const kernels::Rows& rows) {
  return (testing::Message() << rows.count << " rows of " << rows.length << " from block "
                             << rows.first << " of " << rows.period << " from " << rows.base)
      .GetString();
}

}  // namespace teralimb::test
