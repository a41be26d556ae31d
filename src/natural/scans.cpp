#include "src/natural/scans.hpp"

#include <algorithm>
#include <bit>

#include "kernels/cpu/cpu_limb_kernels.hpp"
#include "src/natural/sharded_scans.hpp"
#include "src/natural/simulated.hpp"
#include "src/product/check.hpp"

namespace teralimb::natural {
namespace {

/// The top limbs that as a rule settle a length or an order.
constexpr Word kGlanceLimbs = 4;

Needs needs_of(const Slice& out, const std::vector<Term>& terms) {
  Needs needs{.out = {out}};
  for (const Term& term : terms) needs.in.push_back(term.in);
  return needs;
}

/// The terms that reach `count` limbs from `from`.
std::vector<Term> windows(const std::vector<Term>& terms, Word from, Word count) {
  std::vector<Term> parts;
  for (const Term& term : terms) {
    Term part = term.window(from, count);
    if (part.in.limbs != 0) parts.push_back(std::move(part));
  }
  return parts;
}

kernels::Sum pinned(const Call& call, const kernels::Target& out, const std::vector<Term>& terms,
                    int carry) {
  kernels::Sum all;
  all.out = out;
  all.carry = carry;
  for (const Term& term : terms) {
    all.terms[all.count++] = {call.pins.limbs(term.in), term.first_bit, term.negative};
  }
  return all;
}

Word residue_of(const Call& call, const kernels::Limbs& limbs) {
  Word residue = 0;
  call.transforms.residues({&limbs, 1}, {&residue, 1});
  return residue;
}

/// Sums the terms' low `limbs` limbs, each chunk into `chunk_at(its first limb)`. Returns their
/// residue, and leaves the carry out of them.
Word stream_sum(Context& context, Word limbs, const std::vector<Term>& terms, int& carry,
                const std::function<Slice(Word)>& chunk_at) {
  product::Residue total;
  for (Word from = 0; from < limbs; from += context.chunk_limbs()) {
    const Slice chunk = chunk_at(from).low(std::min(limbs - from, context.chunk_limbs()));
    const std::vector<Term> parts = windows(terms, from, chunk.limbs);
    context.run(Tier::ram, needs_of(chunk, parts), [&](const Call& call) {
      carry = kernels::cpu::sum_with_carry(pinned(call, call.pins.target(chunk), parts, carry),
                                           call.launch.threads);
      total.add(residue_of(call, call.pins.limbs(chunk)), from);
    });
    if (context.simulation() == nullptr) continue;
    const Word rest = limbs - chunk.limbs;
    const bool is_stored = chunk.block->limbs > chunk.limbs;
    simulate_stream(context, needs_of({}, windows(terms, chunk.limbs, rest)).in,
                    is_stored ? chunk_at(chunk.limbs).low(rest) : Slice{});
    break;
  }
  return total.value();
}

/// False, with nothing done, if it had better stream.
bool sum_at_once(Context& context, const Slice& out, const std::vector<Term>& terms, int carry) {
  const std::vector<Term> parts = windows(terms, 0, out.limbs);
  Needs needs = needs_of(out, parts);
  if (context.simulation() == nullptr) {
    needs.workspace_words = context.state()
                                .limb_kernels(context.tier())
                                .sum_workspace_words({nullptr, out.limbs, out.stride, out.items});
  }
  const auto work = [&](const Call& call) {
    call.kernels.sum(pinned(call, call.pins.target(out), parts, carry));
  };
  if (out.items > 1) {
    context.run(context.tier(), needs, work);
    return true;
  }
  // Streaming is about as quick, and pushes nothing else out of memory.
  const bool is_modest = needs.bytes() <= context.pool().limit_bytes(context.tier()) / 4 * 3;
  return is_modest && context.try_run(context.tier(), needs, work);
}

/// Whether a GPU's kernels can hand over a few limbs of these.
bool has_mailbox(const Context& context, const std::vector<Slice>& slices) {
  return context.on_gpu() && context.simulation() == nullptr && context.holds(slices);
}

/// Queues a sum of a few limbs. A GPU hands them over sooner than it would a copy.
const Word* sum_to_mailbox(const Call& call, Word first, Word limbs,
                           const std::vector<Term>& terms) {
  Word* const out = call.kernels.mailbox() + first;
  call.kernels.sum(pinned(call, {out, limbs, 0, 1}, terms, 0));
  return out;
}

/// Where to read slices, and how much of them at once.
std::pair<Tier, Word> reading(const Context& context, const Slice& a, const Slice& b = {}) {
  for (const Tier tier : {Tier::gpu, Tier::ram}) {
    const auto is_there = [&](const Slice& x) { return x.limbs == 0 || x.block->is_in(tier); };
    if (is_there(a) && is_there(b)) return {tier, std::max(a.limbs, b.limbs)};
  }
  return {Tier::ram, context.chunk_limbs()};
}

/// Shows `visit` each chunk of `x` and the index of its first limb, from the lowest.
void scan(Context& context, const Slice& x,
          const std::function<void(const Call&, const kernels::Limbs&, Word)>& visit) {
  const job::Alone alone(context.state());
  const std::pair<Tier, Word> how = reading(context, x);
  for (Word from = 0; from < x.limbs; from += how.second) {
    const Slice chunk = x.part(from, how.second);
    context.run(how.first, {{chunk}},
                [&](const Call& call) { visit(call, call.pins.limbs(chunk), from); });
    if (context.simulation() != nullptr) return simulate_stream(context, {x.above(chunk.limbs)});
  }
}

/// The highest limb in which two numbers differ.
struct Difference {
  /// One more than its index, or 0 if there is none.
  Word limbs = 0;
  Word in_a = 0;
  Word in_b = 0;
};

Difference glance(Context& context, const Slice& a, const Slice& b, Word end) {
  const Word from = end - std::min(end, kGlanceLimbs);
  std::array<Word, kGlanceLimbs> top_a{};
  std::array<Word, kGlanceLimbs> top_b{};
  const std::vector<Slice> tops = {a.part(from, end - from), b.part(from, end - from)};
  if (has_mailbox(context, tops) && tops[0].limbs != 0 && tops[1].limbs != 0) {
    context.run(Tier::gpu, {tops}, [&](const Call& call) {
      const Word* const of_a = sum_to_mailbox(call, 0, kGlanceLimbs, {tops[0]});
      const Word* const of_b = sum_to_mailbox(call, kGlanceLimbs, kGlanceLimbs, {tops[1]});
      call.kernels.finish();
      std::copy_n(of_a, kGlanceLimbs, top_a.begin());
      std::copy_n(of_b, kGlanceLimbs, top_b.begin());
    });
  } else {
    context.read(tops[0], top_a);
    context.read(tops[1], top_b);
  }
  for (Word i = kGlanceLimbs; i-- != 0;) {
    if (top_a[i] != top_b[i]) return {from + i + 1, top_a[i], top_b[i]};
  }
  return {};
}

Difference highest_difference(Context& context, const Slice& a, const Slice& b) {
  const job::WithRanks ranks(context.state(),
                             a.is_sharded() || b.is_sharded() ? &context.ranks() : nullptr);
  Word end = std::max(a.limbs, b.limbs);
  Difference found = glance(context, a, b, end);
  const std::pair<Tier, Word> how = reading(context, a, b);
  while (found.limbs == 0 && end != 0) {
    const Word from = end - std::min(end, how.second);
    const Slice a_chunk = a.part(from, end - from);
    const Slice b_chunk = b.part(from, end - from);
    Word limbs = 0;
    context.run(how.first, {{a_chunk, b_chunk}}, [&](const Call& call) {
      limbs = call.kernels.differing_limbs(call.pins.limbs(a_chunk), call.pins.limbs(b_chunk));
    });
    if (limbs != 0) found = glance(context, a, b, from + limbs);
    end = from;
  }
  return found;
}

}  // namespace

void sum(Context& context, const Slice& out, const std::vector<Term>& terms, int carry) {
  if (out.limbs == 0 || out.items == 0) return;
  if (context.has_ranks()) return sharded::sum(context, out, terms, carry);
  // Shifted shards overlap little with the result's.
  if (context.would_shard(out.limbs))
    context.simulation()->send(
        0.5 * static_cast<double>(needs_of({}, windows(terms, 0, out.limbs)).limbs() * kLimbBytes));
  if (!sum_at_once(context, out, terms, carry)) sum_with_carry(context, out, terms, carry);
}

int sum_with_carry(Context& context, const Slice& out, const std::vector<Term>& terms, int carry) {
  if (out.limbs == 0) return carry;
  if (context.has_ranks()) return sharded::sum_with_carry(context, out, terms, carry);
  const auto chunk_at = [&](Word from) { return out.above(from); };
  context.note_residue(out, stream_sum(context, out.limbs, terms, carry, chunk_at));
  return carry;
}

Slice sum(Context& context, Word limbs, const std::vector<Term>& terms, int carry) {
  Slice out = context.allocate(limbs);
  sum(context, out, terms, carry);
  return out;
}

std::vector<Word> short_sum(Context& context, Word limbs, const std::vector<Term>& terms) {
  const std::vector<Term> parts = windows(terms, 0, limbs);
  const std::vector<Slice> in = needs_of({}, parts).in;
  if (!context.holds(in)) return context.download(sum(context, limbs, terms));
  std::vector<Word> found(limbs);
  context.run(context.tier(), {in}, [&](const Call& call) {
    const Word* const out = sum_to_mailbox(call, 0, limbs, parts);
    call.kernels.finish();
    std::copy_n(out, limbs, found.begin());
  });
  return found;
}

HighLimbs sum_above(Context& context, Word low_limbs, Word limbs, std::vector<Term> terms) {
  if (const Slice whole = context.allocate(low_limbs + limbs);
      !context.has_ranks() && sum_at_once(context, whole, terms, 0)) {
    const Slice high = whole.above(low_limbs);
    return {8 * low_limbs <= limbs ? high : sum(context, limbs, {high}),
            residue(context, whole.low(low_limbs))};
  }
  int carry = 0;
  Word low_residue = 0;
  if (context.has_ranks()) {
    const Slice low = context.allocate(low_limbs);
    carry = sum_with_carry(context, low, terms, 0);
    low_residue = residue(context, low);
  } else {
    low_residue = stream_sum(context, low_limbs, terms, carry, [&](Word from) {
      return context.allocate(std::min(low_limbs - from, context.chunk_limbs()));
    });
  }
  for (Term& term : terms) term = term >> 64 * low_limbs;
  const Slice high = context.allocate(limbs);
  sum_with_carry(context, high, terms, carry);
  return {high, low_residue};
}

int compare(Context& context, const Slice& a, const Slice& b) {
  // As a rule, a remainder needs no correction.
  if (context.simulation() != nullptr) return -1;
  const Difference found = highest_difference(context, a, b);
  return (found.in_a > found.in_b) - (found.in_a < found.in_b);
}

Word significant_bits(Context& context, const Slice& x) {
  if (x.is_sharded()) return sharded::significant_bits(context, x);
  const Difference found = highest_difference(context, x, {});
  return found.limbs == 0 ? 0 : 64 * (found.limbs - 1) + std::bit_width(found.in_a);
}

Extent extent_of(Context& context, const Slice& x) {
  // Beside a pass over more, a second wait is nothing.
  constexpr Word kMostLimbs = 1 << 22;
  if (!context.on_gpu() || x.limbs < kGlanceLimbs || x.limbs > kMostLimbs ||
      !has_mailbox(context, {x}))
    return {significant_bits(context, x)};
  Extent size;
  context.run(Tier::gpu, {{x}}, [&](const Call& call) {
    const Word* const top = sum_to_mailbox(call, 0, kGlanceLimbs, {x.top(kGlanceLimbs)});
    size.residue = residue_of(call, call.pins.limbs(x));
    for (Word i = 0; i < kGlanceLimbs; ++i) {
      if (top[i] != 0) size.bits = 64 * (x.limbs - kGlanceLimbs + i) + std::bit_width(top[i]);
    }
  });
  if (size.bits == 0) size.bits = significant_bits(context, x);
  return size;
}

std::vector<Word> residues_of(Context& context, const std::vector<Slice>& numbers) {
  std::vector<Word> found(numbers.size());
  if (!context.holds(numbers)) {
    std::ranges::transform(numbers, found.begin(),
                           [&](const Slice& x) { return residue(context, x); });
    return found;
  }
  context.run(context.tier(), {numbers}, [&](const Call& call) {
    std::vector<kernels::Limbs> sets(numbers.size());
    std::ranges::transform(numbers, sets.begin(),
                           [&](const Slice& x) { return call.pins.limbs(x); });
    call.transforms.residues(sets, found);
  });
  return found;
}

Word residue(Context& context, const Slice& x) {
  if (x.is_sharded()) return sharded::residue(context, x);
  product::Residue total;
  scan(context, x, [&](const Call& call, const kernels::Limbs& chunk, Word from) {
    total.add(residue_of(call, chunk), from);
  });
  return total.value();
}

Word decimal_residue(Context& context, const Slice& words, Word modulus) {
  if (words.is_sharded()) return sharded::decimal_residue(context, words, modulus);
  Word total = 0;
  scan(context, words, [&](const Call& call, const kernels::Limbs& chunk, Word) {
    const Word weight = kernels::pow_mod(kernels::kWordBase, chunk.limbs, modulus);
    const Word piece = call.kernels.evaluate(chunk.data, chunk.limbs, kernels::kWordBase, modulus);
    total = (kernels::mul_mod(total, weight, modulus) + piece) % modulus;
  });
  return total;
}

}  // namespace teralimb::natural
