#pragma once

#include "src/integer/slice.hpp"

// A block is sealed by the first residue that is taken of it. Checkpoints compare their copies with
// the seals, so none holds a number that changed after its check.

namespace teralimb::integer {

/// `residue` is modulo `kCheckPrime`, of limbs or else of decimal words.
void seal(const Slice& slice, Word residue, bool is_decimal);

/// Whether a copy of a whole block has its seal's residue. It calls `tick` between pieces.
bool bears(const storage::Store& copy, const Seal& seal, const std::function<void()>& tick);

}  // namespace teralimb::integer
