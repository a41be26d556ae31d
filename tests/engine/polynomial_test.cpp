#include "teralimb/polynomial.hpp"

#include <boost/multiprecision/cpp_int.hpp>

#include "tests/support/errors.hpp"
#include "tests/support/places.hpp"

namespace teralimb::test {
namespace {

using Word = std::uint64_t;
using Exact = boost::multiprecision::int256_t;

struct Shape {
  Wrap wrap;
  Word a;
  Word b;
  Word product;
  Word count;
};

/// One coefficient of the schoolbook product. A modulus of 0 stands for signed integers.
Number schoolbook(const Shape& shape, const Word* a, const Word* b, Word power, Word modulus) {
  const auto value = [&](Word word) {
    return modulus == 0 ? Exact(static_cast<std::int64_t>(word)) : Exact(word);
  };
  Exact sum = 0;
  for (Word i = 0; i < shape.a; ++i) {
    const bool wraps = i > power;
    const Word j = power - i + (wraps ? shape.product : 0);
    if (j >= shape.b) continue;
    sum += value(a[i]) * value(b[j]) * (wraps && shape.wrap == Wrap::negacyclic ? -1 : 1);
  }
  if (modulus != 0) return {static_cast<Word>((sum % modulus + modulus) % modulus)};
  sum += Exact(1) << 192;
  const auto word = [&](int index) { return static_cast<Word>((sum >> (64 * index)) & ~Word{0}); };
  return {word(0), word(1), word(2)};
}

class Polynomials : public AtEachPlace {
 protected:
  /// Compares every `step`th coefficient, and the last.
  static void expect_right(Engine& engine, const Shape& shape, const Number& a, const Number& b,
                           Word modulus, Word step = 1) {
    SCOPED_TRACE(testing::Message() << shape.a << " by " << shape.b << " to " << shape.product
                                    << " modulo " << modulus);
    const Word words = modulus == 0 ? 3 : 1;
    Placed first = place(a);
    Placed other = place(b);
    Placed& second = &a == &b ? first : other;
    Placed product = place(all_ones(shape.product * shape.count * words));
    const Convolution convolution{shape.wrap, shape.count};
    if (modulus == 0) {
      multiply_polynomials(engine, product.span<Int192>(), first.span<std::int64_t>(),
                           second.span<std::int64_t>(), convolution, location());
    } else {
      multiply_polynomials(engine, product.span(), first.span(), second.span(), modulus,
                           convolution, location());
    }
    const Number result = product.words();
    for (Word i = (shape.product * shape.count - 1) % step; i < shape.product * shape.count;
         i += step) {
      const Word item = i / shape.product;
      ASSERT_EQ(
          Number(result.data() + i * words, result.data() + (i + 1) * words),
          schoolbook(shape, &a[item * shape.a], &b[item * shape.b], i % shape.product, modulus))
          << "coefficient " << i;
    }
  }
};

INSTANTIATE_TEST_SUITE_P(Cpu, Polynomials, cpu_places(), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Gpu, Polynomials, gpu_places(), testing::PrintToStringParamName());

/// 0 for integers, then moduli that take one, two and three primes.
constexpr Word kModuli[] = {0, 1, 2, 3329, 998244353, Word{1} << 63, ~Word{0}};

TEST_P(Polynomials, EveryKindEqualsTheSchoolbookProduct) {
  Engine engine = make_engine(2 << 20);
  std::vector<Shape> shapes = {
      {Wrap::none, 1, 1, 1, 1}, {Wrap::none, 129, 128, 256, 2}, {Wrap::none, 3, 300, 302, 150}};
  for (const Wrap wrap : {Wrap::cyclic, Wrap::negacyclic}) {
    shapes.insert(shapes.end(), {{wrap, 1, 1, 1, 2},
                                 {wrap, 8, 8, 8, 5},
                                 {wrap, 200, 150, 201, 1},
                                 {wrap, 2, 3, 300, 1},
                                 {wrap, 256, 256, 256, 2},
                                 {wrap, 20, 8192, 8192, 2}});
  }
  for (const Shape& shape : shapes) {
    for (const Word modulus : kModuli) {
      const Number a = random_limbs(shape.a * shape.count, random);
      const Number b = random_limbs(shape.b * shape.count, random);
      expect_right(engine, shape, a, shape.a == shape.b && modulus % 2 == 0 ? a : b, modulus,
                   shape.product * shape.count > 1000 ? 7 : 1);
    }
  }
}

TEST_P(Polynomials, TheLargestSumsAreExactOnBothSidesOfEachChangeOfPrimes) {
  Engine engine = make_engine();
  for (unsigned bits = 18; bits <= 48; bits += bits == 23 ? 20 : 1) {
    for (const Word modulus : {Word{1} << bits, Word{3} << (bits - 1)}) {
      const Number largest(512, modulus - 1);
      expect_right(engine, {Wrap::negacyclic, 512, 512, 512, 1}, largest, largest, modulus, 73);
    }
  }
}

TEST_P(Polynomials, ProductsTooLargeForThreePrimesAreStillExact) {
  Engine engine = make_engine();
  constexpr Word kLength = Word{1} << 23;
  const Shape shape{Wrap::negacyclic, kLength, kLength, kLength, 1};
  const Number most_negative(kLength, Word{1} << 63);
  Number large = random_limbs(kLength, random);
  for (Word& word : large) word = ~Word{1} - word % (Word{1} << 40);
  expect_right(engine, shape, large, large, ~Word{0}, kLength - 1);
  for (Word& word : large) word >>= 1;
  expect_right(engine, shape, most_negative, large, 0, kLength - 1);
}

TEST(Polynomial, RefusesLengthsThatDoNotFitAndNamesOneThatDoes) {
  Engine engine;
  const Number a(10, 1);
  Number product(9);
  const auto refused = [&](std::span<const Word> b, Word modulus, const Convolution& convolution,
                           const std::string& words) {
    EXPECT_THAT([&] { multiply_polynomials(engine, product, a, b, modulus, convolution); },
                fails_with(ErrorCode::invalid_argument, words));
  };
  refused(a, 7, {}, "has 9 coefficients and needs 19");
  refused(a, 7, {Wrap::cyclic}, "the next supported length is 10");
  refused({}, 7, {}, "no coefficients");
  refused(a, 0, {}, "the modulus is 0");
  refused(a, 7, {Wrap::none, 2}, "not 2 equal parts");
}

}  // namespace
}  // namespace teralimb::test
