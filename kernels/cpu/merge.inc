// From transformed columns to limbs, a tile at a time.

void last_step(const PrimeTables<Scalar>& tables, const TileShape shape, Word* tile) {
  const Lanes f(tables.field);
  for (Word* column = tile; column < tile + shape.sixteenth_words; column += kLanes) {
    Value x[16];
    TERALIMB_UNROLL
    for (unsigned i = 0; i < 16; ++i) {
      x[i] = i <= 8 || i < shape.sixteenths ? Lanes::load(column + i * shape.stride)
                                            : Lanes::broadcast(0);
    }
    Steps::inverse_truncated(f, x, Broadcast{tables.first.heap},
                             Broadcast{tables.first_inverse.heap}, Lanes::broadcast(tables.half),
                             shape.sixteenths);
    TERALIMB_UNROLL
    for (unsigned i = 0; i < 16; ++i) {
      if (i <= 8 || i < shape.sixteenths) Lanes::store(x[i], column + i * shape.stride);
    }
  }
}

/// Undoes the transforms of the columns whose first run is at `run`, into `tile`.
void inverse_tile(const PrimeTables<Scalar>& tables, const Matrix& matrix, const Word* run,
                  Word* tile) {
  const TileShape shape(matrix);
  for (Word block = 0; block < shape.sixteenths; ++block) {
    Word* rows = tile + block * shape.stride;
    for (Word row = 0; row < Word{1} << shape.levels; ++row, run += matrix.columns) {
      prefetch(run + 4 * matrix.columns, kColumnUnit);
      for (Word i = 0; i < kColumnUnit; i += kLanes) {
        Lanes::store(Lanes::load(run + i), rows + row * kColumnUnit + i);
      }
    }
    step<Direction::inverse>(shape.levels, tables.field, rows, {kColumnUnit, kColumnUnit},
                             {tables.inverse_roots.digits[0], block});
  }
  last_step(tables, shape, tile);
}

using RadixDigits = Word[kPrimes][kColumnUnit];

/// Garner's digits of a run, whose residues are `stride` words apart.
void mixed_radix_run(const CrtConstants<Twiddle>& constants, const Word* run, Word stride,
                     RadixDigits& digits) {
  const Lanes f[] = {Lanes(Scalar::of(0)), Lanes(Scalar::of(1)), Lanes(Scalar::of(2))};
  const CrtConstants<Value> c{
      {Lanes::broadcast(constants.scale[0]), Lanes::broadcast(constants.scale[1]),
       Lanes::broadcast(constants.scale[2])},
      Lanes::broadcast(constants.digit0_mod1),
      Lanes::broadcast(constants.digit0_mod2),
      Lanes::broadcast(constants.digit1_mod2)};
  for (Word i = 0; i < kColumnUnit; i += kLanes) {
    Value x[] = {Lanes::load(run + i), Lanes::load(run + stride + i),
                 Lanes::load(run + 2 * stride + i)};
    Steps::mixed_radix(f, c, x);
    TERALIMB_UNROLL
    for (unsigned k = 0; k < kPrimes; ++k) Lanes::store_integers(x[k], digits[k] + i);
  }
}

/// Writes the `Bits` limbs of a run plus `carry`, and returns the carry out. Garner's first digits
/// come in `digits[0]`, which it overwrites.
template <unsigned Bits>
Wide carry_run(RadixDigits& digits, const Word* addend, Wide carry, Word* limbs) {
  for (Word i = 0; i < kColumnUnit; ++i) {
    digits[0][i] = next_digit(carry, digits[0][i], digits[1][i], digits[2][i], addend[i], Bits);
  }
  join_run<Bits>(digits[0], limbs);
  return carry;
}

using CarryRun = Wide (*)(RadixDigits&, const Word*, Wide, Word*);

template <unsigned Bits = kMinBits>
CarryRun carry_run_for(unsigned bits) {
  if constexpr (Bits < 64) {
    if (bits != Bits) return carry_run_for<Bits + 1>(bits);
  }
  return carry_run<Bits>;
}

/// Keeps what `settle_carries` needs to know of a run of the head.
TERALIMB_INLINE void note_head(const Word* limbs, unsigned count, bool first, Seam& seam) {
  if (first) {
    std::copy_n(limbs, kCarryLimbs, seam.head_low);
    seam.head_propagates = 1;
  }
  for (Word i = first ? kCarryLimbs : 0; i < count && seam.head_propagates != 0; ++i) {
    if (limbs[i] != ~Word{0}) seam.head_propagates = 0;
  }
}

void merge_strip(const Planes& in, const Strip& strip, const Merge& merge, Word* workspace) {
  const Matrix& matrix = strip.matrix;
  const TileShape shape(matrix);
  const unsigned bits = matrix.bits;
  const Word tiles = matrix.columns / kColumnUnit;
  const auto constants = crt_constants<Scalar>(merge.log_length, merge.multiplier);
  const CarryRun carry_run = carry_run_for(bits);
  Seam* seams = seams_of(workspace, matrix.rows);
  std::fill_n(seams, matrix.rows, Seam{});
  alignas(64) Word addend[kColumnUnit] = {};

  for (Word index = strip.begin; index < strip.end; ++index) {
    for (unsigned k = 0; k < kPrimes; ++k) {
      const Word* plane = in.data + k * in.stride + strip.item * coefficients(matrix);
      inverse_tile(tables_of(k), matrix, plane + index * kColumnUnit,
                   workspace + k * tile_words(matrix.rows));
    }
    for (Word row = 0; row < matrix.rows; ++row) {
      const Word run = row * tiles + index;
      const RunPlace place = place_of(matrix, merge, strip.item, run);
      const Word first_limb = place.before * bits;
      const Word kept = std::min<Word>(merge.limbs - std::min(merge.limbs, first_limb), bits);
      if (kept == 0 && merge.carries_out == nullptr) continue;

      Seam& seam = seams[row];
      Wide carry = load_wide(seam.carry);
      if (place.before == 0) {
        const Word* carries = merge.carries_in;
        carry = carries == nullptr ? 0 : load_wide(carries + place.segment * kCarryLimbs);
      }
      if (merge.addend.data != nullptr) {
        extract_run(merge.addend.data + strip.item * merge.addend.stride, merge.addend.limbs,
                    run * bits, bits, addend);
      }
      alignas(64) RadixDigits digits;
      mixed_radix_run(constants, workspace + shape.offset(row), tile_words(matrix.rows), digits);

      Word spare[kColumnUnit];
      Word* out = kept == 0 ? spare : merge.out + place.segment * merge.stride + first_limb;
      Word* limbs = kept == bits ? out : spare;
      prefetch(out + 2 * tiles * bits, bits + kLineWords);
      carry = carry_run(digits, addend, carry, limbs);
      if (kept < bits) std::copy_n(spare, kept, out);

      store_wide(carry, seam.carry);
      if (place.before > index - strip.begin) note_head(limbs, bits, index == strip.begin, seam);
      if (place.left == 1 && merge.carries_out != nullptr) {
        store_wide(carry, merge.carries_out + place.segment * kCarryLimbs);
      }
    }
  }
}
