#include "src/product/polynomials.hpp"

#include <algorithm>
#include <bit>

namespace teralimb::product {

using Part = kernels::PolynomialLoad::Part;
using Kind = kernels::Factor::Kind;

PolynomialProduct::PolynomialProduct(Word a_length, Word b_length, Word product_length, int wrap,
                                     Word modulus, bool square)
    : a_length_(a_length),
      b_length_(b_length),
      product_length_(product_length),
      wrap_(wrap),
      modulus_(modulus),
      transform_wraps_(wrap != 0 && std::has_single_bit(product_length) &&
                       product_length >= kernels::kMinRowLength),
      points_(transform_wraps_ ? product_length
                               : std::bit_ceil(std::max({kernels::kMinRowLength, product_length,
                                                         a_length + b_length - 1}))) {
  // The margin below a half is far wider than the rounding here.
  const double largest = modulus == 0 ? 0x1p63 : static_cast<double>(modulus - 1);
  const double bound = largest * largest * static_cast<double>(std::min(a_length, b_length));
  double room = 0.48 * static_cast<double>(kernels::prime(0));
  while (bound > room && primes_ < kernels::kPrimes)
    room *= static_cast<double>(kernels::prime(primes_++));
  halves_ = bound > room;
  square_ = square && !halves_;
}

plan::BatchJob PolynomialProduct::job() const {
  plan::BatchJob job;
  job.in_words[0] = a_length_;
  job.in_words[1] = square_ ? 0 : b_length_;
  job.out_words = product_length_ * (modulus_ == 0 ? 3 : 1);
  job.points = points_;
  job.planes = primes_ * (square_ ? 1 : 2);
  job.plane_transforms = (job.planes + primes_) * (halves_ ? 2 : 1);
  return job;
}

void PolynomialProduct::operator()(const Lot& lot) const {
  const Word items = lot.matrix.items;
  const kernels::Planes a{lot.planes, items * points_, 0, primes_};
  const kernels::Planes b{a.data + primes_ * a.stride, a.stride, 0, primes_};
  // Block 0 of a level is a remainder by x^n - 1, and block 1 by x^n + 1.
  const Word block = transform_wraps_ && wrap_ < 0 ? 1 : 0;
  const auto multiply = [&](Part part) {
    lot.kernels.load_polynomials({lot.in[0], points_, modulus_}, a);
    if (!square_) lot.kernels.load_polynomials({lot.in[1], points_, modulus_, part}, b);
    lot.kernels.convolve_rows({a, items, points_, 0, 1, block},
                              {square_ ? Kind::square : Kind::fresh, b});
    lot.kernels.store_polynomials(a, {lot.out, items, product_length_, points_, modulus_,
                                      transform_wraps_ ? 0 : wrap_, part == Part::low});
  };
  multiply(halves_ ? Part::high : Part::whole);
  if (halves_) multiply(Part::low);
}

}  // namespace teralimb::product
