// From limbs to transformed columns, a tile at a time.

/// The truncated step, from the first `filled` sixteenths of a tile of coefficients.
void first_step(const PrimeTables<Scalar>& tables, const TileShape shape, unsigned filled,
                const Word* coefficients, Word* tile) {
  const Lanes f(tables.field);
  for (Word column = 0; column < shape.sixteenth_words; column += kLanes) {
    Value x[16];
    TERALIMB_UNROLL
    for (unsigned i = 0; i < 16; ++i) {
      x[i] = i < filled ? f.load_coefficients(coefficients + i * shape.stride + column)
                        : Lanes::broadcast(0);
    }
    Steps::forward_first(f, x, Broadcast{tables.first.heap}, filled <= 8, shape.sixteenths);
    TERALIMB_UNROLL
    for (unsigned i = 0; i < 16; ++i) {
      if (i <= 8 || i < shape.sixteenths) Lanes::store(x[i], tile + i * shape.stride + column);
    }
  }
}

void split_strip(const Limbs& in, const Strip& strip, const Planes& out, bool bypass_cache,
                 Word* workspace) {
  const Matrix& matrix = strip.matrix;
  const TileShape shape(matrix);
  const Word* number = in.data + strip.item * in.stride;
  const Word row_limbs = matrix.columns / kColumnUnit * matrix.bits;
  Word* fields = workspace;
  Word* tile = workspace + tile_words(matrix.rows);

  for (Word index = strip.begin; index < strip.end; ++index) {
    const Word first_limb = index * matrix.bits;
    const Word limbs_left = in.limbs - std::min(in.limbs, first_limb);
    const auto filled = static_cast<unsigned>(
        std::min<Word>(ceil_div(limbs_left, row_limbs << shape.levels), shape.sixteenths));
    for (Word row = 0; row < Word{filled} << shape.levels; ++row) {
      prefetch(number + first_limb + (row + 4) * row_limbs, matrix.bits + kLineWords);
      extract_run(number, in.limbs, first_limb + row * row_limbs, matrix.bits,
                  fields + shape.offset(row));
    }
    for (unsigned plane = 0; plane < out.primes; ++plane) {
      const PrimeTables<Scalar>& tables = tables_of(out.first_prime + plane);
      first_step(tables, shape, filled, fields, tile);
      Word* run =
          out.data + plane * out.stride + strip.item * coefficients(matrix) + index * kColumnUnit;
      for (Word block = 0; block < shape.sixteenths; ++block) {
        Word* rows = tile + block * shape.stride;
        step<Direction::forward>(shape.levels, tables.field, rows, {kColumnUnit, kColumnUnit},
                                 {tables.roots.digits[0], block});
        for (Word row = 0; row < Word{1} << shape.levels; ++row, run += matrix.columns) {
          for (Word i = 0; i < kColumnUnit; i += kLanes) {
            const Value x = Lanes::load(rows + row * kColumnUnit + i);
            bypass_cache ? Lanes::stream(x, run + i) : Lanes::store(x, run + i);
          }
        }
      }
    }
  }
  if (bypass_cache) Lanes::finish_streams();
}
