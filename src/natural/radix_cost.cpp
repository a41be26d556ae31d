#include "src/natural/newton.hpp"
#include "src/natural/radix.hpp"
#include "src/natural/radix_tree.hpp"

namespace teralimb::natural {
namespace {

/// The share of a power of ten's bits that its power of five has.
constexpr double kFives = 0.699;

double real_limbs(Word words) { return static_cast<double>(limbs_for_words(words)); }

void account_power(Ledger& ledger, double limbs) {
  if (limbs < 512) return;
  account_power(ledger, limbs / 2);
  ledger.square(limbs / 2);
}

enum class Cut { split, exact, join };

/// Of a tree whose powers are there. The cuts along its right edge are of the kind given.
void account_tree(Ledger& ledger, Word words, Cut cut, Word most_words = ~Word{0}) {
  const double limbs = real_limbs(words);
  // The higher levels of a tree that goes whole cost what single nodes do.
  constexpr Word kShortWords = 1 << 12;
  if (words <= kShortWords)
    return ledger.batches((cut == Cut::join ? 1.1 : 1.35) * limbs * (height_for(words) + 1), 0.7);
  const Word head_words = std::min(words_at(height_for(words) - 1), most_words);
  const double head = real_limbs(head_words);
  const double power = kFives * head;
  if (cut == Cut::join) {
    ledger.product(limbs - head, power);
  } else if (cut == Cut::exact) {
    ledger.product(limbs, power);
    ledger.pass(limbs + power, limbs - head);
  } else {
    ledger.product(limbs - head + power, power, limbs - head + power);
  }
  {
    const auto product = ledger.hold(cut == Cut::join ? limbs - head + power : 0);
    ledger.pass(limbs, limbs);
  }
  if (words == 2 * head_words && cut != Cut::exact)
    return ledger.level(2, [&] { account_tree(ledger, head_words, cut); });
  account_tree(ledger, head_words, cut == Cut::exact ? Cut::split : cut);
  account_tree(ledger, words - head_words, cut, most_words);
}

/// The words are in scratch unless they fit memory, and are written and then read for their check.
void account_words(Ledger& ledger, Word limbs, Cut cut) {
  const Word words = words_for_bits(64 * limbs);
  const Word most_words = longest_cut(words) * (cut == Cut::exact ? 1 : 2);
  const double power = kFives * real_limbs(most_words);
  account_power(ledger, power);
  // The exact cuts come before there are any words, and the longest of them come first.
  const auto held =
      ledger.hold(2 * power + (cut == Cut::exact ? 0.3 : 1) * static_cast<double>(limbs));
  account_tree(ledger, words, cut, most_words);
  if (cut == Cut::join) ledger.pass(static_cast<double>(limbs), static_cast<double>(limbs));
  ledger.pass(static_cast<double>(limbs), static_cast<double>(limbs));
}

}  // namespace

Cost to_words_cost(Word limbs) {
  return {limbs, 10, 9, [limbs](Ledger& ledger) {
            const auto size = static_cast<double>(limbs);
            const auto number = ledger.hold(size);
            {
              account_power(ledger, kFives * size);
              ledger.pass(size, (1 + kFives) * size);
              const auto operands = ledger.hold((1 + 2 * kFives) * size);
              account_division(ledger, (1 + kFives) * size, kFives * size, false);
            }
            const auto fraction = ledger.hold(size);
            account_words(ledger, limbs, Cut::split);
          }};
}

Cost from_words_cost(Word limbs) {
  return {limbs, 6, 9, [limbs](Ledger& ledger) {
            const auto words = ledger.hold(static_cast<double>(limbs));
            account_words(ledger, limbs, Cut::join);
          }};
}

Cost fraction_cost(Word limbs) {
  return {limbs, 6, 6, [limbs](Ledger& ledger) {
            const auto number = ledger.hold(static_cast<double>(limbs));
            account_words(ledger, limbs, Cut::exact);
          }};
}

}  // namespace teralimb::natural
