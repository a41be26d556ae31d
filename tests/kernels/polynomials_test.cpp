// The contract of `load_polynomials` and `store_polynomials`, for every back end.

#include <array>

#include "tests/kernels/rig.hpp"

namespace teralimb::test {
namespace {

using namespace kernels;
using Integers = std::vector<mpz_class>;
using Part = PolynomialLoad::Part;

constexpr Word kTopBit = Word{1} << 63;
constexpr std::array<Word, 8> kModuli{0, 1, 2, 3329, prime(0), kTopBit, kTopBit + 29, ~Word{0}};

/// The ends of the signed and unsigned ranges, of their halves and of the modulus are frequent.
Words random_coefficients(std::mt19937_64& random, Word count, Word modulus) {
  const std::array<Word, 5> edges{0, kTopBit, Word{1} << 32, ~low_mask(32), modulus};
  Words words(count);
  for (Word& word : words) {
    word = random() % 2 == 0 ? random() : edges[random() % edges.size()] + random() % 3 - 1;
  }
  return words;
}

mpz_class integer_of(Word word, Word modulus) {
  return modulus == 0 ? mpz_class(static_cast<std::int64_t>(word)) : mpz_class(word % modulus);
}

Integers loaded(const Words& words, const PolynomialLoad& load) {
  Integers rows(load.in.items * load.length);
  for (Word item = 0; item < load.in.items; ++item) {
    for (Word i = 0; i < load.in.limbs; ++i) {
      mpz_class value = integer_of(words[item * load.in.stride + i], load.modulus);
      if (load.part == Part::high) value >>= 32;
      if (load.part == Part::low) value &= low_mask(32);
      rows[item * load.length + i] = value;
    }
  }
  return rows;
}

void append(mpz_class value, Word modulus, Words& out) {
  if (modulus != 0) return out.push_back(mpz_fdiv_ui(value.get_mpz_t(), modulus));
  mpz_fdiv_r_2exp(value.get_mpz_t(), value.get_mpz_t(), 192);
  for (const Word word : to_fields(value, 3)) out.push_back(word);
}

/// Within `percent` hundredths of the primes' product of zero, and often at the ends or the middle.
Integers random_integers(std::mt19937_64& random, Word count, unsigned primes, unsigned percent) {
  mpz_class bound = percent;
  for (unsigned k = 0; k < primes; ++k) bound *= prime(k);
  bound /= 100;
  Integers integers(count);
  for (mpz_class& value : integers) {
    const Word choice = random() % 8;
    value = from_fields(random_words(random, 3)) % bound;
    if (choice == 0) value = bound;
    if (choice == 1) value %= 2;
    if (random() % 2 == 0) value = -value;
  }
  return integers;
}

Words stored(const Integers& rows, const Words& before, const PolynomialStore& store) {
  const Word words = store.modulus == 0 ? 3 : 1;
  Words out;
  for (Word item = 0; item < store.items; ++item) {
    const mpz_class* row = &rows[item * store.length];
    for (Word i = 0; i < store.coefficients; ++i) {
      mpz_class value = row[i];
      if (i + store.coefficients < store.length) value += store.fold * row[i + store.coefficients];
      if (store.accumulate) value += from_fields({&before[out.size()], words}) << 32;
      append(value, store.modulus, out);
    }
  }
  return out;
}

struct StoreCase {
  PolynomialStore store;
  unsigned primes;
};

std::vector<StoreCase> store_cases() {
  constexpr std::array<Word, 7> kCoefficients{1, 64, 100, 128, 129, 255, 256};
  std::vector<StoreCase> cases;
  for (const Word modulus : kModuli) {
    for (unsigned primes = 1; primes <= kPrimes; ++primes) {
      for (const int fold : {-1, 0, 1}) {
        for (const bool accumulate : {false, true}) {
          const Word coefficients = kCoefficients[cases.size() % kCoefficients.size()];
          const Word items = 1 + cases.size() % 5 / 2;
          cases.push_back({{nullptr, items, coefficients, 256, modulus, fold, accumulate}, primes});
        }
      }
    }
  }
  cases.push_back({{nullptr, 1, 20'001, 32'768, 0, -1, true}, 3});
  cases.push_back({{nullptr, 67, 333, 512, ~Word{0}, 1, false}, 2});
  return cases;
}

}  // namespace

TEST_P(KernelsTest, LoadPolynomialsGivesTheResiduesOfEachPartThenZeros) {
  constexpr std::array<Word, 5> kCoefficients{1, 64, 65, 255, 256};
  std::vector<PolynomialLoad> cases{{{nullptr, 9001, 9001, 5}, 16'384}};
  for (const Word modulus : kModuli) {
    for (const Part part : {Part::whole, Part::high, Part::low}) {
      for (const Word count : kCoefficients) {
        cases.push_back({{nullptr, count, count + count % 3, 1 + count % 4}, 256, modulus, part});
      }
    }
  }
  unsigned number = 0;
  for (PolynomialLoad load : cases) {
    const unsigned primes = kPrimes - number % kPrimes;
    const unsigned first_prime = number++ % 2 * (kPrimes - primes);
    const Word count = load.in.items * load.length;
    const Words words = random_coefficients(random(), load.in.items * load.in.stride, load.modulus);
    const Residues expected = reduce(loaded(words, load), first_prime, primes);
    load.in.data = upload(words);
    for (const unsigned threads : thread_counts()) {
      kernels().bind({nullptr, threads});
      const Planes planes = allocate_planes(count, first_prime, primes);
      kernels().load_polynomials(load, planes);
      ASSERT_TRUE(same(download(planes, count), expected))
          << load.in.limbs << " coefficients modulo " << load.modulus << ", part "
          << static_cast<int>(load.part) << ", " << threads << " threads";
    }
  }
}

TEST_P(KernelsTest, StorePolynomialsFoldsAccumulatesAndReducesSignedIntegers) {
  for (StoreCase one : store_cases()) {
    PolynomialStore& store = one.store;
    const Integers rows = random_integers(random(), store.items * store.length, one.primes,
                                          store.fold == 0 ? 49 : 24);
    Words before =
        random_words(random(), store.items * store.coefficients * (store.modulus == 0 ? 3 : 1));
    if (store.modulus != 0) {
      for (Word& word : before) word = word == ~Word{0} ? store.modulus - 1 : word % store.modulus;
    }
    const Words expected = stored(rows, before, store);
    const Residues residues = scale(reduce(rows, 0, one.primes), store.length);
    for (const unsigned threads : thread_counts()) {
      kernels().bind({nullptr, threads});
      store.out = upload(before);
      kernels().store_polynomials(upload(residues), store);
      ASSERT_TRUE(same(download(store.out, before.size()), expected))
          << store.items << " x " << store.coefficients << " modulo " << store.modulus << ", "
          << one.primes << " primes, fold " << store.fold << ", accumulate " << store.accumulate
          << ", " << threads << " threads";
    }
  }
}

TEST_P(KernelsTest, RowsOfBaseOneMultiplyNegacyclicallyLikeTheSchoolbook) {
  constexpr Word kLength = 256;
  constexpr Word kItems = 3;
  const Words a = random_coefficients(random(), kItems * kLength, 0);
  const Words b = random_coefficients(random(), kItems * kLength, 0);
  Integers product(a.size());
  for (Word i = 0; i < a.size(); ++i) {
    const Word first = i - i % kLength;
    for (Word j = 0; j < kLength; ++j) {
      const mpz_class term = integer_of(a[i], 0) * static_cast<std::int64_t>(b[first + j]);
      product[first + (i + j) % kLength] += i + j < first + kLength ? term : -term;
    }
  }
  Words expected;
  for (const mpz_class& value : product) append(value, 0, expected);

  bind({9, kLength});
  const Planes planes = allocate_planes(a.size());
  const Planes factor = allocate_planes(b.size());
  Word* out = allocate(expected.size());
  kernels().load_polynomials({{upload(a), kLength, kLength, kItems}, kLength}, planes);
  kernels().load_polynomials({{upload(b), kLength, kLength, kItems}, kLength}, factor);
  kernels().convolve_rows({planes, kItems, kLength, 0, 1, 1}, {Factor::Kind::fresh, factor});
  kernels().store_polynomials(planes, {out, kItems, kLength, kLength});
  EXPECT_TRUE(same(download(out, expected.size()), expected));
}

}  // namespace teralimb::test
