#include "src/integer/scans.hpp"

#include <algorithm>
#include <bit>

#include "kernels/cpu/cpu_limb_kernels.hpp"
#include "src/integer/seals.hpp"
#include "src/product/check.hpp"

namespace teralimb::integer {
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

kernels::Sum seated(const Desk& desk, const Slice& out, const std::vector<Term>& terms, int carry) {
  kernels::Sum all;
  all.out = desk.seats.target(out);
  all.carry = carry;
  for (const Term& term : terms) {
    all.terms[all.count++] = {desk.seats.limbs(term.in), term.first_bit, term.negative};
  }
  return all;
}

void stream_sum(Workbench& bench, const Slice& out, const std::vector<Term>& terms, int carry) {
  for (Word from = 0; from < out.limbs; from += bench.chunk_limbs()) {
    const Slice chunk = out.part(from, bench.chunk_limbs());
    const std::vector<Term> parts = windows(terms, from, chunk.limbs);
    bench.run(Tier::ram, needs_of(chunk, parts), [&](const Desk& desk) {
      carry = kernels::cpu::sum_with_carry(seated(desk, chunk, parts, carry), desk.launch.threads);
    });
    bench.tick();
  }
}

/// Where to read slices, and how much of them at once.
std::pair<Tier, Word> reading(const Workbench& bench, const Slice& a, const Slice& b = {}) {
  for (const Tier tier : {Tier::gpu, Tier::ram}) {
    const auto is_there = [&](const Slice& x) { return x.limbs == 0 || x.block->is_in(tier); };
    if (is_there(a) && is_there(b)) return {tier, std::max(a.limbs, b.limbs)};
  }
  return {Tier::ram, bench.chunk_limbs()};
}

/// Shows `visit` each chunk of `x` and the index of its first limb, from the lowest.
void scan(Workbench& bench, const Slice& x,
          const std::function<void(const Desk&, const kernels::Limbs&, Word)>& visit) {
  const std::pair<Tier, Word> how = reading(bench, x);
  for (Word from = 0; from < x.limbs; from += how.second) {
    const Slice chunk = x.part(from, how.second);
    bench.run(how.first, {{chunk}},
              [&](const Desk& desk) { visit(desk, desk.seats.limbs(chunk), from); });
    bench.tick();
  }
}

/// The highest limb in which two numbers differ.
struct Difference {
  /// One more than its index, or 0 if there is none.
  Word limbs = 0;
  Word in_a = 0;
  Word in_b = 0;
};

Difference glance(Workbench& bench, const Slice& a, const Slice& b, Word end) {
  const Word from = end - std::min(end, kGlanceLimbs);
  std::array<Word, kGlanceLimbs> top_a{};
  std::array<Word, kGlanceLimbs> top_b{};
  bench.read(a.part(from, end - from), top_a);
  bench.read(b.part(from, end - from), top_b);
  for (Word i = kGlanceLimbs; i-- != 0;) {
    if (top_a[i] != top_b[i]) return {from + i + 1, top_a[i], top_b[i]};
  }
  return {};
}

Difference highest_difference(Workbench& bench, const Slice& a, const Slice& b) {
  std::array<Word, 3> answers{};
  bench.step(answers, [&] {
    Word end = std::max(a.limbs, b.limbs);
    Difference found = glance(bench, a, b, end);
    const std::pair<Tier, Word> how = reading(bench, a, b);
    while (found.limbs == 0 && end != 0) {
      const Word from = end - std::min(end, how.second);
      const Slice a_chunk = a.part(from, end - from);
      const Slice b_chunk = b.part(from, end - from);
      Word limbs = 0;
      bench.run(how.first, {{a_chunk, b_chunk}}, [&](const Desk& desk) {
        limbs = desk.kernels.differing_limbs(desk.seats.limbs(a_chunk), desk.seats.limbs(b_chunk));
      });
      if (limbs != 0) found = glance(bench, a, b, from + limbs);
      end = from;
      bench.tick();
    }
    answers = {found.limbs, found.in_a, found.in_b};
  });
  return {answers[0], answers[1], answers[2]};
}

}  // namespace

void sum(Workbench& bench, const Slice& out, const std::vector<Term>& terms, int carry) {
  if (out.limbs == 0 || out.items == 0) return;
  bench.step([&] {
    const std::vector<Term> parts = windows(terms, 0, out.limbs);
    Needs needs = needs_of(out, parts);
    needs.workspace_words = bench.limb_kernels(bench.tier())
                                .sum_workspace_words({nullptr, out.limbs, out.stride, out.items});
    const auto work = [&](const Desk& desk) { desk.kernels.sum(seated(desk, out, parts, carry)); };
    if (out.items > 1) return bench.run(bench.tier(), needs, work);
    // Streaming is about as quick, and pushes nothing else out of memory.
    const bool is_modest = needs.bytes() <= bench.vault().limit_bytes(bench.tier()) / 4 * 3;
    if (!is_modest || !bench.try_run(bench.tier(), needs, work))
      stream_sum(bench, out, parts, carry);
  });
}

Slice sum(Workbench& bench, Word limbs, const std::vector<Term>& terms, int carry) {
  Slice out = bench.allocate(limbs);
  sum(bench, out, terms, carry);
  return out;
}

int compare(Workbench& bench, const Slice& a, const Slice& b) {
  const Difference found = highest_difference(bench, a, b);
  return (found.in_a > found.in_b) - (found.in_a < found.in_b);
}

Word significant_bits(Workbench& bench, const Slice& x) {
  const Difference found = highest_difference(bench, x, {});
  return found.limbs == 0 ? 0 : 64 * (found.limbs - 1) + std::bit_width(found.in_a);
}

Word residue(Workbench& bench, const Slice& x) {
  const Word found = bench.ask([&] {
    product::Residue total;
    scan(bench, x, [&](const Desk& desk, const kernels::Limbs& chunk, Word from) {
      Word piece = 0;
      desk.transforms.residues({&chunk, 1}, {&piece, 1});
      total.add(piece, from);
    });
    return total.value();
  });
  seal(x, found, false);
  return found;
}

Word decimal_residue(Workbench& bench, const Slice& words, Word modulus) {
  const Word found = bench.ask([&] {
    Word total = 0;
    scan(bench, words, [&](const Desk& desk, const kernels::Limbs& chunk, Word) {
      const Word weight = kernels::pow_mod(kernels::kWordBase, chunk.limbs, modulus);
      const Word piece =
          desk.kernels.evaluate(chunk.data, chunk.limbs, kernels::kWordBase, modulus);
      total = (kernels::mul_mod(total, weight, modulus) + piece) % modulus;
    });
    return total;
  });
  if (modulus == kernels::kCheckPrime) seal(words, found, true);
  return found;
}

}  // namespace teralimb::integer
