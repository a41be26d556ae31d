// The contract of every kernel but `merge_columns`, for every back end.

#include "kernels/common/check_prime.hpp"
#include "tests/kernels/rig.hpp"

namespace teralimb::test {
namespace {

using namespace kernels;

constexpr Word kFarBlock = Word{1} << 30;

/// The coefficients of numbers that lie `stride` limbs apart in `all`.
std::vector<mpz_class> cut(const Words& all, Word limbs, Word stride, const Matrix& matrix) {
  std::vector<mpz_class> fields;
  for (Word item = 0; item < matrix.items; ++item) {
    const mpz_class number = from_fields(std::span(all).subspan(item * stride, limbs));
    for (const Word field : to_fields(number, coefficients(matrix), matrix.bits)) {
      fields.emplace_back(field);
    }
  }
  return fields;
}

struct SplitCase {
  Matrix matrix;
  Word limbs;
  unsigned first_prime = 0;
  unsigned primes = kPrimes;
};

constexpr Word capacity_limbs(const Matrix& matrix) {
  return coefficients(matrix) / 64 * matrix.bits;
}

std::vector<SplitCase> split_cases() {
  std::vector<SplitCase> cases;
  for (unsigned m = 9; m <= 16; ++m) {
    const Matrix matrix{Word{m} << (m % 5), 64 * (1 + m % 3), 64};
    const Word half = capacity_limbs(matrix) / m * 8;
    for (const Word limbs : {capacity_limbs(matrix), half, half + 1}) {
      cases.push_back({matrix, limbs});
    }
  }
  for (unsigned bits = kMinBits; bits <= 64; ++bits) {
    const Matrix matrix{22, 128, bits};
    cases.push_back({matrix, capacity_limbs(matrix) - bits % 3 * 301});
  }
  for (const Word limbs : {0, 1, 57, 58}) cases.push_back({{40, 192, 57}, limbs});
  for (const Word rows : {256, 288, 512, 13 << 7}) {
    cases.push_back({{rows, 64, 61}, rows * 40, 1, 1});
  }
  cases.push_back({{9, 256, 64, 37}, 1000});
  cases.push_back({{320, 192, 59, 2}, 30000, 0, 2});
  cases.push_back({{12, 64 * 31, 50}, 9000, 2, 1});
  // Larger than the caches, and its limbs end among tiles that move together.
  cases.push_back({{40, 64 * 47, 57, 3}, 57 * 47 * 32 + 5});
  return cases;
}

/// Only their shapes, and their primes.
std::vector<Rows> whole_rows() {
  std::vector<Rows> cases;
  for (unsigned levels = 8; levels <= 15; ++levels) {
    const Planes primes{nullptr, 0, levels % kPrimes, 1};
    const Word period = Word{1} << (kMaxLogLength - levels);
    cases.push_back({primes, 1, Word{1} << levels, 0, 1});
    if (levels <= 13) cases.push_back({primes, 2, Word{1} << levels, period - 2, period});
  }
  cases.push_back({{}, 27, 256, 0, 9});
  cases.push_back({{}, 9, 2048, kFarBlock - 3, 2 * kFarBlock});
  cases.push_back({{nullptr, 0, 1, 2}, 12, 512, 7, 10});
  cases.push_back({{}, 3, 256, 0, 1, 1});
  cases.push_back({{nullptr, 0, 2, 1}, 1, 32'768, 0, 1, 1});
  cases.push_back({{nullptr, 0, 0, 1}, 7, 1024, 2, 3, kFarBlock + 5});
  return cases;
}

struct ColumnCase {
  Rows rows;
  unsigned levels;
};

std::vector<ColumnCase> column_cases() {
  std::vector<ColumnCase> cases;
  for (unsigned levels = 1; levels <= 10; ++levels) {
    const Planes primes{nullptr, 0, levels % kPrimes, 1};
    const Word columns = levels <= 7 ? 192 : 64;
    cases.push_back(
        {{primes, 1, columns << levels, levels % 2 * kFarBlock, 2 * kFarBlock}, levels});
  }
  const Word period = Word{1} << (kMaxLogLength - 9);
  cases.push_back({{{}, 3, 512, period - 3, period}, 3});
  cases.push_back({{{}, 30, 320 << 2, 4, 11}, 2});
  cases.push_back({{{nullptr, 0, 1, 2}, 1, (64 * 37) << 4, 5, 9}, 4});
  cases.push_back({{{}, 3, 128 << 6, 0, 1, 1}, 6});
  cases.push_back({{{}, 7, 64 << 3, 2, 3, kFarBlock + 5}, 3});
  return cases;
}

Residues random_rows(std::mt19937_64& random, const Rows& rows) {
  return random_residues(random, rows.count * rows.length, rows.planes.first_prime,
                         rows.planes.primes);
}

Rows in_planes(Rows rows, const Planes& planes) {
  rows.planes = planes;
  return rows;
}

/// A matrix whose workspace covers these rows.
Matrix covering(const Rows& rows) { return {9, rows.length, 64, ceil_div(rows.count, 9)}; }

Residues points_of(const Residues& residues, const Rows& rows) {
  return transform_rows(residues, rows, std::countr_zero(rows.length));
}

/// `b` repeats if it is the shorter.
Residues pointwise(Residues a, const Residues& b) {
  for (unsigned k = 0; k < a.planes.size(); ++k) {
    for (Word i = 0; i < a.planes[k].size(); ++i) {
      a.planes[k][i] =
          mul_mod(a.planes[k][i], b.planes[k][i % b.planes[k].size()], prime(a.first_prime + k));
    }
  }
  return a;
}

}  // namespace

TEST_P(KernelsTest, SplitGivesTheRemaindersOfEachItem) {
  for (const SplitCase& one : split_cases()) {
    const Matrix& matrix = one.matrix;
    const Word stride = one.limbs + 3;
    const Word count = coefficients(matrix) * matrix.items;
    const Words limbs = random_words(random(), stride * matrix.items);
    const Residues expected = transform_columns(
        reduce(cut(limbs, one.limbs, stride, matrix), one.first_prime, one.primes), matrix);
    for (const unsigned threads : thread_counts()) {
      bind(matrix, threads);
      const Planes planes = allocate_planes(count, one.first_prime, one.primes);
      kernels().split_columns({upload(limbs), one.limbs, stride, matrix.items}, matrix, planes);
      ASSERT_TRUE(same(download(planes, count), expected))
          << describe(matrix) << ", " << one.limbs << " limbs, " << threads << " threads";
    }
  }
}

TEST_P(KernelsTest, ForwardColumnsGivesTheRemaindersOfEachRow) {
  for (const auto& [rows, levels] : column_cases()) {
    const Residues input = random_rows(random(), rows);
    const Residues expected = transform_rows(input, rows, levels);
    for (const unsigned threads : thread_counts()) {
      bind(covering(rows), threads);
      const Planes planes = upload(input);
      kernels().forward_columns(in_planes(rows, planes), levels);
      ASSERT_TRUE(same(download(planes, rows.count * rows.length), expected))
          << describe(rows) << ", " << levels << " levels, " << threads << " threads";
    }
  }
}

TEST_P(KernelsTest, InverseColumnsRecoversEachRowTimesAPowerOfTwo) {
  for (const auto& [rows, levels] : column_cases()) {
    const Residues original = random_rows(random(), rows);
    const Residues input = transform_rows(original, rows, levels);
    const Residues expected = scale(original, Word{1} << levels);
    for (const unsigned threads : thread_counts()) {
      bind(covering(rows), threads);
      const Planes planes = upload(input);
      kernels().inverse_columns(in_planes(rows, planes), levels);
      ASSERT_TRUE(same(download(planes, rows.count * rows.length), expected))
          << describe(rows) << ", " << levels << " levels, " << threads << " threads";
    }
  }
}

TEST_P(KernelsTest, ForwardRowsLeavesEachPointAtItsBlockNumber) {
  for (const Rows& rows : whole_rows()) {
    const Residues input = random_rows(random(), rows);
    const Residues expected = points_of(input, rows);
    for (const unsigned threads : thread_counts()) {
      bind(covering(rows), threads);
      const Planes planes = upload(input);
      kernels().forward_rows(in_planes(rows, planes));
      ASSERT_TRUE(same(download(planes, rows.count * rows.length), expected))
          << describe(rows) << ", " << threads << " threads";
    }
  }
}

TEST_P(KernelsTest, ConvolveMultipliesEveryPointByThatOfEachKindOfFactor) {
  using Kind = Factor::Kind;
  for (const Rows& rows : whole_rows()) {
    const Word count = rows.count * rows.length;
    const Residues a = random_rows(random(), rows);
    const Residues b = random_rows(random(), rows);
    const Residues a_points = points_of(a, rows);
    const Residues b_points = points_of(b, rows);
    for (const Kind kind : {Kind::square, Kind::fresh, Kind::transformed}) {
      const Residues expected =
          scale(pointwise(a_points, kind == Kind::square ? a_points : b_points), rows.length);
      for (const unsigned threads : thread_counts()) {
        SCOPED_TRACE(testing::Message() << describe(rows) << ", kind " << static_cast<int>(kind)
                                        << ", " << threads << " threads");
        bind(covering(rows), threads);
        const Planes planes = upload(a);
        Factor factor{kind, {}};
        if (kind != Kind::square) factor.planes = upload(kind == Kind::fresh ? b : b_points);
        kernels().convolve_rows(in_planes(rows, planes), factor);
        ASSERT_TRUE(same(points_of(download(planes, count), rows), expected));
        if (kind == Kind::transformed) {
          ASSERT_TRUE(same(download(factor.planes, count), b_points));
        }
      }
    }
  }
}

// A GPU's pipeline takes rows from 2^16, with other code for each length. This launches each once,
// which is as much as a race checker has time for.
TEST_P(KernelsTest, ConvolveTurnsLongRowsByAMonomial) {
  for (unsigned levels = 16; levels <= (GetParam().on_gpu ? 21 : 16); ++levels) {
    const Rows rows{{nullptr, 0, 0, 1}, 1, Word{1} << levels, 0, 1};
    const Word turn = rows.length / 3;
    Residues a = random_rows(random(), rows);
    Residues monomial{0, {Words(rows.length)}};
    monomial.planes[0][turn] = 1;
    bind(covering(rows), thread_counts().back());
    const Planes planes = upload(a);
    kernels().convolve_rows(in_planes(rows, planes), {Factor::Kind::fresh, upload(monomial)});
    std::ranges::rotate(a.planes[0], a.planes[0].end() - static_cast<std::ptrdiff_t>(turn));
    ASSERT_TRUE(same(download(planes, rows.length), scale(a, rows.length))) << describe(rows);
  }
}

TEST_P(KernelsTest, ConvolveTakesLongRowsAndEachKindOfFactor) {
  using Kind = Factor::Kind;
  for (unsigned levels = 16; levels <= (GetParam().on_gpu ? 21 : 17); ++levels) {
    const bool several = levels == 16;
    const Planes primes{nullptr, 0, several ? 1 : levels % kPrimes, several ? 2U : 1U};
    const Rows rows{primes, several ? 3U : 1U, Word{1} << levels, 1, 2, 77};
    const Word count = rows.count * rows.length;
    const Residues a = random_rows(random(), rows);
    const Residues b = random_rows(random(), rows);
    bind(covering(rows), thread_counts().back());
    const auto points = [&](const Planes& planes) {
      kernels().forward_rows(in_planes(rows, planes));
      return download(planes, count);
    };
    const Planes transformed = upload(b);
    const Residues a_points = points(upload(a));
    const Residues b_points = points(transformed);
    for (const Kind kind : {Kind::fresh, Kind::square, Kind::transformed}) {
      const Planes planes = upload(a);
      kernels().convolve_rows(in_planes(rows, planes),
                              {kind, kind == Kind::fresh ? upload(b) : transformed});
      const Residues expected = pointwise(a_points, kind == Kind::square ? a_points : b_points);
      // What an inverse gives is fit for a forward transform.
      ASSERT_TRUE(same(points(planes), scale(expected, rows.length)))
          << describe(rows) << ", kind " << static_cast<int>(kind);
    }
  }
}

TEST_P(KernelsTest, ConvolveSumsTwoProductsBeforeOneInverse) {
  std::vector<Rows> cases = {{{}, 27, 256, 0, 9}, {{}, 3, 1024, 0, 3}, {{}, 2, 4096, 1, 5}};
  for (unsigned levels = 15; levels <= (GetParam().on_gpu ? 21 : 16); ++levels)
    cases.push_back({{nullptr, 0, 1, levels == 16 ? 2U : 1U}, 1, Word{1} << levels, 1, 2, 77});
  for (const Rows& rows : cases) {
    bind(covering(rows), thread_counts().back());
    const auto points = [&](const Planes& planes) {
      kernels().forward_rows(in_planes(rows, planes));
      return download(planes, rows.count * rows.length);
    };
    Planes planes[2];
    Residues products[2];
    for (const unsigned i : {0, 1}) {
      const Residues a = random_rows(random(), rows);
      const Residues b = random_rows(random(), rows);
      products[i] = pointwise(points(upload(a)), points(upload(b)));
      planes[i] = upload(a);
      kernels().convolve_rows(
          in_planes(rows, planes[i]),
          {Factor::Kind::fresh, upload(b), false, i == 0, i == 0 ? nullptr : planes[0].data});
    }
    Residues& sum = products[0];
    for (unsigned k = 0; k < sum.planes.size(); ++k) {
      for (Word i = 0; i < sum.planes[k].size(); ++i)
        sum.planes[k][i] =
            (sum.planes[k][i] + products[1].planes[k][i]) % prime(sum.first_prime + k);
    }
    ASSERT_TRUE(same(points(planes[1]), scale(sum, rows.length))) << describe(rows);
  }
}

TEST_P(KernelsTest, ConvolveMultipliesEveryItemByASharedFactor) {
  const Planes one_prime{nullptr, 0, 2, 1};
  for (const Rows& rows : {Rows{{}, 36, 256, 0, 9}, Rows{one_prime, 4, 8192, 0, 2},
                           Rows{one_prime, 4, 65'536, 0, 2}}) {
    const Rows item{rows.planes, rows.period, rows.length, 0, rows.period};
    const Residues a = random_rows(random(), rows);
    const Residues b = random_rows(random(), item);
    const Residues expected = scale(pointwise(points_of(a, rows), points_of(b, item)), rows.length);
    for (const unsigned threads : thread_counts()) {
      bind(covering(rows), threads);
      const Planes planes = upload(a);
      const Planes shared = upload(b);
      kernels().forward_rows(in_planes(item, shared));
      kernels().convolve_rows(in_planes(rows, planes), {Factor::Kind::transformed, shared, true});
      ASSERT_TRUE(same(points_of(download(planes, rows.count * rows.length), rows), expected))
          << describe(rows) << ", " << threads << " threads";
    }
  }
}

TEST_P(KernelsTest, ACpuConvolvesAndSumsRowsShorterThanAGpuDoes) {
  if (!GetParam().threaded) GTEST_SKIP();
  using Kind = Factor::Kind;
  for (const Rows& rows : {Rows{{}, 9, 64, 0, 9}, Rows{{}, 3, 128, kFarBlock, 2 * kFarBlock}}) {
    SCOPED_TRACE(describe(rows));
    const Residues a = random_rows(random(), rows);
    const Residues b = random_rows(random(), rows);
    const Residues product = scale(pointwise(points_of(a, rows), points_of(b, rows)), rows.length);
    bind(covering(rows));
    const auto convolved = [&](const Factor& factor) {
      const Planes planes = upload(a);
      kernels().convolve_rows(in_planes(rows, planes), factor);
      return planes;
    };
    const auto points = [&](const Factor& factor) {
      return points_of(download(convolved(factor), rows.count * rows.length), rows);
    };
    const Planes transformed = upload(b);
    kernels().forward_rows(in_planes(rows, transformed));
    EXPECT_TRUE(same(points({Kind::transformed, transformed}), product));
    EXPECT_TRUE(same(points({Kind::fresh, upload(b)}), product));
    const Planes addend = convolved({Kind::fresh, upload(b), false, true});
    EXPECT_TRUE(
        same(points({Kind::fresh, upload(b), false, false, addend.data}), scale(product, 2)));
  }
}

TEST_P(KernelsTest, PackGivesBackTheBitsThatWereUnpacked) {
  for (const Word count : {64, 192, 64 * 1601}) {
    const Residues residues = random_residues(random(), count, 0, kPrimes);
    for (const unsigned threads : thread_counts()) {
      bind({9, count}, threads);
      ASSERT_TRUE(same(download(upload(residues), count), residues)) << threads << " threads";
    }
  }
}

TEST_P(KernelsTest, ResiduesMatchGmpForEveryItemOfEverySet) {
  const Words limbs = random_words(random(), 250'000);
  const Word* data = upload(limbs);
  const Word* ones = upload(Words(5000, ~Word{0}));
  const std::vector<std::vector<Limbs>> calls = {
      {{data, 250'000}},
      {{data, 0}, {data + 1, 1}, {ones, 5000}, {data + 3, 4097}},
      {{data, 700, 701, 300}, {data + 5, 100'001, 100'003, 2}, {upload(Words{kCheckPrime}), 1}},
      {{data, 63}, {data, 64}, {data, 65}, {ones, 1023}}};
  for (const std::vector<Limbs>& sets : calls) {
    Words expected;
    for (const Limbs& set : sets) {
      for (Word item = 0; item < set.items; ++item) {
        const mpz_class number = from_fields({set.data + item * set.stride, set.limbs});
        expected.push_back(mpz_fdiv_ui(number.get_mpz_t(), kCheckPrime));
      }
    }
    for (const unsigned threads : thread_counts()) {
      bind({9, 64}, threads);
      Words actual(expected.size(), kUntouched);
      kernels().residues(sets, actual);
      ASSERT_TRUE(same(actual, expected)) << threads << " threads";
    }
  }
}

TEST_P(KernelsTest, SplitConvolveAndMergeMultiplyLikeGmp) {
  // The last is large enough to be written past the caches.
  for (const Matrix& matrix :
       {Matrix{9, 256, 64}, Matrix{52, 512, 61}, Matrix{352, 256, 48}, Matrix{13, 64, 64},
        Matrix{11, 128, 64}, Matrix{16, 4096, 63}, Matrix{144, 4096, 64}}) {
    if (matrix.columns < kMinRowLength && !GetParam().threaded) continue;
    const Word limbs = capacity_limbs(matrix);
    const Words a = random_words(random(), limbs / 3);
    const Words b = random_words(random(), limbs - a.size());
    const Words expected = to_fields(from_fields(a) * from_fields(b), limbs);

    bind(matrix, thread_counts().back());
    const Planes planes = allocate_planes(coefficients(matrix));
    const Planes factor = allocate_planes(coefficients(matrix));
    kernels().split_both({upload(a), a.size()}, {upload(b), b.size()}, matrix, planes, factor);
    kernels().convolve_rows(all_rows(matrix, planes), {Factor::Kind::fresh, factor});
    Merge merge;
    merge.log_length = log_rows(matrix) + std::countr_zero(matrix.columns);
    merge.segment_coefficients = coefficients(matrix);
    merge.out = allocate(limbs);
    merge.limbs = limbs;
    kernels().merge_columns(planes, matrix, merge);
    ASSERT_TRUE(same(download(merge.out, limbs), expected)) << describe(matrix);
  }
}

}  // namespace teralimb::test
