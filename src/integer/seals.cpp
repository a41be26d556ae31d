#include "src/integer/seals.hpp"

#include <gmp.h>

#include <vector>

#include "kernels/common/decimal.hpp"
#include "src/journal/journal.hpp"
#include "src/product/check.hpp"

namespace teralimb::integer {

using kernels::kCheckPrime;

void seal(const Slice& slice, Word residue, bool is_decimal) {
  if (slice.limbs != 0 && slice.block->seal.limbs == 0)
    slice.block->seal = {slice.first, slice.limbs, residue, is_decimal};
}

bool bears(const storage::Store& copy, const Seal& seal, const std::function<void()>& tick) {
  std::vector<Word> piece;
  product::Residue of_limbs;
  Word of_words = 0;
  for (Word from = 0; from < seal.limbs; from += piece.size()) {
    piece.resize(std::min(journal::kPieceBytes / kLimbBytes, seal.limbs - from));
    copy.read((seal.first + from) * kLimbBytes, std::as_writable_bytes(std::span(piece)));
    if (seal.is_decimal) {
      for (const Word word : piece)
        of_words = kernels::check_multiply_add(of_words, kernels::kWordBase % kCheckPrime, word);
    } else {
      of_limbs.add(mpn_mod_1(piece.data(), static_cast<mp_size_t>(piece.size()), kCheckPrime),
                   from);
    }
    if (tick) tick();
  }
  return seal.residue == (seal.is_decimal ? of_words % kCheckPrime : of_limbs.value());
}

}  // namespace teralimb::integer
