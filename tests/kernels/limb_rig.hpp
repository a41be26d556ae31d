#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <list>

#include "kernels/limb_kernels.hpp"
#include "tests/kernels/reference.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/gpu_limbs.hpp"

namespace teralimb::test {

/// Drives one back end. Buffers are aligned only as words are, and have guards on both sides.
class LimbKernelsTest : public testing::TestWithParam<LimbBackend> {
 protected:
  /// What a buffer holds until it is written.
  static constexpr Word kUntouched = 0x7ff4'dead'beef'cafe;

  void SetUp() override {
    kernels_ = GetParam().make_kernels();
    if (!kernels_) GTEST_SKIP() << GetParam().name << " cannot run here";
    kernels_->bind({nullptr, GetParam().threads});
  }
  void TearDown() override { release(); }

  /// Sizes that only a real GPU has time for.
  static Word on_gpu(Word large, Word otherwise) { return GetParam().gpu ? large : otherwise; }

  Word* upload(const Words& words) {
    Buffer& buffer = buffers_.emplace_back();
    buffer.words.assign(words.size() + 2 * kGuardWords, kUntouched);
    std::copy(words.begin(), words.end(), buffer.words.begin() + kGuardWords);
    if (GetParam().gpu) buffer.gpu = std::make_unique<GpuLimbs>(buffer.words);
    buffer.data = (buffer.gpu ? buffer.gpu->span().data() : buffer.words.data()) + kGuardWords;
    return buffer.data;
  }
  Word* allocate(Word words) { return upload(Words(words, kUntouched)); }

  /// The whole of the buffer that starts at `data`.
  Words download(const Word* data) {
    const auto starts_there = [&](const Buffer& buffer) { return buffer.data == data; };
    const Words& words = refresh(*std::find_if(buffers_.begin(), buffers_.end(), starts_there));
    return {words.begin() + kGuardWords, words.end() - kGuardWords};
  }

  /// Checks the guards, and frees every buffer.
  void release() {
    const Words guard(kGuardWords, kUntouched);
    for (Buffer& buffer : buffers_) {
      const Words& words = refresh(buffer);
      EXPECT_TRUE(same_limbs({words.begin(), words.begin() + kGuardWords}, guard)) << "before";
      EXPECT_TRUE(same_limbs({words.end() - kGuardWords, words.end()}, guard)) << "after";
    }
    buffers_.clear();
  }

  /// Numbers of one length, with a gap after each. A single one serves every item.
  kernels::Limbs upload_items(const std::vector<Words>& numbers) {
    const Word limbs = numbers.front().size();
    return {upload(with_gaps(numbers)), limbs, numbers.size() == 1 ? 0 : limbs + 1, numbers.size()};
  }
  kernels::Target allocate_items(Word limbs, Word items) {
    return {allocate((limbs + 1) * items), limbs, limbs + 1, items};
  }
  /// Whether the items are these, modulo their size, and the gaps between them are untouched.
  testing::AssertionResult holds(const kernels::Target& out, const std::vector<mpz_class>& values) {
    std::vector<Words> numbers;
    for (mpz_class value : values) {
      mpz_fdiv_r_2exp(value.get_mpz_t(), value.get_mpz_t(), 64 * out.limbs);
      numbers.push_back(to_fields(value, out.limbs));
    }
    return same_limbs(download(out.data), with_gaps(numbers));
  }

  /// Random limbs, long runs, ones or zeros.
  Words any_limbs(Word limbs) {
    const Word kind = below(8);
    if (kind < 3) return random_limbs(limbs, random);
    return kind < 6 ? long_runs(limbs, random) : Words(limbs, kind == 6 ? ~Word{0} : 0);
  }
  std::vector<Words> any_items(Word limbs, Word items) {
    std::vector<Words> numbers(items);
    for (Words& number : numbers) number = any_limbs(limbs);
    return numbers;
  }
  Word below(Word bound) { return random() % bound; }

  kernels::LimbKernels& kernels() { return *kernels_; }

  std::mt19937_64 random{1};

 private:
  static constexpr Word kGuardWords = 33;

  struct Buffer {
    Words words;
    std::unique_ptr<GpuLimbs> gpu;
    Word* data = nullptr;
  };

  const Words& refresh(Buffer& buffer) {
    kernels_->finish();
    if (buffer.gpu) buffer.words = buffer.gpu->download();
    return buffer.words;
  }

  static Words with_gaps(const std::vector<Words>& numbers) {
    Words words;
    for (const Words& number : numbers) {
      words.insert(words.end(), number.begin(), number.end());
      words.push_back(kUntouched);
    }
    return words;
  }

  std::list<Buffer> buffers_;
  std::unique_ptr<kernels::LimbKernels> kernels_;
};

}  // namespace teralimb::test
