#include "teralimb/gmp.hpp"

#include <gmpxx.h>
#include <sys/mman.h>

#include <array>
#include <thread>
#include <vector>

#include "teralimb/teralimb.h"
#include "tests/support/errors.hpp"

extern "C" teralimb_status root_of_square_over(mpz_ptr x, mpz_srcptr divisor);

namespace teralimb {
namespace {

using testing::HasSubstr;
using Limbs = std::vector<std::uint64_t>;

constexpr std::array<std::uint64_t, 5> kSizes = {0, 1, 40, 2049, 9000};

mpz_ptr raw(mpz_class& x) { return x.get_mpz_t(); }

Limbs limbs_of(const mpz_class& x, std::uint64_t limbs) {
  Limbs all(limbs);
  std::copy_n(mpz_limbs_read(x.get_mpz_t()), mpz_size(x.get_mpz_t()), all.begin());
  return all;
}

class Gmp : public testing::Test {
 protected:
  void TearDown() override { teralimb_configure(0, 0, nullptr, TERALIMB_BACKEND_AUTO, 0); }

  mpz_class draw(std::uint64_t limbs, int sign = 1) {
    return sign * mpz_class(random_.get_z_bits(64 * limbs));
  }

  /// Shows `check` operands of every pair of sizes, with the signs in turn.
  template <class Check>
  void for_pairs(const Check& check) {
    int turn = 0;
    for (const std::uint64_t a_limbs : kSizes) {
      for (const std::uint64_t b_limbs : kSizes) {
        SCOPED_TRACE(std::to_string(a_limbs) + " by " + std::to_string(b_limbs));
        check(draw(a_limbs, turn % 2 == 0 ? 1 : -1), draw(b_limbs, turn % 4 < 2 ? 1 : -1));
        ++turn;
      }
    }
  }

