// The contract of `merge_columns`, for every back end.

#include "tests/kernels/rig.hpp"

namespace teralimb::test {
namespace {

using namespace kernels;

enum class Fill {
  random,
  largest,  ///< every coefficient is the most that its width allows
  ripple,   ///< every limb is all ones, until the least carry arrives
};
enum class Addend { none, apart, in_place };

struct MergeCase {
  Matrix matrix;
  Fill fill = Fill::random;
  bool row_segments = false;
  /// Limbs of each segment that are not written.
  Word dropped = 0;
  bool carries = true;
  Addend addend = Addend::none;
  unsigned multiplier = 1;
};

std::vector<mpz_class> make_coefficients(const MergeCase& one, Word segment_coefficients,
                                         std::mt19937_64& random) {
  const mpz_class ones = low_mask(one.matrix.bits);
  const mpz_class largest = ones * ones * max_terms(one.matrix.bits) / one.multiplier;
  std::vector<mpz_class> all(coefficients(one.matrix) * one.matrix.items, largest);
  for (Word i = 0; i < all.size(); ++i) {
    if (one.fill == Fill::random) all[i] = from_fields(random_words(random, 3)) % largest;
    if (one.fill == Fill::ripple) {
      all[i] = ones + (!one.carries && i % segment_coefficients == 0 ? 1 : 0);
    }
  }
  return all;
}

mpz_class evaluate(std::span<const mpz_class> digits, unsigned bits) {
  if (digits.size() == 1) return digits[0];
  const Word half = digits.size() / 2;
  return evaluate(digits.first(half), bits) + (evaluate(digits.subspan(half), bits) << half * bits);
}

/// A case's inputs, and what GMP makes of them.
struct Problem {
  Word segment_coefficients;
  Word segment_limbs;
  Word segments;
  Word item_limbs;
  Word addend_limbs = 0;
  Word stride;
  /// How much larger than the coefficients the planes' values are, as after a row transform.
  static constexpr unsigned kLogColumns = 21;
  Residues planes;
  Words addend;
  Words carries_in;
  Words out_before;
  Words out_after;
  Words carries_out;

  Problem(const MergeCase& one, std::mt19937_64& random)
      : segment_coefficients(one.row_segments ? one.matrix.columns : coefficients(one.matrix)),
        segment_limbs(segment_coefficients / 64 * one.matrix.bits),
        segments(coefficients(one.matrix) * one.matrix.items / segment_coefficients),
        item_limbs(coefficients(one.matrix) / 64 * one.matrix.bits),
        stride(segment_limbs + (one.addend == Addend::in_place ? 0 : 5)),
        out_before(random_words(random, segments * stride)) {
    const std::vector<mpz_class> digits = make_coefficients(one, segment_coefficients, random);
    planes = scale(transform_columns(reduce(digits, 0, kPrimes), one.matrix), 1 << kLogColumns);
    if (one.addend != Addend::none) {
      addend = one.addend == Addend::in_place ? out_before
                                              : random_words(random, item_limbs * one.matrix.items);
      addend_limbs = item_limbs - item_limbs / 5;
    }
    out_after = out_before;
    for (Word segment = 0; segment < segments; ++segment) {
      mpz_class sum =
          one.multiplier * evaluate({&digits[segment * segment_coefficients], segment_coefficients},
                                    one.matrix.bits);
      if (one.carries) sum += draw_carry(one, random);
      sum += addend_of(segment);
      const Words limbs = to_fields(sum, segment_limbs + kCarryLimbs);
      std::copy_n(limbs.begin(), segment_limbs - one.dropped, &out_after[segment * stride]);
      carries_out.insert(carries_out.end(), limbs.end() - kCarryLimbs, limbs.end());
    }
  }

 private:
  mpz_class draw_carry(const MergeCase& one, std::mt19937_64& random) {
    Words carry{random(), random() & low_mask(150 - 64 - one.matrix.bits)};
    if (one.fill == Fill::ripple) carry = {random() % 4, 0};
    carries_in.insert(carries_in.end(), carry.begin(), carry.end());
    return from_fields(carry);
  }

