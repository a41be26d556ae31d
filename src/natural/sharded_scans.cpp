#include "src/natural/sharded_scans.hpp"

#include <gmp.h>

#include <algorithm>

#include "src/natural/shards.hpp"
#include "src/plan/shares.hpp"

namespace teralimb::natural::sharded {
namespace {

/// Adds a small number, reading on only while it ripples. Returns the carry out.
int ripple(Context& context, const Slice& own, int carry) {
  std::vector<Word> limbs;
  for (Word from = 0, count = 4; carry != 0 && from < own.limbs; count *= 8) {
    count = std::min(count, context.chunk_limbs());
    const Slice piece = own.part(from, count);
    limbs.resize(piece.limbs);
    context.read(piece, limbs);
    const auto size = static_cast<mp_size_t>(limbs.size());
    carry = carry > 0 ? static_cast<int>(mpn_add_1(limbs.data(), limbs.data(), size, carry))
                      : -static_cast<int>(mpn_sub_1(limbs.data(), limbs.data(), size, -carry));
    context.write(piece, limbs);
    from += count;
  }
  return carry;
}

/// Each shard takes the carry out of the one before. Another round follows only if one ripples
/// through a whole shard. Returns the carry out of the last.
int settle_carries(Context& context, const storage::Shards& shards, int carry_out) {
  job::Ranks& ranks = context.ranks();
  Word last_carry = 0;
  for (bool has_any = true; has_any;) {
    const auto own = static_cast<Word>(std::int64_t{carry_out});
    const std::vector<Word> carries = ranks.gather({&own, 1});
    has_any = false;
    Word carry_in = 0;
    for (Word rank = 0; rank < ranks.ranks(); ++rank) {
      if (shards.starts[rank] == shards.starts[rank + 1]) continue;
      has_any = has_any || carry_in != 0;
      if (rank == ranks.rank()) carry_out = ripple(context, shards.own, static_cast<int>(carry_in));
      carry_in = carries[rank];
    }
    last_carry += carry_in;
  }
  return static_cast<int>(last_carry);
}

int sum_shards(Context& context, const Slice& out, const std::vector<Term>& terms, int carry) {
  const storage::Shards shards = shards_of(context, out);
  const auto range_of = [&](Word rank) {
    return plan::Range{shards.starts[rank], shards.starts[rank + 1] - shards.starts[rank]};
  };
  Word longest = 0;
  for (Word rank = 0; rank < context.rank_count(); ++rank)
    longest = std::max(longest, range_of(rank).count);
  const Word own_rank = context.ranks().rank();
  if (range_of(own_rank).first != 0) carry = 0;

  const Word step = context.chunk_limbs();
  for (Word from = 0; from < longest; from += step) {
    std::vector<Term> parts;
    for (const Term& term : terms) {
      const auto window_of = [&](Word rank) {
        const plan::Range chunk = range_of(rank).part(from, step);
        return chunk.count == 0 ? Term(Slice{}) : term.window(chunk.first, chunk.count);
      };
      Term& part = parts.emplace_back(window_of(own_rank));
      if (term.in.is_sharded())
        part.in = gather(context, [&](Word rank) { return window_of(rank).in; });
    }
    const job::Alone alone(context.state());
    carry = natural::sum_with_carry(context, shards.own.part(from, step), parts, carry);
  }
  return settle_carries(context, shards, carry);
}

/// Every rank takes the whole sum, by `sum(out, terms)`.
template <class Sum>
void sum_whole(Context& context, const Slice& out, const std::vector<Term>& terms, const Sum& sum) {
  Replicas replicas(context);
  std::vector<Term> whole;
  for (const Term& term : terms) {
    Term& part = whole.emplace_back(term.window(0, out.limbs));
    part.in = replicas.read(part.in);
  }
  const Slice target = replicas.written(out);
  {
    const job::Alone alone(context.state());
    sum(target, whole);
  }
  replicas.commit();
}

}  // namespace

void sum(Context& context, const Slice& out, const std::vector<Term>& terms, int carry) {
  if (out.is_sharded() && out.items == 1) {
    sum_shards(context, out, terms, carry);
  } else {
    sum_whole(context, out, terms, [&](const Slice& target, const std::vector<Term>& whole) {
      natural::sum(context, target, whole, carry);
    });
  }
}

int sum_with_carry(Context& context, const Slice& out, const std::vector<Term>& terms, int carry) {
  if (out.is_sharded()) return sum_shards(context, out, terms, carry);
  sum_whole(context, out, terms, [&](const Slice& target, const std::vector<Term>& whole) {
    carry = natural::sum_with_carry(context, target, whole, carry);
  });
  return carry;
}

Word significant_bits(Context& context, const Slice& x) {
  const auto [starts, own] = shards_of(context, x);
  const Word bits = natural::significant_bits(context, own);
  return context.ranks().most(bits == 0 ? 0 : 64 * starts[context.ranks().rank()] + bits);
}

Word residue(Context& context, const Slice& x) {
  const Slice own = shards_of(context, x).own;
  return job::joined_residue(context.ranks(), natural::residue(context, own), own.limbs, false);
}

Word decimal_residue(Context& context, const Slice& words, Word modulus) {
  const Slice own = shards_of(context, words).own;
  return job::joined_residue(context.ranks(), natural::decimal_residue(context, own, modulus),
                             own.limbs, true, modulus);
}

}  // namespace teralimb::natural::sharded
