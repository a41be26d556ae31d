// From a polynomial's coefficients to residues and back, a run at a time.

void load_runs(const PolynomialLoad& shared_load, const Planes& out, Word begin, Word end) {
  const PolynomialLoad load = shared_load;
  const int log_length = std::countr_zero(load.length);
  // It makes a signed coefficient a word, and is taken away from the residue.
  const Word bias = load.modulus == 0 ? Word{1} << 63 : 0;
  for (Word first = begin * kColumnUnit; first < end * kColumnUnit; first += kColumnUnit) {
    const Word power = first & (load.length - 1);
    const Word count = limbs_within(load.in.limbs, power, kColumnUnit);
    if (count == 0) {
      for (unsigned k = 0; k < out.primes; ++k) {
        Word* run = out.data + k * out.stride + first;
        TERALIMB_UNROLL
        for (Word i = 0; i < kColumnUnit; i += kLanes) Lanes::store(Lanes::broadcast(0), run + i);
      }
      continue;
    }

    const Word* words = load.in.data + (first >> log_length) * load.in.stride + power;
    alignas(64) Word biased[kColumnUnit];
    if (load.modulus == 0 && load.part == PolynomialLoad::Part::whole) {
      // The same as below, without a branch on the sign.
      for (Word i = 0; i < count; ++i) biased[i] = bias + words[i];
    } else {
      for (Word i = 0; i < count; ++i) {
        const SignedWord part = coefficient_part(words[i], load);
        biased[i] = part.negative ? bias - part.magnitude : bias + part.magnitude;
      }
    }
    std::fill(biased + count, biased + kColumnUnit, bias);
    for (unsigned k = 0; k < out.primes; ++k) {
      const Scalar& field = tables_of(out.first_prime + k).field;
      const Lanes f(field);
      const Value offset = Lanes::broadcast(field.from_coefficient(bias));
      Word* run = out.data + k * out.stride + first;
      for (Word i = 0; i < kColumnUnit; i += kLanes) {
        Lanes::store(f.sub(f.load_coefficients(biased + i), offset), run + i);
      }
    }
  }
}

/// Adds or subtracts the first `count` residues of `wrapped` to those of a run.
TERALIMB_INLINE void fold_run(const Word* run, const Word* wrapped, Word count, int sign,
                              Word* sums) {
  if (count < kColumnUnit) {
    std::fill(std::copy_n(wrapped, count, sums), sums + kColumnUnit, 0);
    wrapped = sums;
  }
  for (Word i = 0; i < kColumnUnit; i += kLanes) {
    const Value a = Lanes::load(run + i);
    const Value b = Lanes::load(wrapped + i);
    Lanes::store(sign < 0 ? Lanes::sub(a, b) : Lanes::add(a, b), sums + i);
  }
}

template <unsigned Primes>
void store_runs(const Planes& in, const PolynomialStore& store, Word begin, Word end) {
  const CoefficientWriter writer(store, Primes);
  const auto constants = crt_constants<Scalar>(std::countr_zero(store.length), 1);
  const Word runs = ceil_div(store.coefficients, kColumnUnit);
  alignas(64) RadixDigits digits = {};
  for (Word index = begin; index < end; ++index) {
    const Word item = index / runs;
    const Word power = index % runs * kColumnUnit;
    const Word* run = in.data + item * store.length + power;
    const Word folded =
        store.fold == 0 ? 0 : limbs_within(store.length, power + store.coefficients, kColumnUnit);
    if (folded == 0) {
      mixed_radix_run<Primes>(constants, run, in.stride, digits);
    } else {
      for (unsigned k = 0; k < Primes; ++k) {
        const Word* residues = run + k * in.stride;
        fold_run(residues, residues + store.coefficients, folded, store.fold, digits[k]);
      }
      mixed_radix_run<Primes>(constants, &digits[0][0], kColumnUnit, digits);
    }

    Word* out = store.out + (item * store.coefficients + power) * writer.words();
    const Word count = limbs_within(store.coefficients, power, kColumnUnit);
    for (Word i = 0; i < count; ++i, out += writer.words()) {
      writer.write(digits[0][i], digits[1][i], digits[2][i], out);
    }
  }
}

void store_runs(const Planes& in, const PolynomialStore& store, Word begin, Word end) {
  if (in.primes == 1) return store_runs<1>(in, store, begin, end);
  if (in.primes == 2) return store_runs<2>(in, store, begin, end);
  store_runs<kPrimes>(in, store, begin, end);
}
