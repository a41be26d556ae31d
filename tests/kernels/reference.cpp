#include "tests/kernels/reference.hpp"

#include <algorithm>
#include <array>

#include "kernels/common/roots.hpp"

namespace teralimb::test {
namespace {

using kernels::kMaxLogLength;
using kernels::kPrimes;
using kernels::mul_mod;
using kernels::prime;

/// `kernels::root`, without a modular power for each call.
Word root_by_bits(Word number, unsigned prime_index) {
  static const auto kRootOfBit = [] {
    std::array<std::array<Word, kMaxLogLength - 1>, kPrimes> roots{};
    for (unsigned k = 0; k < kPrimes; ++k) {
      for (unsigned bit = 0; bit < roots[k].size(); ++bit) {
        roots[k][bit] = kernels::root(Word{1} << bit, k);
      }
    }
    return roots;
  }();
  Word root = 1;
  for (; number != 0; number &= number - 1) {
    root = mul_mod(root, kRootOfBit[prime_index].at(std::countr_zero(number)), prime(prime_index));
  }
  return root;
}

}  // namespace

void take_remainders(std::span<Word> block, Word number, unsigned levels, unsigned prime_index) {
  if (levels == 0) return;
  const Word p = prime(prime_index);
  const Word root = root_by_bits(number, prime_index);
  const Word half = block.size() / 2;
  for (Word i = 0; i < half; ++i) {
    const Word wrapped = mul_mod(block[half + i], root, p);
    block[half + i] = (block[i] + p - wrapped) % p;
    block[i] = (block[i] + wrapped) % p;
  }
  take_remainders(block.first(half), 2 * number, levels - 1, prime_index);
  take_remainders(block.last(half), 2 * number + 1, levels - 1, prime_index);
}

Residues transform_rows(Residues residues, const kernels::Rows& rows, unsigned levels) {
  unsigned prime_index = residues.first_prime;
  for (Words& plane : residues.planes) {
    for (Word row = 0; row < rows.count; ++row) {
      take_remainders(std::span(plane).subspan(row * rows.length, rows.length),
                      rows.base + (rows.first + row) % rows.period, levels, prime_index);
    }
    ++prime_index;
  }
  return residues;
}

Residues transform_columns(Residues residues, const kernels::Matrix& matrix) {
  const Word count = coefficients(matrix);
  unsigned prime_index = residues.first_prime;
  for (Words& plane : residues.planes) {
    for (Word item = 0; item < matrix.items; ++item) {
      Words whole(matrix.columns << log_rows(matrix));
      std::copy_n(&plane[item * count], count, whole.begin());
      take_remainders(whole, 0, log_rows(matrix), prime_index);
      std::copy_n(whole.begin(), count, &plane[item * count]);
    }
    ++prime_index;
  }
  return residues;
}

Residues reduce(const std::vector<mpz_class>& numbers, unsigned first_prime, unsigned primes) {
  Residues residues{first_prime, std::vector<Words>(primes)};
  for (unsigned k = 0; k < primes; ++k) {
    for (const mpz_class& number : numbers) {
      residues.planes[k].push_back(mpz_fdiv_ui(number.get_mpz_t(), prime(first_prime + k)));
    }
  }
  return residues;
}

Residues scale(Residues residues, Word factor) {
  unsigned prime_index = residues.first_prime;
  for (Words& plane : residues.planes) {
    for (Word& residue : plane) residue = mul_mod(residue, factor, prime(prime_index));
    ++prime_index;
  }
  return residues;
}

mpz_class from_fields(std::span<const Word> fields, unsigned bits) {
  mpz_class number;
  mpz_import(number.get_mpz_t(), fields.size(), -1, sizeof(Word), 0, 64 - bits, fields.data());
  return number;
}

Words to_fields(const mpz_class& number, Word count, unsigned bits) {
  Words fields(std::max<Word>(count, mpz_sizeinbase(number.get_mpz_t(), 2) / bits + 1));
  mpz_export(fields.data(), nullptr, -1, sizeof(Word), 0, 64 - bits, number.get_mpz_t());
  fields.resize(count);
  return fields;
}

Words random_words(std::mt19937_64& random, Word count) {
  Words words(count);
  for (Word& word : words) word = random() % 8 == 0 ? ~Word{0} : random();
  return words;
}

Residues random_residues(std::mt19937_64& random, Word count, unsigned first_prime,
                         unsigned primes) {
  Residues residues{first_prime, std::vector<Words>(primes, Words(count))};
  for (unsigned k = 0; k < primes; ++k) {
    const Word p = prime(first_prime + k);
    const std::array<Word, 4> edges{0, p / 2, p / 2 + 1, p - 1};
    for (Word& residue : residues.planes[k]) {
      const Word choice = random() % 16;
      residue = choice < edges.size() ? edges[choice] : random() % p;
    }
  }
  return residues;
}

}  // namespace teralimb::test