 private:
  gmp_randclass random_{gmp_randinit_default};
};

TEST_F(Gmp, MultipliesWithSignsZeroAndAliasing) {
  for_pairs([](mpz_class a, mpz_class b) {
    const mpz_class expected = a * b;
    const mpz_class square = b * b;
    mpz_class x = 7;
    mul(raw(x), raw(a), raw(b));
    EXPECT_TRUE(x == expected);
    x = b;
    mul(raw(x), raw(a), raw(x));
    mul(raw(a), raw(a), raw(b));
    mul(raw(b), raw(b), raw(b));
    EXPECT_TRUE(x == expected && a == expected && b == square);
  });
}

TEST_F(Gmp, UsesTheEngineThatItIsGivenAndChangesNothingOnFailure) {
  mpz_class a = draw(9000);
  const mpz_class before = a;
  Options options;
  options.memory = 4096;
  Engine cramped(options);
  EXPECT_THAT([&] { mul(cramped, raw(a), raw(a), raw(a)); },
              test::fails_with(ErrorCode::memory, "budget"));
  const EngineScope scope(cramped);
  EXPECT_THAT([&] { mul(raw(a), raw(a), raw(a)); }, test::fails_with(ErrorCode::memory, "budget"));
  EXPECT_TRUE(a == before);
}

TEST_F(Gmp, ConvertsBothWays) {
  for_pairs([](mpz_class a, mpz_class b) {
    const Integer x = from_mpz(raw(a));
    EXPECT_TRUE(x.to_string(16) == a.get_str(16));
    to_mpz(raw(b), x);
    EXPECT_TRUE(a == b);
  });
}

TEST_F(Gmp, RefusesAProductTooBigForAnMpz) {
  constexpr std::uint64_t kLimbs = 1 << 30;
  void* pages = mmap(nullptr, kLimbs * 8, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(pages, MAP_FAILED);
  auto* limbs = static_cast<mp_limb_t*>(pages);
  ASSERT_EQ(mprotect(limbs + kLimbs - (1 << 13), 8 << 13, PROT_READ | PROT_WRITE), 0);
  limbs[kLimbs - 1] = ~mp_limb_t{0};
  mpz_t huge;
  mpz_roinit_n(huge, limbs, kLimbs);
  mpz_class x = 7;
  EXPECT_THAT([&] { mul(raw(x), huge, huge); },
              test::fails_with(ErrorCode::invalid_argument, "2147483648 limbs"));
  EXPECT_EQ(teralimb_mpz_mul(raw(x), huge, huge), TERALIMB_INVALID_ARGUMENT);
  EXPECT_TRUE(x == 7);
  munmap(pages, kLimbs * 8);
}

TEST_F(Gmp, WorksFromC) {
  mpz_class x = draw(9000, -1);
  mpz_class divisor = draw(3000);
  const mpz_class expected = -x / divisor;
  ASSERT_EQ(root_of_square_over(raw(x), raw(divisor)), TERALIMB_OK) << teralimb_last_error();
  EXPECT_TRUE(x == expected);
}

TEST_F(Gmp, DividesAndTakesRootsOfMpzInPlace) {
  for_pairs([](mpz_class a, mpz_class b) {
    if (b == 0) return;
    const mpz_class quotient = a / b;
    const mpz_class remainder = a % b;
    mpz_class square = abs(a);
    const mpz_class root = sqrt(square);
    const mpz_class rest = square - root * root;
    EXPECT_EQ(teralimb_mpz_tdiv_qr(raw(b), raw(a), raw(a), raw(b)), TERALIMB_OK);
    EXPECT_TRUE(b == quotient && a == remainder);
    EXPECT_EQ(teralimb_mpz_sqrtrem(raw(a), raw(square), raw(square)), TERALIMB_OK);
    EXPECT_TRUE(a == root && square == rest);
  });
}

TEST_F(Gmp, ComputesOnLimbsOverItsInputs) {
  for_pairs([](mpz_class a, mpz_class b) {
    a = abs(a);
    b = abs(b);
    const std::uint64_t m = mpz_size(raw(a));
    const std::uint64_t n = mpz_size(raw(b));
    const Limbs second = limbs_of(b, n);
    Limbs x = limbs_of(a, m + n);
    EXPECT_EQ(teralimb_mul(x.data(), x.data(), m, second.data(), n), TERALIMB_OK);
    EXPECT_TRUE(x == limbs_of(a * b, m + n));

    const mpz_class root = sqrt(a);
    Limbs rest(m / 2 + 1, 7);
    x = limbs_of(a, m);
    EXPECT_EQ(teralimb_sqrtrem(x.data(), rest.data(), x.data(), m), TERALIMB_OK);
    x.resize((m + 1) / 2);
    EXPECT_TRUE(x == limbs_of(root, x.size()) && rest == limbs_of(a - root * root, rest.size()));

    if (n == 0 || m < n) return;
    Limbs quotient(m - n + 1, 7);
    x = limbs_of(a, m);
    EXPECT_EQ(teralimb_tdiv_qr(quotient.data(), x.data(), x.data(), m, second.data(), n),
              TERALIMB_OK);
    x.resize(n);
    EXPECT_TRUE(quotient == limbs_of(a / b, quotient.size()) && x == limbs_of(a % b, n));
  });
}

TEST_F(Gmp, GivesCallersInCAStatusAndACause) {
  const auto refuses = [](teralimb_status status, const char* words) {
    EXPECT_EQ(status, TERALIMB_INVALID_ARGUMENT) << words;
    EXPECT_THAT(teralimb_last_error(), HasSubstr(words));
  };
  mpz_class x = -5;
  mpz_class zero;
  refuses(teralimb_mpz_tdiv_qr(raw(x), nullptr, raw(x), raw(zero)), "division by zero");
  refuses(teralimb_mpz_tdiv_qr(raw(x), raw(x), raw(x), raw(x)), "the same mpz_t");
  refuses(teralimb_mpz_sqrtrem(raw(x), nullptr, raw(x)), "negative");
  refuses(teralimb_mpz_mul(nullptr, raw(x), raw(x)), "NULL");
  EXPECT_TRUE(x == -5);

  const Limbs a = {1, 0};
  Limbs out(4);
  refuses(teralimb_mul(out.data(), nullptr, 1, a.data(), 1), "NULL");
  refuses(teralimb_tdiv_qr(out.data(), nullptr, a.data(), 2, a.data(), 2), "top limb");
  refuses(teralimb_tdiv_qr(out.data(), nullptr, a.data(), 0, a.data(), 1), "fewer limbs");
  refuses(teralimb_sqrtrem(out.data(), out.data(), a.data(), 2), "overlap");
  refuses(teralimb_configure(0, 0, nullptr, static_cast<teralimb_backend>(3), 0), "back end");

  x = draw(9000);
  ASSERT_EQ(teralimb_configure(4096, 0, nullptr, TERALIMB_BACKEND_CPU, 0), TERALIMB_OK);
  EXPECT_EQ(teralimb_mpz_mul(raw(x), raw(x), raw(x)), TERALIMB_NO_MEMORY);
  EXPECT_THAT(teralimb_last_error(), HasSubstr("RAM budget"));
  std::thread([] { EXPECT_STREQ(teralimb_last_error(), ""); }).join();
}

TEST_F(Gmp, ServesManyThreadsWhileBudgetsChange) {
  std::vector<std::jthread> threads;
  for (std::uint64_t i = 1; i <= 4; ++i) {
    threads.emplace_back([i, a = draw(3000 + i), b = draw(2500)]() mutable {
      mpz_class x;
      for (int round = 0; round < 3; ++round) {
        EXPECT_EQ(teralimb_configure(i << 26, 0, nullptr, TERALIMB_BACKEND_CPU, 1), TERALIMB_OK);
        mul(raw(x), raw(a), raw(b));
        EXPECT_TRUE(x == a * b);
        EXPECT_EQ(teralimb_mpz_tdiv_qr(raw(x), nullptr, raw(x), raw(b)), TERALIMB_OK);
        EXPECT_TRUE(x == a);
      }
    });
  }
}

}  // namespace
}  // namespace teralimb
