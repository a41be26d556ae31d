#include "src/product/resident.hpp"

#include "src/plan/length.hpp"

namespace teralimb::product {

using kernels::Factor;
using kernels::Planes;
using kernels::Word;

void Resident::transform(const kernels::Limbs& b) const {
  const kernels::Matrix one{matrix.rows, matrix.columns, matrix.bits};
  const Planes planes{b_planes, coefficients(one)};
  kernels->split_columns(b, one, planes);
  kernels->forward_rows(all_rows(one, planes));
}

void Resident::multiply(const kernels::Limbs& a, const kernels::Limbs& b, Factor::Kind kind,
                        kernels::Merge merge) const {
  const Word stride = coefficients(matrix) * matrix.items;
  const bool shared = kind == Factor::Kind::transformed;
  const unsigned primes = prime_by_prime && kind == Factor::Kind::fresh ? 1 : kernels::kPrimes;

  kernels->split_columns(a, matrix, {a_planes, stride});
  for (unsigned prime = 0; prime < kernels::kPrimes; prime += primes) {
    const Planes first{a_planes + prime * stride, stride, prime, primes};
    const Planes second{b_planes, shared ? coefficients(matrix) : stride, prime, primes};
    if (kind == Factor::Kind::fresh) kernels->split_columns(b, matrix, second);
    kernels->convolve_rows(all_rows(matrix, first), {kind, second, shared});
  }
  merge.log_length = plan::log_length(matrix);
  merge.segment_coefficients = coefficients(matrix);
  kernels->merge_columns({a_planes, stride}, matrix, merge);
}

}  // namespace teralimb::product
