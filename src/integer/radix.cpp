#include "src/integer/radix.hpp"

#include <gmp.h>

#include <array>
#include <bit>

#include "src/integer/access.hpp"
#include "src/integer/newton.hpp"
#include "src/integer/products.hpp"
#include "src/integer/scans.hpp"

// Limbs become words by Bernstein's scaled remainder tree. A fraction that stands for the digits X
// is kept near (X + 1/2) / 10^digits, the middle of the range that gives them, so no error of
// truncation ever changes a digit and no node has to hear from its neighbour.

namespace teralimb::integer {
namespace {

using kernels::ceil_div;
using kernels::kLeafWords;
using kernels::kWordDigits;
using kernels::Wide;

constexpr Word kUnitLimbs = 3;

/// The bits of 5^exponent, or one more.
Word power_of_five_bits(Word exponent) {
  // log2(5) - 2 in 64 bits, rounded up.
  constexpr Word kFraction = 0x5269e12f346e2bfa;
  return 2 * exponent + static_cast<Word>((Wide{exponent} * kFraction) >> 64) + 1;
}

Word words_at(unsigned level) { return kLeafWords << level; }
Word digits_at(unsigned level) { return words_at(level) * kWordDigits; }
/// The height of the lowest tree that has so many words.
unsigned height_for(Word words) { return std::bit_width(ceil_div(words, kLeafWords) - 1); }

/// The unit of the last digit, in a fraction that gives so many words, to about 128 bits.
std::array<Word, kUnitLimbs> unit_of(Word words) {
  constexpr Word kKeptBits = 256;
  const Word digits = words * kWordDigits;
  Integer power = 1;
  Word dropped = 0;
  for (int bit = std::bit_width(digits) - 1; bit >= 0; --bit) {
    power *= power * ((digits >> bit & 1) != 0 ? 10 : 1);
    const Word excess = power.bits() - std::min(power.bits(), kKeptBits);
    power >>= excess;
    dropped = 2 * dropped + excess;
  }
  std::array<Word, kUnitLimbs> unit{};
  ((Integer(1) << (64 * fraction_limbs(words) - dropped)) / power).to_limbs(unit);
  return unit;
}

Slice power_of_five(Workbench& bench, Word exponent) {
  const Word limbs = ceil_div(power_of_five_bits(exponent), 64);
  if (limbs <= kSmallLimbs / 4) {
    std::vector<Word> power(limbs);
    Access::from_gmp([&](mpz_ptr x) { mpz_ui_pow_ui(x, 5, exponent); }).to_limbs(power);
    return bench.upload(power);
  }
  const Slice root = power_of_five(bench, exponent / 2);
  const Slice square = multiply(bench, root, root);
  return exponent % 2 == 0 ? square.low(limbs) : sum(bench, limbs, {square, Term(square) << 2});
}

/// What the levels of a tree multiply by: 10^digits less its factor of 2^digits, which is a shift.
std::vector<Slice> powers_below(Workbench& bench, unsigned height) {
  std::vector<Slice> powers;
  for (unsigned level = 0; level < height; ++level) {
    const Word limbs = ceil_div(power_of_five_bits(digits_at(level)), 64);
    powers.push_back(level == 0 ? power_of_five(bench, digits_at(0))
                                : multiply(bench, powers.back(), powers.back()).low(limbs));
  }
  return powers;
}

/// Whether to take a tree level by level, which pads it to a whole one, or to cut it first.
bool goes_whole(const Workbench& bench, Word words) {
  const Word whole = words_at(height_for(words));
  const Word padding_limit = bench.on_gpu() ? 1 << 20 : 1 << 10;
  // Steps on the CPU stay short enough for its caches, and for a prompt stop.
  const Word most = bench.on_gpu() ? Word{1} << 28 : bench.threads() << 18;
  return words <= kLeafWords || (12 * whole <= bench.room_limbs() && whole <= most &&
                                 whole - words <= std::max(whole / 8, padding_limit));
}

/// Moves fractions to the middle of their last digit's range, given the top limb of what follows.
void centre(Workbench& bench, const Slice& out, const Slice& fractions, const Slice& rests,
            const Slice& unit) {
  const Slice excess = multiply(bench, rests, unit).above(1);
  const Term aligned = Term(fractions.top(out.limbs))
                       << 64 * (out.limbs - fractions.top(out.limbs).limbs);
  sum(bench, out, {aligned, Term(unit) >> 1, -Term(excess)});
}

class FractionTree {
 public:
  FractionTree(Workbench& bench, Word words)
      : bench_(bench), powers_(powers_below(bench, height_for(words))) {
    std::vector<Word> units;
    for (unsigned level = 0; level < powers_.size(); ++level) {
      const std::array<Word, kUnitLimbs> unit = unit_of(words_at(level));
      units.insert(units.end(), unit.begin(), unit.end());
    }
    units_ = bench.upload(units);
  }

  void convert(Slice fraction, const Slice& words) {
    const unsigned height = height_for(words.limbs);
    if (goes_whole(bench_, words.limbs)) return convert_whole(std::move(fraction), height, words);
    const Word head = words_at(height - 1);
    Slice high = bench_.allocate(fraction_limbs(head));
    Slice low = bench_.allocate(fraction_limbs(words.limbs - head));
    split(std::exchange(fraction, {}), height - 1, high, low);
    convert(std::move(high), words.low(head));
    convert(std::move(low), words.above(head));
  }

