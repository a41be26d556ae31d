/// Packs and unpacks a vector of residues in registers. With four lanes or more a vector's fields
/// are whole bytes, so every vector of a run takes the same shuffles.
class PackedLanes {
 public:
  static constexpr int kLanes = Lanes::kLanes;
  static constexpr bool kIsWholeBytes = kLanes % 4 == 0;
  static constexpr Word kBytes = kLanes * kResidueBits / 8;

  /// Reads a whole vector's bytes.
  [[nodiscard]] static HWY_INLINE Lanes::Value load(const Lanes& f, const std::uint8_t* bytes) {
    const Words d;
    const auto words = hn::BitCast(d, hn::LoadU(Bytes(), bytes));
    const auto low = hn::Shr(pick(words, [](Word i) { return word_of(i); }),
                             constant([](Word i) { return i * kResidueBits % 64; }));
    // In two steps, since a shift by 64 is not defined.
    const auto high = hn::Shl(pick(hn::Add(words, words), [](Word i) { return word_of(i) + 1; }),
                              constant([](Word i) { return 63 - i * kResidueBits % 64; }));
    const auto fields = hn::And(hn::Or(low, high), hn::Set(d, low_mask(kResidueBits)));
    const Lanes::Value unit = Lanes::broadcast(0x1p52);
    return f.reduce(hn::Sub(hn::Or(hn::BitCast(Lanes::Doubles(), fields), unit), unit));
  }

  /// Writes a whole vector's bytes, of which those past `kBytes` mean nothing.
  static HWY_INLINE void store(const Lanes& f, Lanes::Value value, std::uint8_t* bytes) {
    const auto fields = hn::BitCast(Words(), Lanes::to_plain(f.canonical(value)));
    auto words = hn::Or(hn::Shr(pick(fields, [](Word j) { return field_of(j); }),
                                constant([](Word j) { return kResidueBits - filled(j); })),
                        hn::Shl(pick(fields, [](Word j) { return field_of(j) + 1; }),
                                constant([](Word j) { return filled(j); })));
    if constexpr (kLanes > 4) {
      const auto third = hn::Shl(pick(fields, [](Word j) { return field_of(j) + 2; }),
                                 constant([](Word j) { return (filled(j) + kResidueBits) % 64; }));
      const auto has_room = [](Word j) { return filled(j) + kResidueBits < 64 ? ~Word{0} : 0; };
      words = hn::Or(words, hn::And(third, constant(has_room)));
    }
    hn::StoreU(hn::BitCast(Bytes(), words), Bytes(), bytes);
  }

 private:
  using Words = Lanes::Words;
  using Bytes = hn::Repartition<std::uint8_t, Words>;

  /// The word that field i starts in, the field that word j starts in, and that one's bits there.
  static constexpr Word word_of(Word i) { return i * kResidueBits / 64; }
  static constexpr Word field_of(Word j) { return j * 64 / kResidueBits; }
  static constexpr Word filled(Word j) { return kResidueBits - j * 64 % kResidueBits; }

  template <class Of>
  static HWY_INLINE hn::Vec<Words> constant(Of of) {
    alignas(64) Word lanes[kLanes];
    for (Word i = 0; i < kLanes; ++i) lanes[i] = of(i);
    return hn::Load(Words(), lanes);
  }

  template <class Of>
  static HWY_INLINE hn::Vec<Words> pick(hn::Vec<Words> from, Of of) {
    const auto indices = constant([of](Word i) { return of(i) % kLanes; });
    return hn::TableLookupLanes(from, hn::IndicesFromVec(Words(), indices));
  }
};
