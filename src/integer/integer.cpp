#include "teralimb/integer.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "src/integer/exchange.hpp"
#include "src/integer/in_ram.hpp"
#include "src/natural/simulated.hpp"

// An `Integer` as a value: its life, its size and its limbs.

namespace teralimb {

using integer::Access;
using integer::Calculation;
using integer::InRam;
using integer::Word;

namespace {

std::optional<Integer> copy_in_ram(std::span<const Word> magnitude, bool negative) {
  InRam in(InRam::Work::linear, magnitude.size(), {});
  if (!in || in.prefers_gpu()) return std::nullopt;
  return in.result(magnitude.size(), [&](mpz_ptr out) {
    std::ranges::copy(magnitude, out->_mp_d);
    out->_mp_size = (negative ? -1 : 1) * static_cast<int>(magnitude.size());
    return integer::signed_residue(out);
  });
}

}  // namespace

Integer::Integer() noexcept : small_{} { mpz_init(Access::mpz(*this)); }

Integer::Integer(const Integer& other) : small_{}, large_(other.large_) {
  mpz_init_set(Access::mpz(*this), Access::mpz(other));
}

Integer::Integer(Integer&& other) noexcept : small_(other.small_), large_(std::move(other.large_)) {
  mpz_init(Access::mpz(other));
}

Integer& Integer::operator=(const Integer& other) {
  if (this == &other) return *this;
  mpz_set(Access::mpz(*this), Access::mpz(other));
  large_ = other.large_;
  return *this;
}

Integer& Integer::operator=(Integer&& other) noexcept {
  if (this == &other) return *this;
  std::swap(small_, other.small_);
  other.small_.size = 0;
  large_ = std::move(other.large_);
  return *this;
}

Integer::~Integer() {
  if (small_.capacity != 0) mpz_clear(Access::mpz(*this));
}

void Integer::assign(std::uint64_t magnitude, bool negative) {
  if (magnitude != 0) mpz_set_ui(Access::mpz(*this), magnitude);
  if (negative) small_.size = -1;
}

Integer Integer::from_limbs(std::span<const std::uint64_t> magnitude, bool negative) {
  while (!magnitude.empty() && magnitude.back() == 0) {
    magnitude = magnitude.first(magnitude.size() - 1);
  }
  if (magnitude.size() > integer::kSmallLimbs) {
    if (std::optional<Integer> copy = copy_in_ram(magnitude, negative)) return std::move(*copy);
    Calculation calculation({});
    integer::Context& context = calculation.context();
    return calculation.result(measure(context, context.upload(magnitude)), negative);
  }
  Integer x;
  if (magnitude.empty()) return x;
  const auto size = static_cast<mp_size_t>(magnitude.size());
  std::copy(magnitude.begin(), magnitude.end(), mpz_limbs_write(Access::mpz(x), size));
  mpz_limbs_finish(Access::mpz(x), negative ? -size : size);
  return x;
}

Integer Integer::from_double(double value) {
  if (!std::isfinite(value))
    throw Error(ErrorCode::invalid_argument, "an infinity or a NaN has no integer value");
  return Access::from_gmp([&](mpz_ptr x) { mpz_set_d(x, value); });
}

// It rounds by integers, so the caller's rounding mode plays no part.
double Integer::to_double() const {
  using Limits = std::numeric_limits<double>;
  if (bits() > Limits::max_exponent) return sign() * Limits::infinity();
  const Word dropped = std::max<Word>(bits(), Limits::digits) - Limits::digits;
  Integer top = abs(*this) >> dropped;
  const bool is_over_half = dropped != 0 && test_bit(abs(*this), dropped - 1);
  if (is_over_half && (test_bit(top, 0) || integer::trailing_zeros(*this) < dropped - 1)) top += 1;
  if (top.bits() + dropped > Limits::max_exponent) return sign() * Limits::infinity();
  return sign() *
         std::ldexp(static_cast<double>(integer::low_limb(top)), static_cast<int>(dropped));
}

Integer Access::window(const Integer& x, Word first_limb, Word limbs) {
  Integer part;
  const auto size = static_cast<mp_size_t>(limbs);
  if (size == 0) return part;
  x.to_limbs({mpz_limbs_write(mpz(part), size), limbs}, first_limb);
  mpz_limbs_finish(mpz(part), x.sign() < 0 ? -size : size);
  return part;
}

Word integer::trailing_zeros(const Integer& x) {
  if (Access::is_small(x)) return mpz_scan1(Access::mpz(x), 0);
  for (Word first = 0, limbs = 1; first < x.limbs();
       first += limbs, limbs = std::min(8 * limbs, kSmallLimbs)) {
    const Integer part = Access::window(x, first, limbs);
    if (part.sign() != 0) return 64 * first + trailing_zeros(part);
  }
  throw Error(ErrorCode::wrong_result, "a number changed in memory");
}

std::uint64_t Integer::bits() const noexcept {
  if (large_) return large_->magnitude.bits;
  const Word size = std::abs(small_.size);
  return size == 0 ? 0 : 64 * size - std::countl_zero(small_.limbs[size - 1]);
}

void Integer::to_limbs(std::span<std::uint64_t> out, std::uint64_t first_limb) const {
  if (large_ && !large_->magnitude.slice.is_sharded() && out.size() <= 2 * integer::kSmallLimbs &&
      (first_limb != 0 || out.size() < limbs())) {
    product::EngineState& state = product::state_of(large_->engine);
    const storage::Pool::Lock lock = state.pool.lock();
    const storage::Slice& all = large_->magnitude.slice;
    const Word count = std::min<Word>(out.size(), all.limbs - std::min(first_limb, all.limbs));
    if (count != 0 && all.block->is_in(storage::Tier::ram) && state.simulation == nullptr) {
      std::copy_n(InRam::limbs_of(all) + first_limb, count, out.begin());
    } else {
      storage::Pinned(all.part(first_limb, count))
          .read(0, std::as_writable_bytes(out.first(count)));
      if (state.simulation != nullptr && count != 0 && first_limb + count == all.limbs)
        out[count - 1] = natural::placeholder_top_limb(bits());
    }
    return void(std::ranges::fill(out.subspan(count), 0));
  }
  if (large_) {
    Calculation calculation({}, *this);
    if (first_limb == 0 && out.size() >= limbs())
      require_intact(calculation.context(), calculation.a());
    return calculation.context().read(calculation.a().slice.above(first_limb), out);
  }
  const std::span<const std::uint64_t> all(small_.limbs, limbs());
  const auto rest = all.subspan(std::min<std::uint64_t>(first_limb, all.size()));
  std::fill(std::copy_n(rest.begin(), std::min(rest.size(), out.size()), out.begin()), out.end(),
            0);
}

}  // namespace teralimb
