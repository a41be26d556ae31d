#include "teralimb/batch.hpp"

#include <array>

#include "tests/support/errors.hpp"
#include "tests/support/places.hpp"

namespace teralimb::test {
namespace {

using Word = std::uint64_t;

using Batches = AtEachPlace;
INSTANTIATE_TEST_SUITE_P(Cpu, Batches, cpu_places(), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Gpu, Batches, gpu_places(), testing::PrintToStringParamName());

Number item(const Number& all, Word count, Word index) {
  const Word limbs = all.size() / count;
  return {all.data() + index * limbs, all.data() + (index + 1) * limbs};
}

/// `b_count` is `count`, or 1 for the same second operand every time.
Number reference_products(const Number& a, const Number& b, Word count, Word b_count) {
  Number all;
  for (Word i = 0; i < count; ++i) {
    const Number product = reference_product(item(a, count, i), item(b, b_count, i % b_count));
    all.insert(all.end(), product.begin(), product.end());
  }
  return all;
}

TEST_P(Batches, EveryProductAndSquareEqualsGmpAtAnyBudget) {
  const std::array<std::array<Word, 3>, 7> shapes = {{{1, 1, 50},
                                                      {5, 0, 3},
                                                      {300, 700, 37},
                                                      {4096, 4096, 21},
                                                      {2500, 1201, 7},
                                                      {33000, 31000, 3},
                                                      {90000, 90000, 2}}};
  for (const Word budget : {0, 3 << 20}) {
    Engine engine = make_engine(budget);
    for (const auto& [a_limbs, b_limbs, count] : shapes) {
      SCOPED_TRACE(std::to_string(count) + " of " + std::to_string(a_limbs));
      Placed a = place(long_runs(a_limbs * count, random));
      Placed b = place(random_limbs(b_limbs * count, random));
      Placed products = place(all_ones((a_limbs + b_limbs) * count));
      multiply_batch(engine, products.span(), a.span(), b.span(), count, location());
      EXPECT_TRUE(
          same_limbs(products.words(), reference_products(a.words(), b.words(), count, count)));

      Placed squares = place(all_ones(2 * a_limbs * count));
      multiply_batch(engine, squares.span(), a.span(), a.span(), count, location());
      EXPECT_TRUE(
          same_limbs(squares.words(), reference_products(a.words(), a.words(), count, count)));
    }
  }
}

TEST_P(Batches, ATransformedOperandServesManyProductsAndOutlivesItsEngine) {
  for (const Word limbs : {0, 1, 3000, 40000}) {
    Placed b = place(random_limbs(limbs, random));
    const TransformedOperand transformed = [&] {
      Engine engine = make_engine(12 << 20);
      return TransformedOperand(engine, b.span(), 30000, location());
    }();
    for (const auto& [a_limbs, count] :
         {std::pair<Word, Word>{30000, 1}, {777, 5}, {0, 2}, {29999, 4}}) {
      Placed a = place(long_runs(a_limbs * count, random));
      Placed products = place(all_ones((a_limbs + limbs) * count));
      transformed.multiply(products.span(), a.span(), count, location());
      EXPECT_TRUE(same_limbs(products.words(), reference_products(a.words(), b.words(), count, 1)));
    }
  }
}

TEST_P(Batches, ATransformedOperandCountsAgainstTheBudget) {
  Engine engine = make_engine(6 << 20);
  Placed b = place(random_limbs(32768, random));
  const TransformedOperand first(engine, b.span(), 32768, location());
  const TransformedOperand second(engine, b.span(), 32768, location());
  EXPECT_THAT([&] { TransformedOperand(engine, b.span(), 32768, location()); },
              fails_with(ErrorCode::memory, "needs at least"));

  Placed square = place(Number(65536));
  engine.multiply(square.span(), b.span(), b.span(), location());
  EXPECT_TRUE(same_limbs(square.words(), reference_product(b.words(), b.words())));
}

TEST(Batch, RefusesSpansOfTheWrongSize) {
  Engine engine;
  const Number a(10, 1);
  Number products(20);
  EXPECT_THAT([&] { multiply_batch(engine, products, a, a, 3); },
              fails_with(ErrorCode::invalid_argument, "size 10, which is not 3 equal parts"));
  EXPECT_THAT([&] { multiply_batch(engine, products, a, std::span(a).first(8), 2); },
              fails_with(ErrorCode::invalid_argument, "has 10 limbs and needs exactly 9"));
  EXPECT_THAT([&] { TransformedOperand(engine, a, 9).multiply(products, a); },
              fails_with(ErrorCode::invalid_argument, "made for at most 9"));
  EXPECT_NO_THROW(multiply_batch(engine, {}, {}, {}, 0));
}

}  // namespace
}  // namespace teralimb::test
