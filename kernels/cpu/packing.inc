// Runs of bit fields, to and from limbs.

TERALIMB_INLINE void copy_run(const Word* from, Word* to) {
  TERALIMB_UNROLL
  for (Word i = 0; i < kColumnUnit; i += kLanes) Lanes::store(Lanes::load(from + i), to + i);
}

/// The run that starts at `first_limb` of a number that is zero past its `limbs`.
TERALIMB_INLINE void extract_run(const Word* number, Word limbs, Word first_limb, unsigned bits,
                                 Word* fields) {
  Word padded[kColumnUnit + kLanes + 1];
  const Word* source = padded;
  if (first_limb + bits + kLanes < limbs) {
    source = number + first_limb;
  } else {
    for (Word i = 0; i <= bits + kLanes; ++i) {
      padded[i] = first_limb + i < limbs ? number[first_limb + i] : 0;
    }
  }
  if (bits == 64) return copy_run(source, fields);
  for (unsigned i = 0; i < kColumnUnit; i += kLanes) {
    Lanes::extract(source, i * bits, bits, fields + i);
  }
}

/// Writes the `Bits` limbs of a run. Unrolled, every shift is a constant.
template <unsigned Bits>
void join_run(const Word* fields, Word* limbs) {
#pragma GCC unroll 64
  for (unsigned limb = 0; limb < Bits; ++limb) {
    const unsigned field = limb * 64 / Bits;
    const unsigned filled = Bits - limb * 64 % Bits;
    Word word = fields[field] >> (Bits - filled);
    if (filled < 64) word |= fields[field + 1] << (filled % 64);
    if (filled + Bits < 64) word |= fields[field + 2] << ((filled + Bits) % 64);
    limbs[limb] = word;
  }
}

void pack_runs(const Word* residues, Word runs, unsigned prime_index, Word* packed) {
  const Lanes f(tables_of(prime_index).field);
  for (Word run = 0; run < runs; ++run, residues += kColumnUnit) {
    alignas(64) Word fields[kColumnUnit];
    for (unsigned i = 0; i < kColumnUnit; i += kLanes) {
      Lanes::store_integers(f.canonical(Lanes::load(residues + i)), fields + i);
    }
    join_run<kResidueBits>(fields, packed + run * kResidueBits);
  }
}

void unpack_runs(const Word* packed, Word runs, unsigned prime_index, Word* residues) {
  const Lanes f(tables_of(prime_index).field);
  for (Word run = 0; run < runs; ++run, residues += kColumnUnit) {
    alignas(64) Word fields[kColumnUnit];
    extract_run(packed, runs * kResidueBits, run * kResidueBits, kResidueBits, fields);
    for (unsigned i = 0; i < kColumnUnit; i += kLanes) {
      Lanes::store(f.load_coefficients(fields + i), residues + i);
    }
  }
}
