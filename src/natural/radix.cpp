#include "src/natural/radix.hpp"

#include <gmpxx.h>

#include <array>
#include <bit>
#include <memory>
#include <numeric>
#include <ranges>

#include "kernels/cpu/limb_residue.hpp"
#include "src/natural/newton.hpp"
#include "src/natural/products.hpp"
#include "src/natural/radix_tree.hpp"
#include "src/natural/residues.hpp"
#include "src/natural/scans.hpp"
#include "src/natural/shards.hpp"

// Limbs become words by Bernstein's scaled remainder tree. A fraction that stands for the digits X
// is kept near (X + 1/2) / 10^digits, the middle of the range that gives them, so no error of
// truncation ever changes a digit and no node has to hear from its neighbour.

namespace teralimb::natural {
namespace {

using kernels::ceil_div;
using kernels::kWordDigits;

constexpr Word kUnitLimbs = 3;

/// The unit of the last digit, in a fraction that gives so many words, to about 128 bits.
std::array<Word, kUnitLimbs> unit_of(Word words) {
  constexpr Word kKeptBits = 256;
  const Word digits = words * kWordDigits;
  mpz_class power = 1;
  Word dropped = 0;
  for (int bit = std::bit_width(digits) - 1; bit >= 0; --bit) {
    power *= power * ((digits >> bit & 1) != 0 ? 10 : 1);
    const Word excess = std::max(mpz_sizeinbase(power.get_mpz_t(), 2), kKeptBits) - kKeptBits;
    power >>= excess;
    dropped = 2 * dropped + excess;
  }
  const mpz_class unit = (mpz_class(1) << (64 * fraction_limbs(words) - dropped)) / power;
  return {mpz_getlimbn(unit.get_mpz_t(), 0), mpz_getlimbn(unit.get_mpz_t(), 1),
          mpz_getlimbn(unit.get_mpz_t(), 2)};
}

/// Moves fractions to the middle of their last digit's range, given the top limb of what follows.
void centre(Context& context, const Slice& out, const Slice& fractions, const Slice& rests,
            const Slice& unit) {
  const Slice excess = multiply(context, rests, unit).above(1);
  const Term aligned = Term(fractions.top(out.limbs))
                       << 64 * (out.limbs - fractions.top(out.limbs).limbs);
  sum(context, out, {aligned, Term(unit) >> 1, -Term(excess)});
}

/// Whether the limbs after the last digit could have borrowed or carried. They start within 3 of
/// the true ones, and each run that is cut off takes at most 1 more.
bool is_in_doubt(const std::vector<Word>& guard) {
  constexpr Word kMostError = 128;
  const Word fill = guard.front() < kMostError ? 0 : ~Word{0};
  return (guard.front() ^ fill) < kMostError &&
         std::all_of(guard.begin() + 1, guard.end(), [&](Word limb) { return limb == fill; });
}

struct CutRuns {
  /// Of `leading_words_name`, but for its first slice.
  job::Value state;
  /// Of all the digits, those before the point too.
  Word residue = 0;
  bool is_in_doubt = false;
};

class FractionTree {
 public:
  FractionTree(Context& context, Word words) : context_(context), powers_(context) {
    std::vector<Word> units;
    for (unsigned level = 0; level < height_for(words); ++level) {
      const std::array<Word, kUnitLimbs> unit = unit_of(words_at(level));
      units.insert(units.end(), unit.begin(), unit.end());
    }
    units_ = context.upload(units);
  }

  /// Cuts runs of words off a number with `point` limbs after its point, as `convert` would, until
  /// the rest goes whole. Each cut is an exact product, so its integer part vouches for the run.
  /// The last gives the `guard_limbs` after the last digit.
  CutRuns cut_runs(Magnitude x, Word point, Word words, Word guard_limbs) {
    const Word source = x.residue;
    CutRuns runs;
    for (Word left = words; left != 0;) {
      const bool is_last = goes_whole(context_, left);
      const Word count =
          is_last ? left : std::min(words_at(height_for(left) - 1), longest_cut(words));
      left -= count;
      const Word rest_limbs = (is_last ? 0 : limbs_for_words(left)) + guard_limbs;
      const job::Value cut =
          context_.job().memo({"run of a fraction", {source, words, left, count}}, [&] {
            const Word digits = count * kWordDigits;
            const Slice power =
                is_last ? power_of_five(context_, digits) : powers_[height_for(count)];
            const BitField rest =
                bit_field(context_,
                          multiply(context_, x,
                                   {power, 0, kernels::pow_mod(5, digits, kernels::kCheckPrime)}),
                          64 * (point - rest_limbs) - digits, rest_limbs);
            const Slice run = context_.allocate(fraction_limbs(count));
            centre(context_, run, x.slice.low(point), rest.field.slice.top(1),
                   context_.upload(unit_of(count)));
            return job::Value{{rest.high_residue}, {{run}, {rest.field.slice, rest.field.residue}}};
          });
      runs.residue = residues::plus(residues::times_power<10>(runs.residue, count * kWordDigits),
                                    cut.words.at(0));
      runs.state.words.insert(runs.state.words.begin(), count);
      runs.state.limbs.insert(runs.state.limbs.begin(), cut.limbs.at(0));
      x = {cut.limbs.at(1).slice, 0, cut.limbs.at(1).residue.value()};
      point = rest_limbs;
    }
    const std::vector<Word> guard = context_.download(x.slice);
    require_check(context_, kernels::cpu::limb_residue(guard.data(), guard.size()) == x.residue,
                  "copy");
    runs.is_in_doubt = is_in_doubt(guard);
    return runs;
  }

