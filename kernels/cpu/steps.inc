// Steps whose twiddles are the same in every lane.

using Value = Lanes::Value;
using Scalar = Lanes::Scalar;
using Twiddle = Scalar::Value;
using Steps = Butterflies<Lanes>;
constexpr int kLanes = Lanes::kLanes;

void build_tables() { tables<Scalar>(); }

const PrimeTables<Scalar>& tables_of(unsigned prime_index) {
  return tables<Scalar>().primes[prime_index];
}

template <Direction Way>
const RootTable<Scalar>& roots_of(const PrimeTables<Scalar>& tables) {
  return Way == Direction::forward ? tables.roots : tables.inverse_roots;
}

/// An array of twiddles, each read into every lane.
struct Broadcast {
  const Twiddle* twiddles;

  TERALIMB_INLINE Value operator[](int i) const { return Lanes::broadcast(twiddles[i]); }
};

/// The heap under `node` of a tree in which n has the children 2n and 2n + 1. That is so both of a
/// larger heap and of a table of root(n).
struct Subtree {
  const Twiddle* tree;
  Word node;

  TERALIMB_INLINE Value operator[](int i) const {
    const int level = i >= 8 ? 3 : i >= 4 ? 2 : i >= 2 ? 1 : 0;
    return Lanes::broadcast(tree[(node << level) + (i - (1 << level))]);
  }
};

/// The twiddles of up to `MaxLevels` levels of one block, with the block's own at node 1.
template <unsigned MaxLevels>
struct Heap {
  alignas(64) Twiddle nodes[(1 << MaxLevels) + kLanes];

  /// `leaf` is the first twiddle of the last level, and `small[i]` is root(i).
  TERALIMB_INLINE void fill(const Lanes& f, Value leaf, const Twiddle* small, unsigned levels) {
    Value firsts[MaxLevels];
    for (unsigned level = levels; level-- > 0; leaf = f.mul(leaf, leaf)) firsts[level] = leaf;
    // A level narrower than a vector spills into the next, which then overwrites it.
    for (unsigned level = 0; level < levels; ++level) {
      for (unsigned i = 0; i < 1U << level; i += kLanes) {
        const Value twiddles = f.mul(firsts[level], Lanes::load_twiddles(small + i));
        Lanes::store_twiddles(twiddles, nodes + (1U << level) + i);
      }
    }
  }
};

/// `count` consecutive blocks, each `Size` rows that are `stride` words apart, of which the first
/// `columns` are transformed.
struct StepShape {
  Word stride;
  Word columns;
  Word count = 1;
};

/// Asks for `count` words from `ahead` words on, which need not exist.
TERALIMB_INLINE void prefetch(const Word* words, Word ahead, Word count) {
  const std::uintptr_t first = reinterpret_cast<std::uintptr_t>(words) + ahead * sizeof(Word);
  for (Word i = 0; i < count; i += kLineWords) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer past the array would be undefined.
    __builtin_prefetch(reinterpret_cast<const void*>(first + i * sizeof(Word)), 0, 2);
  }
}

/// How a step reads and writes partly reduced residues.
struct Lazy {
  static TERALIMB_INLINE Value load(const Lanes& /*f*/, const Word* words) {
    return Lanes::load(words);
  }
  static TERALIMB_INLINE void store(const Lanes& /*f*/, Value value, Word* words) {
    Lanes::store(value, words);
  }
};

/// Blocks from this length may have left the second-level cache.
constexpr Word kColdBlockWords = Word{1} << 16;
constexpr Word kPassAheadWords = 128;

/// The same from further away. A processor's own prefetcher starts afresh on every page.
struct Cold : Lazy {
  static TERALIMB_INLINE Value load(const Lanes& /*f*/, const Word* words) {
    prefetch(words, kPassAheadWords, 1);
    return Lanes::load(words);
  }
};

/// `w` is the first block's.
template <Direction Way, int Size, class Form>
[[gnu::noinline]] void step(const Scalar& field, Word* data, StepShape shape, Subtree w,
                            Form form) {
  const Lanes f(field);
  for (Word block = 0; block < shape.count; ++block, ++w.node, data += Size * shape.stride) {
    for (Word* column = data; column < data + shape.columns; column += kLanes) {
      Value x[Size];
      TERALIMB_UNROLL
      for (int i = 0; i < Size; ++i) x[i] = form.load(f, column + i * shape.stride);
      if constexpr (Way == Direction::forward) {
        Steps::forward<Size>(f, x, w);
      } else {
        Steps::inverse<Size>(f, x, w);
      }
      TERALIMB_UNROLL
      for (int i = 0; i < Size; ++i) form.store(f, x[i], column + i * shape.stride);
    }
  }
}

template <Direction Way, class Form = Lazy>
TERALIMB_INLINE void step(unsigned levels, const Scalar& field, Word* data, const StepShape& shape,
                          const Subtree& w, const Form& form = {}) {
  if (levels == 1) step<Way, 2>(field, data, shape, w, form);
  if (levels == 2) step<Way, 4>(field, data, shape, w, form);
  if (levels == 3) step<Way, 8>(field, data, shape, w, form);
  if (levels == 4) step<Way, 16>(field, data, shape, w, form);
}

template <Direction Way, class Form>
void pass(const Block& block, unsigned levels, Word begin, Word end, const Form& form) {
  const PrimeTables<Scalar>& tables = tables_of(block.prime);
  const RootTable<Scalar>& roots = roots_of<Way>(tables);
  const Twiddle leaf = roots.at(tables.field, block.number << (levels - 1));
  Heap<kPassLevels> heap;
  heap.fill(Lanes(tables.field), Lanes::broadcast(leaf), roots.digits[0], levels);
  step<Way>(levels, tables.field, block.data + begin, {block.length >> levels, end - begin},
            {heap.nodes, 1}, form);
}

template <Direction Way>
void lazy_pass(const Block& block, unsigned levels, Word begin, Word end) {
  if (block.length >= kColdBlockWords) return pass<Way>(block, levels, begin, end, Cold{});
  pass<Way>(block, levels, begin, end, Lazy{});
}

void lazy_pass(Direction direction, const Block& block, unsigned levels, Word begin, Word end) {
  if (direction == Direction::forward)
    return lazy_pass<Direction::forward>(block, levels, begin, end);
  lazy_pass<Direction::inverse>(block, levels, begin, end);
}

/// Where a tile keeps its rows.
struct TileShape {
  unsigned sixteenths;
  /// Levels within a sixteenth.
  unsigned levels;
  Word sixteenth_words;
  Word stride;

  explicit TileShape(const Matrix& matrix)
      : sixteenths(kernels::sixteenths(matrix)),
        levels(log_rows(matrix) - 4),
        sixteenth_words(kColumnUnit << levels),
        stride(sixteenth_words + kLineWords) {}

  [[nodiscard]] Word offset(Word row) const {
    return row * kColumnUnit + (row >> levels) * kLineWords;
  }
};