  [[nodiscard]] mpz_class addend_of(Word segment) const {
    const Word first = segment * segment_limbs;
    if (first % item_limbs >= addend_limbs) return 0;
    return from_fields(
        {&addend[first], std::min(segment_limbs, addend_limbs - first % item_limbs)});
  }
};

void check_merge(KernelsTest& rig, const MergeCase& one) {
  const Matrix& matrix = one.matrix;
  const Problem problem(one, rig.random());
  for (const unsigned threads : KernelsTest::thread_counts()) {
    SCOPED_TRACE(testing::Message() << describe(matrix) << ", fill " << static_cast<int>(one.fill)
                                    << ", segments of " << problem.segment_coefficients << ", "
                                    << one.dropped << " limbs dropped, " << threads << " threads");
    rig.bind(matrix, threads);
    Merge merge;
    merge.log_length = log_rows(matrix) + Problem::kLogColumns;
    merge.multiplier = one.multiplier;
    merge.segment_coefficients = problem.segment_coefficients;
    merge.out = rig.upload(problem.out_before);
    merge.limbs = problem.segment_limbs - one.dropped;
    merge.stride = problem.stride;
    if (one.addend != Addend::none) {
      merge.addend = {one.addend == Addend::in_place ? merge.out : rig.upload(problem.addend),
                      problem.addend_limbs, problem.item_limbs, matrix.items};
    }
    if (one.carries) {
      merge.carries_in = rig.upload(problem.carries_in);
      merge.carries_out = rig.allocate(problem.carries_out.size());
    }
    rig.kernels().merge_columns(rig.upload(problem.planes), matrix, merge);
    ASSERT_TRUE(same(rig.download(merge.out, problem.out_after.size()), problem.out_after));
    if (one.carries) {
      ASSERT_TRUE(
          same(rig.download(merge.carries_out, problem.carries_out.size()), problem.carries_out));
    }
  }
}

}  // namespace

TEST_P(KernelsTest, MergeUndoesEveryTruncation) {
  for (unsigned m = 9; m <= 16; ++m) {
    check_merge(*this, {.matrix = {m, 192, 64}, .carries = false});
    check_merge(*this, {.matrix = {Word{m} << (1 + m % 4), 64 * (1 + m % 2), 60}});
  }
}

TEST_P(KernelsTest, MergeTakesMoreRowsThanATile) {
  check_merge(*this, {.matrix = {288, 192, 62}});
  check_merge(*this, {.matrix = {512, 64, 64}, .row_segments = true});
  check_merge(*this, {.matrix = {11 << 6, 128, 57}, .row_segments = true, .dropped = 60});
}

TEST_P(KernelsTest, MergeTakesTheLargestCoefficientsOfEveryWidth) {
  for (unsigned bits = kMinBits; bits <= 64; ++bits) {
    check_merge(*this, {.matrix = {10, 128, bits}, .fill = Fill::largest, .addend = Addend::apart});
    check_merge(*this, {.matrix = {9, 128, bits}, .row_segments = true});
  }
}

TEST_P(KernelsTest, MergeRipplesACarryThroughAWholeSegment) {
  for (const bool row_segments : {false, true}) {
    for (const Matrix& matrix : {Matrix{9, 64 * 37, 64}, Matrix{320, 192, 53}}) {
      check_merge(*this, {matrix, Fill::ripple, row_segments});
      check_merge(*this, {matrix, Fill::ripple, row_segments, 0, false});
    }
  }
}

TEST_P(KernelsTest, MergeDropsLimbsButStillCarriesThroughThem) {
  const Matrix matrix{12, 64 * 13, 59};
  for (const Fill fill : {Fill::random, Fill::ripple}) {
    for (const Word dropped : {1, 59, 700}) check_merge(*this, {matrix, fill, true, dropped});
    for (const bool carries : {false, true}) {
      for (const Word dropped : {2, 5000, 12 * 13 * 59 - 1}) {
        check_merge(*this, {matrix, fill, false, dropped, carries});
      }
    }
  }
}

TEST_P(KernelsTest, MergeRipplesCarriesThroughPlanesLargerThanTheCaches) {
  check_merge(*this, {{36, 64 * 51, 59, 3}, Fill::ripple, true, 70, true, Addend::in_place});
}

TEST_P(KernelsTest, MergeKeepsItemsApart) {
  for (const Fill fill : {Fill::random, Fill::ripple}) {
    check_merge(*this, {{9, 256, 64, 10}, fill, false, 3, false});
    check_merge(*this, {{10, 128, 55, 7}, fill, true});
    check_merge(*this, {{24, 512, 61, 2}, fill});
  }
}

TEST_P(KernelsTest, MergeAddsAnAddendThatMayBeItsOutput) {
  for (const Addend addend : {Addend::apart, Addend::in_place}) {
    for (const bool row_segments : {false, true}) {
      check_merge(*this, {{14, 960, 64}, Fill::random, row_segments, 0, true, addend});
      check_merge(*this, {{18, 256, 51, 3}, Fill::ripple, row_segments, 7, true, addend});
    }
  }
}

TEST_P(KernelsTest, MergeAppliesTheMultiplier) {
  for (const unsigned multiplier : {2, 3}) {
    check_merge(*this, {.matrix = {26, 64, 63}, .addend = Addend::apart, .multiplier = multiplier});
  }
}

}  // namespace teralimb::test