  /// `state` is the value that `leading_words_name` describes. It has the fractions of all the
  /// words after its first slice, and perhaps of some within it.
  void convert(const job::Name& name, job::Value state, const Slice& words) {
    Word done = state.limbs.front().slice.limbs;
    sum(context_, words.low(done), {state.limbs.front().slice});
    // In a simulation the state itself holds all that is kept.
    if (context_.simulation() != nullptr) context_.job().drop(name);
    while (!state.words.empty()) {
      if (context_.simulation() != nullptr) {
        done += simulate_last_run(state, words.above(done), words.limbs);
        continue;
      }
      const Word left = std::reduce(state.words.begin(), state.words.end());
      const Word first = words.limbs - left;
      // The next runs, one for each rank. Only the first may be one that is done.
      const bool is_done = first + state.words.back() <= done;
      const Word runs = is_done ? 1 : std::min<Word>(context_.rank_count(), state.words.size());
      const auto next = std::views::reverse(state.words) | std::views::take(runs);
      const auto too_long = std::ranges::find_if_not(
          next, [&](Word count) { return is_done || is_ready(count, left, words.limbs); });
      if (too_long != next.end()) {
        split_run(state, state.words.size() - 1 - (too_long - next.begin()));
      } else {
        std::vector<Slice> fractions;
        std::vector<Slice> targets;
        for (Word at = first; targets.size() < runs; at += targets.back().limbs) {
          fractions.push_back(std::move(state.limbs.back().slice));
          targets.push_back(words.part(at, state.words.back()));
          state.words.pop_back();
          state.limbs.pop_back();
        }
        if (is_done) continue;
        convert_runs(std::move(fractions), targets);
        done = words.limbs - std::reduce(state.words.begin(), state.words.end());
        state.limbs.front() = {words.low(done)};
      }
      context_.job().keep(name, state);
    }
  }

  /// The padding stands for digits past the last, which are 5000... or 4999... and are dropped.
  void convert_whole(Slice nodes, unsigned height, const Slice& words) {
    const Word limbs = fraction_limbs(words_at(height));
    if (nodes.limbs != limbs)
      nodes = sum(context_, limbs, {Term(nodes) << 64 * (limbs - nodes.limbs)});
    for (unsigned level = height; level-- != 0;) {
      const Slice children = context_.allocate(fraction_limbs(words_at(level)), 2 * nodes.items);
      split(nodes, level, children.evens(), children.odds());
      nodes = children.pick(0, ceil_div(words.limbs, words_at(level)));
    }
    context_.run(context_.tier(), {{nodes}, {words}}, [&](const Call& call) {
      call.kernels.fractions_to_words(call.pins.limbs(nodes), call.pins.at(words), words.limbs);
    });
  }

 private:
  /// Whether a run needs no more splits by all the ranks. As the words that are `left` of `all` run
  /// out, it takes shorter runs, so that every rank has one to the end.
  [[nodiscard]] bool is_ready(Word count, Word left, Word all) const {
    if (!context_.has_ranks()) return goes_whole(context_, count);
    const Word fair = std::max(left, all / 8) / context_.rank_count();
    return count <= std::max(std::min(fair, longest_own_run(context_)), words_at(4));
  }

  /// `convert` for the state's last run, as a subtree. Returns its count of words.
  Word simulate_last_run(job::Value& state, const Slice& words, Word all) {
    const Word count = state.words.back();
    const Word others = state.words.size() - 1;
    const bool is_own = would_own_run(context_, count, all);
    context_.simulation()->subtree("fraction", count, is_own, [&] {
      if (is_own && goes_whole(context_, count))
        return convert_whole(std::move(state.limbs.back().slice), height_for(count),
                             words.low(count));
      split_run(state, others);
      simulate_last_run(state, words.above(simulate_last_run(state, words, all)), all);
    });
    state.words.resize(others);
    state.limbs.resize(others + 1);
    return count;
  }

