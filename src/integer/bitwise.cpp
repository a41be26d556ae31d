#include <algorithm>
#include <array>

#include "src/integer/large.hpp"
#include "src/product/check.hpp"
#include "teralimb/integer.hpp"

// Bitwise logic. The CPU does it in chunks, wherever the numbers lie.

namespace teralimb {
namespace {

using integer::Access;
using integer::Magnitude;
using integer::Slice;
using integer::Word;
using integer::Workbench;

/// A function of two bits that gives 0 for two zeros. Each field is all ones or all zeros.
struct TruthTable {
  Word only_a;
  Word only_b;
  Word both;
};

/// Those of a, b and a & b, from the limbs that `apply` read.
using Residues = std::array<Word, 3>;

Residues apply(Workbench& bench, const TruthTable& table, const Slice& out, const Slice& a,
               const Slice& b) {
  Residues answers{};
  bench.step(answers, [&] {
    std::array<product::Residue, 3> totals;
    for (Word from = 0; from < std::max(a.limbs, b.limbs); from += bench.chunk_limbs()) {
      const Slice a_chunk = a.part(from, bench.chunk_limbs());
      const Slice b_chunk = b.part(from, bench.chunk_limbs());
      const Slice out_chunk = out.part(from, bench.chunk_limbs());
      const Word shared_limbs = std::min(a_chunk.limbs, b_chunk.limbs);
      const integer::Needs needs{{a_chunk, b_chunk}, {out_chunk}, shared_limbs};
      bench.run(storage::Tier::ram, needs, [&](const integer::Desk& desk) {
        const Word* const x = desk.seats.at(a_chunk);
        const Word* const y = desk.seats.at(b_chunk);
        Word* const z = desk.seats.at(out_chunk);
        Word* const common = desk.seats.workspace();
        for (Word i = 0; i < shared_limbs; ++i) {
          common[i] = x[i] & y[i];
          z[i] = (x[i] & ~y[i] & table.only_a) | (~x[i] & y[i] & table.only_b) |
                 (common[i] & table.both);
        }
        const Word* const longer = a_chunk.limbs > shared_limbs ? x : y;
        std::copy(longer + shared_limbs, longer + out_chunk.limbs, z + shared_limbs);

        const std::array<kernels::Limbs, 3> sets = {
            desk.seats.limbs(a_chunk), desk.seats.limbs(b_chunk), {common, shared_limbs, 0, 1}};
        Residues pieces{};
        desk.transforms.residues(sets, pieces);
        for (std::size_t i = 0; i < totals.size(); ++i) totals[i].add(pieces[i], from);
      });
      bench.tick();
    }
    answers = {totals[0].value(), totals[1].value(), totals[2].value()};
  });
  return answers;
}

/// The result is a sum of some of a - (a & b), b - (a & b) and a & b, which gives its residue.
Magnitude combine(Workbench& bench, const TruthTable& table, const Magnitude& a,
                  const Magnitude& b) {
  const Slice out =
      bench.allocate(std::max({a.slice.limbs & table.only_a, b.slice.limbs & table.only_b,
                               std::min(a.slice.limbs, b.slice.limbs)}));
  const auto [of_a, of_b, common] = apply(bench, table, out, a.slice, b.slice);
  integer::require_check(of_a == a.residue && of_b == b.residue, "number");
  if (out.limbs == 0) return {};
  const Word less_common = kernels::kCheckPrime - common;
  const Word expected = ((of_a + less_common) & table.only_a) +
                        ((of_b + less_common) & table.only_b) + (common & table.both);
  return accept(bench, out, expected % kernels::kCheckPrime, "bitwise operation");
}

/// A negative is the complement of a natural number, so the complements go into the truth table.
template <class Operation>
Integer logic(const Integer& a, const Integer& b, Operation operation,
              void (*by_gmp)(mpz_ptr, mpz_srcptr, mpz_srcptr)) {
  if (Access::is_small(a) && Access::is_small(b)) {
    return Access::from_gmp([&](mpz_ptr x) { by_gmp(x, Access::mpz(a), Access::mpz(b)); });
  }
  const EngineScope scope(integer::engine_of(a, b));
  const Word a_fill = a.sign() < 0 ? ~Word{0} : 0;
  const Word b_fill = b.sign() < 0 ? ~Word{0} : 0;
  const Word fill = operation(a_fill, b_fill);
  const TruthTable table{operation(~a_fill, b_fill) ^ fill, operation(a_fill, ~b_fill) ^ fill,
                         operation(~a_fill, ~b_fill) ^ fill};
  const Integer x = a_fill != 0 ? ~a : a;
  const Integer y = b_fill != 0 ? ~b : b;
  const Integer result = [&] {
    integer::Calculation c(std::max(x.limbs(), y.limbs()), 0, x, y);
    return c.checked([&] { return c.result(combine(c.bench(), table, c.a(), c.b())); });
  }();
  return fill != 0 ? ~result : result;
}

}  // namespace

Integer operator~(const Integer& x) { return -1 - x; }

Integer operator&(const Integer& a, const Integer& b) {
  return logic(a, b, std::bit_and<>(), mpz_and);
}

Integer operator|(const Integer& a, const Integer& b) {
  return logic(a, b, std::bit_or<>(), mpz_ior);
}

Integer operator^(const Integer& a, const Integer& b) {
  return logic(a, b, std::bit_xor<>(), mpz_xor);
}

Integer& Integer::operator&=(const Integer& other) { return *this = *this & other; }
Integer& Integer::operator|=(const Integer& other) { return *this = *this | other; }
Integer& Integer::operator^=(const Integer& other) { return *this = *this ^ other; }

}  // namespace teralimb
