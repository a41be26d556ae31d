#include "teralimb/boost.hpp"

#include <boost/integer/common_factor_rt.hpp>
#include <boost/integer/extended_euclidean.hpp>
#include <boost/integer/mod_inverse.hpp>
#include <boost/multiprecision/cpp_bin_float.hpp>
#include <boost/multiprecision/miller_rabin.hpp>
#include <boost/random/independent_bits.hpp>
#include <boost/random/mersenne_twister.hpp>
#include <boost/random/uniform_int_distribution.hpp>
#include <boost/rational.hpp>
#include <iomanip>
#include <sstream>
#include <unordered_set>

#include "tests/integer/tiers.hpp"
#include "tests/support/errors.hpp"

namespace teralimb::test {
namespace {

namespace mp = boost::multiprecision;
using boost_backend::SignedWide;
using boost_backend::Wide;
using mp::cpp_int;
using mp::mpz_int;

// Values go in and out of these two by Boost's and GMP's code alone.

cpp_int cpp(const mpz_class& x) {
  cpp_int result;
  const mp_limb_t* const limbs = mpz_limbs_read(x.get_mpz_t());
  if (x != 0) import_bits(result, limbs, limbs + mpz_size(x.get_mpz_t()), 0, false);
  return x < 0 ? cpp_int(-result) : result;
}

mpz_class gmp(const cpp_int& x) {
  return to_mpz(Number(x.backend().limbs(), x.backend().limbs() + x.backend().size())) * x.sign();
}

boost_int ours(const mpz_class& x) { return boost_int(from_mpz(x)); }

testing::AssertionResult same(const boost_int& actual, const cpp_int& expected) {
  return equals(from_boost(actual), gmp(expected));
}

/// Holds an expression in `a` and `b` to what it gives for `cpp_int`.
#define EXPECT_AS_CPP_INT(expression)                                                     \
  {                                                                                       \
    const auto value = []<class T>([[maybe_unused]] T&& a, [[maybe_unused]] T&& b) -> T { \
      return T(expression);                                                               \
    };                                                                                    \
    EXPECT_TRUE(same(value(ours(x), ours(y)), value(cpp(x), cpp(y)))) << #expression;     \
  }

/// What takes `cpp_int` linear time.
void expect_scans(const mpz_class& x, const mpz_class& y, unsigned bit) {
  EXPECT_AS_CPP_INT(a + b);
  EXPECT_AS_CPP_INT(a - b);
  EXPECT_AS_CPP_INT(a & b);
  EXPECT_AS_CPP_INT(a | b);
  EXPECT_AS_CPP_INT(a ^ b);
  EXPECT_AS_CPP_INT(abs(a) - -b);
  EXPECT_AS_CPP_INT(--a - b--);
  // Boost 1.74's own increment and complement lose the sign of a long negative that ends in 1.
  EXPECT_TRUE(same(~ours(x), cpp(~x)));
  EXPECT_TRUE(same(++ours(x), cpp(x + 1)));
  EXPECT_AS_CPP_INT((7 - a) * -3 / 5U + a % 1'000'003);
  EXPECT_AS_CPP_INT((a & 0xffU) | (-6 ^ b));
  EXPECT_AS_CPP_INT((a < b) + 2 * (a == b) + 4 * (a >= -1) + 8 * (0U != b) + 16 * a.sign());
  EXPECT_AS_CPP_INT(integer_modulus(abs(a), 0xffffffffffffffc5));
  EXPECT_AS_CPP_INT(a == 0 ? 0 : msb(abs(a)));
  EXPECT_AS_CPP_INT(a == 0 ? 0 : lsb(abs(a)));

  boost_int actual = ours(x);
  cpp_int expected = cpp(x);
  EXPECT_TRUE(same(actual << bit, expected << bit));
  EXPECT_TRUE(same(actual >> bit, expected >> bit));
  EXPECT_EQ(bit_test(actual, bit), bit_test(expected, bit));
  EXPECT_TRUE(same(bit_set(actual, bit), bit_set(expected, bit)));
  EXPECT_TRUE(same(bit_flip(actual, bit / 2), bit_flip(expected, bit / 2)));
  EXPECT_TRUE(same(bit_unset(actual, bit / 3), bit_unset(expected, bit / 3)));
}

using BoostInt = TierTest;

TEST_P(BoostInt, ConvertsToAndFromCppIntAndMpzInt) {
  for (const std::uint64_t limbs : {0UL, 1UL, 2UL, 3UL, 2'048UL, 2'049UL, 8 * big()}) {
    const mpz_class x = number(limbs);
    const mpz_int in_gmp(x.get_mpz_t());
    EXPECT_TRUE(equals(from_boost(cpp(x)), x));
    EXPECT_TRUE(equals(from_boost(in_gmp), x));
    EXPECT_TRUE(equals(from_boost(cpp(x) + 1), x + 1));
    EXPECT_TRUE(equals(from_boost(to_boost<boost_int>(from_mpz(x))), x));
    EXPECT_TRUE(to_boost<cpp_int>(from_mpz(x)) == cpp(x));
    EXPECT_TRUE(to_boost<mpz_int>(from_mpz(x)) == in_gmp);
    EXPECT_TRUE(ours(x).convert_to<cpp_int>() == cpp(x));
    EXPECT_TRUE(static_cast<mpz_int>(ours(x)) == in_gmp);
    EXPECT_TRUE(ours(x) == cpp(x));
  }
}

TEST_P(BoostInt, AgreesWithCppInt) {
  for (int round = 0; round < 200; ++round) {
    const auto draw = [&] { return round % 4 == 0 ? mpz_class(below(7)) - 3 : number(below(6)); };
    const mpz_class x = draw();
    const mpz_class y = draw();
    SCOPED_TRACE(x.get_str() + " and " + y.get_str());
    expect_scans(x, y, below(400));
    EXPECT_AS_CPP_INT(a * b);
    EXPECT_AS_CPP_INT(a *= a);
    EXPECT_AS_CPP_INT(pow(a, 5));
    EXPECT_AS_CPP_INT(sqrt(T(abs(a))));
    EXPECT_AS_CPP_INT((sqrt(T(abs(a)), b), b));
    EXPECT_AS_CPP_INT(powm(a, 77, 1'000'003));
    EXPECT_AS_CPP_INT(powm(a, T(abs(b)), 12U));
    if (x == 0 || y == 0) continue;
    EXPECT_AS_CPP_INT(gcd(a, b));
    EXPECT_AS_CPP_INT(gcd(a, 360));
    EXPECT_AS_CPP_INT(lcm(a, b));
    EXPECT_AS_CPP_INT(a / b);
    EXPECT_AS_CPP_INT(a % b);
    EXPECT_AS_CPP_INT((divide_qr(T(a), T(b), a, b), a * 3 + b));
    EXPECT_AS_CPP_INT(powm(a, 3U, b));
    EXPECT_AS_CPP_INT(powm(a, T(abs(b) / 3), b));
  }
  for (const std::uint64_t limbs : {2'049UL, big(), 2 * big()}) {
    expect_scans(-positive(limbs), number(big()), below(64 * limbs));
    expect_scans(positive(limbs) << 70'000, number(1 + below(limbs)), below(64 * limbs));
  }
}

TEST_P(BoostInt, AgreesWithMpzIntWhereCppIntIsTooSlow) {
  const auto compute = []<class T>(const T& a, const T& b) {
    const T product = a * b;
    T quotient;
    T remainder;
    divide_qr(T(product + a / 3), a, quotient, remainder);
    return std::vector<T>{quotient,
                          remainder,
                          sqrt(product),
                          pow(b, 3),
                          powm(a, 5, b),
                          gcd(product, T(a * 6)),
                          T(a.str(0, std::ios::dec))};
  };
  const mpz_int a(dense(big() / 2).get_mpz_t());
  const mpz_int b(dense(big() / 4).get_mpz_t());
  const std::vector<mpz_int> expected = compute(a, b);
  const std::vector<boost_int> actual = compute(boost_int(a), boost_int(b));
  for (std::size_t i = 0; i < actual.size(); ++i) {
    EXPECT_TRUE(equals(from_boost(actual[i]), mpz_class(expected[i].backend().data()))) << i;
  }
}

TEST_P(BoostInt, LargeValuesHashPrintAndBecomeFloats) {
  const mpz_class x = dense(2 * big());
  const boost_int a = ours(x);
  const std::hash<boost_int> hash;
  EXPECT_EQ(hash(a), hash(a + 1 - 1));
  EXPECT_EQ(
      std::unordered_set({hash(a), hash(-a), hash(a + 1), hash(a ^ boost_int(1) << msb(a) / 2)})
          .size(),
      4);
  const std::string octal = a.str(0, std::ios::oct | std::ios::showbase);
  EXPECT_TRUE(octal.substr(1) == x.get_str(8));
  EXPECT_TRUE(boost_int(octal) == a);
  EXPECT_EQ(static_cast<double>(-a), -HUGE_VAL);

  using Float = mp::cpp_bin_float_50;
  const int dropped_bits = static_cast<int>(msb(a)) - 400;
  const Float expected = ldexp(Float(cpp(x >> dropped_bits)), dropped_bits);
  EXPECT_TRUE(abs(Float(-a) / expected + 1) < 1e-49);
}

INSTANTIATE_TEST_SUITE_P(Cpu, BoostInt, testing::ValuesIn(cpu_budgets()),
                         testing::PrintToStringParamName());

template <class T>
void expect_casts(const boost_int& actual, const cpp_int& expected) {
  EXPECT_TRUE(static_cast<T>(actual) == static_cast<T>(expected)) << expected << ' ' << sizeof(T);
  EXPECT_TRUE(same(static_cast<T>(expected), static_cast<T>(expected)));
}

TEST(BoostIntConversions, ToAndFromBuiltInIntegersAreCppInts) {
  for (const unsigned bits : {0, 7, 8, 31, 32, 63}) {
    for (const int offset : {-1, 0, 1}) {
      const cpp_int x = (cpp_int(1) << bits) + offset;
      for (const cpp_int& y : {x, cpp_int(-x)}) {
        expect_casts<signed char>(y, y);
        expect_casts<int>(y, y);
        expect_casts<SignedWide>(y << 50, y << 50);
      }
      expect_casts<unsigned>(x, x);
      expect_casts<std::uint64_t>(x << 9, x << 9);
      expect_casts<Wide>(x << 64, x << 64);
    }
  }
  const boost_int edge = boost_int(1) << 63;
  for (const boost_int& x : {edge, edge + 1, edge << 1, edge << 200}) {
    EXPECT_EQ(static_cast<std::int64_t>(x), INT64_MAX);
    EXPECT_EQ(static_cast<std::int64_t>(-x), INT64_MIN);
  }
  EXPECT_TRUE(same(boost_int(mp::int256_t(-5) << 200), cpp_int(-5) << 200));
  EXPECT_TRUE(mp::int128_t(-edge) == -(mp::int128_t(1) << 63));
}

TEST(BoostIntConversions, ToFloatsRoundToNearestAndFromThemTruncate) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 500; ++round) {
    const std::string text = to_mpz(long_runs(1 + random() % 17, random)).get_str();
    const boost_int x(text);
    EXPECT_EQ(static_cast<float>(x), std::strtof(text.c_str(), nullptr)) << text;
    EXPECT_EQ(static_cast<double>(-x), -std::strtod(text.c_str(), nullptr)) << text;
    EXPECT_EQ(static_cast<long double>(x), std::strtold(text.c_str(), nullptr)) << text;
    const double y = std::ldexp(static_cast<double>(static_cast<std::int64_t>(random())),
                                static_cast<int>(random() % 300) - 80);
    EXPECT_TRUE(equals(from_boost(boost_int(y)), mpz_class(y))) << y;
  }
  const boost_int tie = ((boost_int(1) << 53) + 1) << 500;
  EXPECT_EQ(static_cast<double>(tie), 0x1p553);
  EXPECT_EQ(static_cast<double>(tie + 1), 0x1.0000000000001p553);
  EXPECT_EQ(boost_int(mp::cpp_bin_float_50("-1e30") - 0.5), -pow(boost_int(10), 30));
}

TEST(BoostIntText, FollowsStreamFlagsAsCppIntDoes) {
  using std::ios;
  const auto print = [](const auto& x, ios::fmtflags flags) {
    std::ostringstream out;
    out.flags(flags);
    out << std::setw(30) << std::setfill('.') << x;
    return out.str();
  };
  for (const char* text : {"", "0", "0777", "0XaBcdef0123456789abcdef", "18446744073709551616"}) {
    for (const ios::fmtflags radix : {ios::dec, ios::hex, ios::oct}) {
      for (const ios::fmtflags more : {ios::left, ios::showpos, ios::showbase | ios::uppercase}) {
        EXPECT_EQ(print(boost_int(text), radix | more), print(cpp_int(text), radix | more));
      }
      std::istringstream in(cpp_int(text).str(0, radix) + ',');
      in.flags(radix);
      boost_int read = -1;
      in >> read;
      EXPECT_TRUE(same(read, cpp_int(text)));
    }
  }
  EXPECT_EQ(boost_int("-017").str(), "-15");
  EXPECT_EQ(boost_int("-0x1f").str(0, ios::hex | ios::showbase), "-0x1f");
}

TEST(BoostIntErrors, NameTheCauseAndChangeNothing) {
  boost_int x = -5;
  for (const char* text : {"-", "--1", "12a", "08", "0x", "0x-1", "0x0x1", " 1"}) {
    EXPECT_THAT([&] { x.assign(text); }, fails_with(ErrorCode::format, "text")) << text;
  }
  const auto refused = [](const char* why) { return fails_with(ErrorCode::invalid_argument, why); };
  EXPECT_THAT([&] { x /= 0; }, refused("zero"));
  EXPECT_THAT([&] { x.assign(std::nan("")); }, refused("NaN"));
  EXPECT_THAT([&] { return static_cast<unsigned>(x); }, refused("unsigned"));
  EXPECT_THAT([&] { return sqrt(x); }, refused("negative"));
  EXPECT_THAT([&] { return powm(x, -1, 7); }, refused("negative"));
  EXPECT_THAT([&] { return msb(x); }, refused("positive"));
  EXPECT_THAT([&] { return lsb(x + 5); }, refused("positive"));
  EXPECT_EQ(x, -5);
}

using Limits = std::numeric_limits<boost_int>;
static_assert(Limits::is_specialized && Limits::is_integer && Limits::is_signed &&
              !Limits::is_bounded && std::same_as<decltype(Limits::max()), boost_int>);
static_assert(std::is_nothrow_move_constructible_v<boost_int>);
static_assert(!std::convertible_to<double, boost_int> && std::convertible_to<cpp_int, boost_int>);

TEST(BoostAlgorithms, MillerRabinFindsTheMersennePrimes) {
  boost::random::mt19937 random(1);
  std::vector<unsigned> exponents;
  for (unsigned n = 2; n < 1'300; ++n) {
    if (miller_rabin_test((boost_int(1) << n) - 1, 5, random)) exponents.push_back(n);
  }
  EXPECT_THAT(exponents,
              testing::ElementsAre(2, 3, 5, 7, 13, 17, 19, 31, 61, 89, 107, 127, 521, 607, 1279));
}

template <class Rational, class Whole>
Rational harmonic_number(int n) {
  Rational sum;
  for (int k = 1; k <= n; ++k) sum += Rational(Whole(1), Whole(k));
  return sum;
}

TEST(BoostAlgorithms, RationalsSumTheHarmonicSeries) {
  mpq_class expected;
  for (int k = 1; k <= 300; ++k) expected += mpq_class(1, k);
  const auto plain = harmonic_number<boost::rational<boost_int>, boost_int>(300);
  EXPECT_TRUE(equals(from_boost(plain.numerator()), expected.get_num()));
  EXPECT_TRUE(equals(from_boost(plain.denominator()), expected.get_den()));
  using Adapted = mp::number<mp::rational_adaptor<boost_int::backend_type>>;
  const auto adapted = harmonic_number<Adapted, boost_int>(300);
  EXPECT_EQ(adapted.str(), expected.get_str());
  EXPECT_DOUBLE_EQ(static_cast<double>(adapted), expected.get_d());
}

TEST(BoostAlgorithms, RandomNumbersAndTheirInversesAreCppInts) {
  const auto compute = []<class T>(const T& prime) {
    boost::random::independent_bits_engine<boost::random::mt19937, 300, T> bits;
    boost::random::mt19937 random(2);
    const T a = bits();
    const T b = boost::random::uniform_int_distribution<T>(1, prime - 1)(random);
    return std::vector<T>{a,
                          b,
                          boost::integer::gcd(T(a * 30), T(b * 42)),
                          boost::integer::lcm(a, b),
                          boost::integer::mod_inverse(b, prime),
                          boost::integer::extended_euclidean(a, b).x};
  };
  const cpp_int prime = (cpp_int(1) << 521) - 1;
  const std::vector<cpp_int> expected = compute(prime);
  const std::vector<boost_int> actual = compute(boost_int(prime));
  for (std::size_t i = 0; i < actual.size(); ++i) EXPECT_TRUE(same(actual[i], expected[i])) << i;
  EXPECT_EQ(actual[1] * actual[4] % boost_int(prime), 1);
}

}  // namespace
}  // namespace teralimb::test
