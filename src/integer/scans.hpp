#pragma once

#include <vector>

#include "src/integer/workbench.hpp"

// The linear operations. Where the numbers do not fit the processor's memory, they stream through
// RAM in chunks. Nothing here is checked.

namespace teralimb::integer {

/// Up to `kMaxTerms` terms and a small carry, modulo the size of `out`, which overlaps no term.
void sum(Workbench& bench, const Slice& out, const std::vector<Term>& terms, int carry = 0);
Slice sum(Workbench& bench, Word limbs, const std::vector<Term>& terms, int carry = 0);

/// -1, 0 or 1.
int compare(Workbench& bench, const Slice& a, const Slice& b);
Word significant_bits(Workbench& bench, const Slice& x);

/// Modulo `kCheckPrime`.
Word residue(Workbench& bench, const Slice& x);
/// Decimal words, the most significant first, modulo `kCheckPrime` or `kHashPrime`.
Word decimal_residue(Workbench& bench, const Slice& words, Word modulus);

}  // namespace teralimb::integer