 private:
  /// `high` gives the first `words_at(level)` words of each parent, and `low` the rest.
  void split(const Slice& parents, unsigned level, const Slice& high, const Slice& low) {
    const Word end_bit = 64 * parents.limbs - digits_at(level);
    const Word first_bit = end_bit - 64 * low.limbs;
    const Slice product = bench_.allocate(ceil_div(end_bit, 64), parents.items);
    multiply(bench_, product, parents, powers_[level], {.loose_limbs = first_bit / 64});
    sum(bench_, low, {Term(product) >> first_bit});
    centre(bench_, high, parents, low.top(1), units_.part(level * kUnitLimbs, kUnitLimbs));
  }

  /// The padding stands for digits past the last, which are 5000... or 4999... and are dropped.
  void convert_whole(Slice nodes, unsigned height, const Slice& words) {
    const Word limbs = fraction_limbs(words_at(height));
    if (nodes.limbs != limbs)
      nodes = sum(bench_, limbs, {Term(nodes) << 64 * (limbs - nodes.limbs)});
    for (unsigned level = height; level-- != 0;) {
      const Slice children = bench_.allocate(fraction_limbs(words_at(level)), 2 * nodes.items);
      split(nodes, level, children.evens(), children.odds());
      nodes = children.pick(0, ceil_div(words.limbs, words_at(level)));
    }
    bench_.step([&] {
      bench_.run(bench_.tier(), {{nodes}, {words}}, [&](const Desk& desk) {
        desk.kernels.fractions_to_words(desk.seats.limbs(nodes), desk.seats.at(words), words.limbs);
      });
    });
  }

  Workbench& bench_;
  std::vector<Slice> powers_;
  Slice units_;
};

class WordTree {
 public:
  WordTree(Workbench& bench, Word words)
      : bench_(bench), powers_(powers_below(bench, height_for(words))) {}

  Slice convert(const Slice& words) {
    const unsigned height = height_for(words.limbs);
    if (goes_whole(bench_, words.limbs)) return convert_whole(words, height);
    const Word tail = words_at(height - 1);
    const Slice high = convert(words.low(words.limbs - tail));
    const Slice low = convert(words.top(tail));
    Slice value = bench_.allocate(limbs_for_words(words.limbs));
    join(value, height - 1, high, low);
    return value;
  }

 private:
  void join(const Slice& parents, unsigned level, const Slice& high, const Slice& low) {
    sum(bench_, parents, {low, Term(multiply(bench_, high, powers_[level])) << digits_at(level)});
  }

  /// The least significant node comes first here.
  Slice convert_whole(const Slice& words, unsigned height) {
    Slice nodes = bench_.allocate(limbs_for_words(kLeafWords), ceil_div(words.limbs, kLeafWords));
    bench_.step([&] {
      bench_.run(bench_.tier(), {{words}, {nodes}}, [&](const Desk& desk) {
        desk.kernels.words_to_integers(desk.seats.at(words), words.limbs, desk.seats.target(nodes));
      });
    });
    for (unsigned level = 0; level < height; ++level) {
      const Word pairs = nodes.items / 2;
      const Slice parents =
          bench_.allocate(limbs_for_words(words_at(level + 1)), nodes.items - pairs);
      join(parents.pick(0, pairs), level, nodes.odds(), nodes.evens());
      if (parents.items != pairs) sum(bench_, parents.item(pairs), {nodes.item(2 * pairs)});
      nodes = parents;
    }
    return nodes.low(limbs_for_words(words.limbs));
  }

  Workbench& bench_;
  std::vector<Slice> powers_;
};

Slice centred_to_words(Workbench& bench, Slice fraction, Word count) {
  Slice words = bench.allocate(count);
  FractionTree(bench, count).convert(std::move(fraction), words);
  return words;
}

/// (x + 1/2) / 10^digits.
Slice scale_down(Workbench& bench, const Slice& x, Word words) {
  const Word digits = words * kWordDigits;
  const Word limbs = fraction_limbs(words);
  Slice power = power_of_five(bench, digits);
  power = power.low(ceil_div(significant_bits(bench, power), 64));
  const Word shift = 64 * limbs - digits;
  const Slice dividend =
      sum(bench, power.limbs + limbs, {Term(x) << shift, Term(bench.upload({{1}})) << (shift - 1)});
  return estimate_quotient(bench, dividend, power).low(limbs);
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

Slice fraction_to_words(Workbench& bench, const Slice& fraction, Word rest, Word words) {
  Slice centred = bench.allocate(fraction_limbs(words));
  centre(bench, centred, fraction, bench.upload({&rest, 1}), bench.upload(unit_of(words)));
  return centred_to_words(bench, std::move(centred), words);
}

Slice integer_to_words(Workbench& bench, const Slice& x, Word words) {
  return centred_to_words(bench, scale_down(bench, x, words), words);
}

Slice words_to_integer(Workbench& bench, const Slice& words) {
  return WordTree(bench, words.limbs).convert(words);
}

}  // namespace teralimb::integer