  void split_run(job::Value& state, Word index) {
    const Word count = state.words[index];
    const unsigned level = height_for(count) - 1;
    const Word head = words_at(level);
    const Slice high = context_.allocate(fraction_limbs(head));
    const Slice low = context_.allocate(fraction_limbs(count - head));
    split(state.limbs[index + 1].slice, level, high, low);
    state.words[index] = head;
    state.limbs[index + 1] = {high};
    const auto place = static_cast<std::ptrdiff_t>(index);
    state.words.insert(state.words.begin() + place, count - head);
    state.limbs.insert(state.limbs.begin() + place + 1, {low});
  }

  /// At most one for each rank.
  void convert_runs(std::vector<Slice> fractions, const std::vector<Slice>& targets) {
    if (!context_.has_ranks())
      return convert_whole(std::move(fractions[0]), height_for(targets[0].limbs), targets[0]);
    const auto by_rank = [](const std::vector<Slice>& slices) {
      return [&slices](Word rank) { return rank < slices.size() ? slices[rank] : Slice{}; };
    };
    context_.job().save_together_if_due();
    Slice fraction = gather(context_, by_rank(fractions));
    const Slice own = context_.pool().make_block(by_rank(targets)(context_.ranks().rank()).limbs);
    if (own.limbs != 0) {
      const OwnTask alone(context_, targets.size());
      if (!own_tree_)
        own_tree_ = std::make_unique<FractionTree>(context_, longest_own_run(context_));
      own_tree_->convert({}, {{own.limbs}, {{}, {std::move(fraction)}}}, own);
    }
    scatter(context_, by_rank(targets), own);
  }

  /// `high` gives the first `words_at(level)` words of each parent, and `low` the rest.
  void split(const Slice& parents, unsigned level, const Slice& high, const Slice& low) {
    const Word end_bit = 64 * parents.limbs - digits_at(level);
    const Word first_bit = end_bit - 64 * low.limbs;
    const Slice product = context_.allocate(ceil_div(end_bit, 64), parents.items);
    multiply(context_, product, parents, powers_[level], {.loose_limbs = first_bit / 64});
    sum(context_, low, {Term(product) >> first_bit});
    centre(context_, high, parents, low.top(1), units_.part(level * kUnitLimbs, kUnitLimbs));
  }

  Context& context_;
  Powers powers_;
  Slice units_;
  /// For the runs that this rank converts alone.
  std::unique_ptr<FractionTree> own_tree_;
};

/// `start` gives the runs, unless the checkpoint has some.
Slice runs_to_words(Context& context, FractionTree& tree, Word count, Word source,
                    const std::function<job::Value()>& start) {
  const job::Name name = leading_words_name(source, count);
  job::Value state = context.job().find(name).value_or(job::Value{{}, {{}}});
  Slice leading = state.limbs.front().slice;
  if (leading.limbs == count) return leading;
  if (state.words.empty()) {
    state = context.job().memo({"centred fractions", {source, count}}, start);
    state.limbs.insert(state.limbs.begin(), {leading});
    context.job().keep(name, state);
    context.job().drop({"centred fractions", {source, count}});
  }
  Slice words = context.allocate(count);
  tree.convert(name, std::move(state), words);
  return words;
}

/// (x + 1/2) / 10^digits.
Slice scale_down(Context& context, const Slice& x, Word words) {
  const Word digits = words * kWordDigits;
  const Word limbs = fraction_limbs(words);
  Slice power = power_of_five(context, digits);
  power = power.low(ceil_div(significant_bits(context, power), 64));
  const Word shift = 64 * limbs - digits;
  const Slice dividend = sum(context, power.limbs + limbs,
                             {Term(x) << shift, Term(sum(context, 1, {}, 1)) << (shift - 1)});
  return estimate_quotient(context, dividend, power).low(limbs);
}

}  // namespace

std::optional<Decimals> fraction_to_words(Context& context, const Magnitude& x, Word words,
                                          Word guard_limbs) {
  FractionTree tree(context, words);
  std::optional<CutRuns> runs;
  const auto cut = [&]() -> CutRuns& {
    if (!runs) runs = tree.cut_runs(x, limbs_for_words(words) + guard_limbs, words, guard_limbs);
    return *runs;
  };
  const std::vector<Word> check =
      context.job()
          .memo({"residue of digits", {x.residue, words}},
                [&] {
                  return job::Value{{cut().residue, Word{cut().is_in_doubt}}};
                })
          .words;
  if (check.at(1) != 0) return std::nullopt;
  return Decimals{
      runs_to_words(context, tree, words, x.residue, [&] { return std::move(cut().state); }),
      check.at(0)};
}

Slice integer_to_words(Context& context, const Slice& x, Word words, Word source) {
  FractionTree tree(context, words);
  return runs_to_words(context, tree, words, source, [&] {
    return job::Value{{words}, {{scale_down(context, x, words)}}};
  });
}

void fractions_to_words(Context& context, const Slice& fractions, unsigned height,
                        const Slice& words) {
  FractionTree(context, words_at(height)).convert_whole(fractions, height, words);
}

}  // namespace teralimb::natural
