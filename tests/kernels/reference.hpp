#pragma once

#include <gmpxx.h>

#include <random>
#include <span>
#include <vector>

#include "kernels/common/shapes.hpp"

// Slow answers that share no butterfly, field or table with the kernels.

namespace teralimb::test {

using kernels::Word;
using Words = std::vector<Word>;

/// Canonical residues, modulo consecutive primes.
struct Residues {
  unsigned first_prime = 0;
  std::vector<Words> planes;
};

/// Replaces a block by its remainders `levels` levels down.
void take_remainders(std::span<Word> block, Word number, unsigned levels, unsigned prime_index);

/// Takes the remainders of every row. Only the shape of `rows` is used.
Residues transform_rows(Residues residues, const kernels::Rows& rows, unsigned levels);

/// The truncated column transform of every item.
Residues transform_columns(Residues residues, const kernels::Matrix& matrix);

Residues reduce(const std::vector<mpz_class>& numbers, unsigned first_prime, unsigned primes);
Residues scale(Residues residues, Word factor);

mpz_class from_fields(std::span<const Word> fields, unsigned bits = 64);
/// The low `count` fields.
Words to_fields(const mpz_class& number, Word count, unsigned bits = 64);

Words random_words(std::mt19937_64& random, Word count);
/// The ends of the range, and the middle where signed forms wrap, are frequent.
Residues random_residues(std::mt19937_64& random, Word count, unsigned first_prime,
                         unsigned primes);

}  // namespace teralimb::test
