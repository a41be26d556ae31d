#include "src/bench/operands.hpp"

#include <algorithm>

#include "src/formats/random_number.hpp"
#include "teralimb/error.hpp"

namespace teralimb::bench {

using formats::kLimbBytes;

HostLimbs::HostLimbs(storage::Budget& ram, std::uint64_t limbs, std::uint64_t seed,
                     unsigned threads)
    : lease_(ram.take(limbs * kLimbBytes)), limbs_(new std::uint64_t[limbs]) {
  const formats::RandomNumber number(limbs * kLimbBytes, seed);
  std::uint64_t* const to = limbs_.get();
#pragma omp parallel for num_threads(threads)
  for (std::uint64_t i = 0; i < limbs; ++i) to[i] = number.limb(i);
}

ProductCheck::ProductCheck(std::span<const std::uint64_t> a, std::span<const std::uint64_t> b,
                           unsigned threads)
    : threads_(threads),
      product_limbs_(a.size() + b.size()),
      moduli_(formats::draw_primes()),
      expected_(formats::multiply(reduce(a), reduce(b), moduli_)) {}

formats::ResidueSet ProductCheck::reduce(std::span<const std::uint64_t> limbs) const {
  formats::Reducer reducer(moduli_, threads_);
  reducer.add({limbs, 64 * limbs.size()});
  return reducer.residues();
}

bool ProductCheck::matches_reference(std::uint64_t first_limb,
                                     std::span<const std::uint64_t> limbs) const {
  return reference_.empty() || std::equal(limbs.begin(), limbs.end(), &reference_[first_limb]);
}

void ProductCheck::check(std::span<const std::uint64_t> product, const std::string& column) const {
  if (!matches_reference(0, product) || reduce(product) != expected_) reject(column);
}

void ProductCheck::check(const storage::Store& store, const storage::Store& staging,
                         const std::string& column) const {
  const std::span buffer(reinterpret_cast<std::uint64_t*>(staging.address()),
                         staging.bytes() / kLimbBytes);
  formats::Reducer reducer(moduli_, threads_);
  for (std::uint64_t first = 0; first < product_limbs_; first += buffer.size()) {
    const auto limbs = buffer.first(std::min<std::uint64_t>(buffer.size(), product_limbs_ - first));
    store.read(first * kLimbBytes, std::as_writable_bytes(limbs));
    if (!matches_reference(first, limbs)) reject(column);
    reducer.add({limbs, 64 * limbs.size()});
  }
  if (reducer.residues() != expected_) reject(column);
}

void ProductCheck::reject(const std::string& column) const {
  throw Error(ErrorCode::wrong_result, "the product of " + std::to_string(product_limbs_) +
                                           " limbs in column '" + column + "' is wrong");
}

}  // namespace teralimb::bench
