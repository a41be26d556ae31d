// Whole rows, depth first. A twig is a block that stays in the first-level cache, with its factor.
// Its leaves are blocks of 16, transposed so that each lane has one.

constexpr unsigned kLeafLevels = 4;
constexpr int kLeafLength = 1 << kLeafLevels;
constexpr unsigned kTwigLevels = 11;
constexpr Word kTwigLeaves = Word{1} << (kTwigLevels - kLeafLevels);

/// root(8i), or its inverse: the first of the last twiddles of leaf i.
template <Direction Way>
struct LeafRoots {
  alignas(64) Twiddle of_prime[kPrimes][kTwigLeaves];

  LeafRoots() {
    for (unsigned index = 0; index < kPrimes; ++index) {
      for (Word i = 0; i < kTwigLeaves; ++i) {
        of_prime[index][i] = roots_of<Way>(tables_of(index)).digits[0][i * kLeafLength / 2];
      }
    }
  }
};

/// The twiddles of a twig, in one direction.
template <Direction Way>
class Twig {
 public:
  explicit Twig(const Block& block)
      : field_(tables_of(block.prime).field),
        small_(roots_of<Way>(tables_of(block.prime)).digits[0]),
        length_(block.length),
        levels_(std::countr_zero(block.length) - kLeafLevels) {
    static const LeafRoots<Way> kLeafRoots;
    const RootTable<Scalar>& roots = roots_of<Way>(tables_of(block.prime));
    const Lanes f(field_);
    Value first = Lanes::broadcast(roots.at(field_, block.number * (length_ / 2)));
    for (Word i = 0; i < length_ / kLeafLength; i += kLanes) {
      const Value within = Lanes::load_twiddles(kLeafRoots.of_prime[block.prime] + i);
      Lanes::store_twiddles(f.mul(first, within), leaves_ + i);
    }
    for (unsigned level = 0; level < kLeafLevels; ++level) first = f.mul(first, first);
    heap_.fill(f, first, small_, levels_);
  }

  /// The levels above the leaves.
  void transform(Word* data) const {
    const unsigned top = levels_ / 2;
    const StepShape upper{length_ >> top, length_ >> top};
    const StepShape lower{kLeafLength, kLeafLength, Word{1} << top};
    if (Way == Direction::forward) step<Way>(top, field_, data, upper, {heap_.nodes, 1});
    step<Way>(levels_ - top, field_, data, lower, {heap_.nodes, lower.count});
    if (Way == Direction::inverse) step<Way>(top, field_, data, upper, {heap_.nodes, 1});
  }

  /// The heaps of `kLanes` leaves, from the one at `offset`.
  TERALIMB_INLINE void expand(const Lanes& f, Word offset, Value* w) const {
    const Value leaf = Lanes::load_twiddles(leaves_ + offset / kLeafLength);
    Steps::expand<kLeafLength>(f, leaf, Broadcast{small_}, w);
  }

  [[nodiscard]] const Scalar& field() const { return field_; }

 private:
  Heap<kTwigLevels - kLeafLevels> heap_;
  alignas(64) Twiddle leaves_[kTwigLeaves];
  const Scalar& field_;
  const Twiddle* small_;
  Word length_;
  unsigned levels_;
};

TERALIMB_INLINE void load_leaves(const Word* data, Value* x) {
  TERALIMB_UNROLL
  for (int i = 0; i < kLeafLength; i += kLanes) {
    TERALIMB_UNROLL
    for (int lane = 0; lane < kLanes; ++lane) {
      x[i + lane] = Lanes::load(data + lane * kLeafLength + i);
    }
    Lanes::transpose(x + i);
  }
}

TERALIMB_INLINE void store_leaves(Value* x, Word* data) {
  TERALIMB_UNROLL
  for (int i = 0; i < kLeafLength; i += kLanes) {
    Lanes::transpose(x + i);
    TERALIMB_UNROLL
    for (int lane = 0; lane < kLanes; ++lane) {
      Lanes::store(x[i + lane], data + lane * kLeafLength + i);
    }
  }
}

void forward_twig(const Block& block) {
  const Twig<Direction::forward> twig(block);
  const Lanes f(twig.field());
  twig.transform(block.data);
  for (Word offset = 0; offset < block.length; offset += kLanes * kLeafLength) {
    Value w[kLeafLength];
    Value x[kLeafLength];
    twig.expand(f, offset, w);
    load_leaves(block.data + offset, x);
    Steps::forward<kLeafLength>(f, x, w);
    store_leaves(x, block.data + offset);
  }
}

void convolve_twig(const Block& block, Factor::Kind kind, Word* factor, Word ahead) {
  const Twig<Direction::forward> down(block);
  const Twig<Direction::inverse> up(block);
  const Lanes f(down.field());
  down.transform(block.data);
  if (kind == Factor::Kind::fresh) down.transform(factor);
  for (Word offset = 0; offset < block.length; offset += kLanes * kLeafLength) {
    Value w[kLeafLength];
    Value x[kLeafLength];
    Value y[kLeafLength];
    down.expand(f, offset, w);
    if (ahead != 0) prefetch(factor + offset, ahead, kLanes * kLeafLength);
    if (kind != Factor::Kind::square) {
      load_leaves(factor + offset, y);
      if (kind == Factor::Kind::fresh) Steps::forward<kLeafLength>(f, y, w);
    }
    load_leaves(block.data + offset, x);
    Steps::forward<kLeafLength>(f, x, w);
    TERALIMB_UNROLL
    for (int i = 0; i < kLeafLength; ++i) {
      x[i] = Steps::pointwise(f, x[i], kind == Factor::Kind::square ? x[i] : y[i]);
    }
    if (ahead != 0) prefetch(block.data + offset, ahead, kLanes * kLeafLength);
    up.expand(f, offset, w);
    Steps::inverse<kLeafLength>(f, x, w);
    store_leaves(x, block.data + offset);
  }
  up.transform(block.data);
}

/// The levels of the next pass, or 0 for a twig.
unsigned next_pass_levels(const Block& block) {
  const auto levels = static_cast<unsigned>(std::countr_zero(block.length));
  return levels <= kTwigLevels ? 0 : std::max(first_pass_levels(levels - kTwigLevels), 2U);
}

void forward_row(const Block& row) {
  const unsigned levels = next_pass_levels(row);
  if (levels == 0) return forward_twig(row);
  lazy_pass<Direction::forward>(row, levels, 0, row.length >> levels);
  for (Word i = 0; i < Word{1} << levels; ++i) forward_row(child(row, levels, i));
}

void convolve_row(const Block& row, Factor::Kind kind, Word* factor, Word ahead) {
  const unsigned levels = next_pass_levels(row);
  if (levels == 0) return convolve_twig(row, kind, factor, ahead);
  const Word columns = row.length >> levels;
  lazy_pass<Direction::forward>(row, levels, 0, columns);
  if (kind == Factor::Kind::fresh) {
    lazy_pass<Direction::forward>({factor, row.length, row.number, row.prime}, levels, 0, columns);
  }
  for (Word i = 0; i < Word{1} << levels; ++i) {
    convolve_row(child(row, levels, i), kind, factor + i * columns, ahead);
  }
  lazy_pass<Direction::inverse>(row, levels, 0, columns);
}
