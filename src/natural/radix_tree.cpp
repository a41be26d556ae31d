#include "src/natural/radix_tree.hpp"

#include <gmpxx.h>

#include "src/natural/products.hpp"
#include "src/natural/radix.hpp"

namespace teralimb::natural {
namespace {

using kernels::ceil_div;
using kernels::kLeafWords;
using kernels::kWordDigits;
using kernels::Wide;

/// The bits of 5^exponent, or one more.
Word power_of_five_bits(Word exponent) {
  // log2(5) - 2 in 64 bits, rounded up.
  constexpr Word kFraction = 0x5269e12f346e2bfa;
  return 2 * exponent + static_cast<Word>((Wide{exponent} * kFraction) >> 64) + 1;
}

/// 5^exponent from 5^(exponent / 2).
Slice from_half_power(Context& context, Word exponent, const std::function<Slice()>& half_power) {
  return context.memo({"power of five", {exponent}}, [&] {
    const Word limbs = ceil_div(power_of_five_bits(exponent), 64);
    const Slice root = half_power();
    const Slice square = multiply(context, root, root);
    return std::vector{exponent % 2 == 0 ? square.low(limbs)
                                         : sum(context, limbs, {square, Term(square) << 2})};
  })[0];
}

}  // namespace

Word limbs_for_words(Word words) {
  return ceil_div(power_of_five_bits(words * kWordDigits) + words * kWordDigits, 64);
}

Word words_for_bits(Word bits) {
  // 1 / (19 * log2(10)) in 64 bits, rounded up.
  constexpr Word kWordsPerBit = 0x040e54e88d5d0d41;
  return static_cast<Word>((Wide{bits} * kWordsPerBit) >> 64) + 1;
}

Slice power_of_five(Context& context, Word exponent) {
  constexpr Word kHostLimbs = 512;
  const Word limbs = ceil_div(power_of_five_bits(exponent), 64);
  if (limbs > kHostLimbs)
    return from_half_power(context, exponent, [&] { return power_of_five(context, exponent / 2); });
  mpz_class power;
  mpz_ui_pow_ui(power.get_mpz_t(), 5, exponent);
  std::vector<Word> padded(limbs);
  std::copy_n(mpz_limbs_read(power.get_mpz_t()), mpz_size(power.get_mpz_t()), padded.begin());
  return context.upload(padded);
}

Slice Powers::operator[](unsigned level) {
  while (known_.size() <= level) {
    const Word digits = digits_at(static_cast<unsigned>(known_.size()));
    known_.push_back(known_.empty()
                         ? power_of_five(context_, digits)
                         : from_half_power(context_, digits, [&] { return known_.back(); }));
  }
  return known_[level];
}

bool goes_whole(const Context& context, Word words) {
  const Word whole = words_at(height_for(words));
  const Word padding_limit = context.on_gpu() ? 1 << 20 : 1 << 10;
  // Steps on the CPU stay short enough for its caches, and for a prompt stop.
  const Word most = context.on_gpu() ? Word{1} << 28 : context.threads() << 18;
  return words <= kLeafWords || (12 * whole <= context.room_limbs() && whole <= most &&
                                 whole - words <= std::max(whole / 8, padding_limit));
}

bool would_own_run(const Context& context, Word words, Word all) {
  const Word fair = words_at(height_for(ceil_div(all, context.machine().ranks)));
  return context.machine().ranks == 1 || words <= std::min(fair, longest_own_run(context));
}

Word longest_own_run(const Context& context) {
  return std::max(std::min(context.room_limbs() / 12, context.threads() << 24), words_at(4));
}

}  // namespace teralimb::natural
