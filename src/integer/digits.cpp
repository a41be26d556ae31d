#include "src/integer/digits.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "kernels/common/check_prime.hpp"
#include "kernels/common/digit_words.hpp"
#include "src/integer/in_ram.hpp"
#include "src/natural/radix.hpp"
#include "src/natural/scans.hpp"
#include "src/natural/shards.hpp"
#include "src/natural/simulated.hpp"
#include "storage/memory.hpp"

namespace teralimb::integer {
namespace {

using kernels::ceil_div;
using kernels::kCheckPrime;
using kernels::kWordDigits;
using natural::Call;
using natural::require_check;
using storage::kLimbBytes;
using storage::Tier;

/// Of the buffers that lie on the ordinary heap.
constexpr Word kPieceWords = 1 << 13;

/// A thread spells or reads a word, and checks it, in the time that it copies 96 bytes.
double spelling_seconds(const Context& context, Word words, Word threads) {
  return 96 * static_cast<double>(words) / static_cast<double>(threads) /
         context.machine().ram.copy_rate;
}

/// Returns the residue of the digits as they came.
Word read_words(Context& context, const Slice& words, Word digits, const DigitSource& source) {
  if (context.simulation() != nullptr) {
    context.prepare_to_write(words);
    simulate_stream(context, {}, words);
    context.simulation()->wait(spelling_seconds(context, words.limbs, 1));
    return 0;
  }
  std::vector<std::uint8_t> text(kPieceWords * kWordDigits);
  std::vector<Word> packed;
  Word padding = words.limbs * kWordDigits - digits;
  Word residue = 0;
  for (Word from = 0; from < words.limbs; from += kPieceWords) {
    packed.resize(std::min(kPieceWords, words.limbs - from));
    source(std::span(text).first(packed.size() * kWordDigits).subspan(std::exchange(padding, 0)));
    for (Word i = 0; i < packed.size(); ++i) {
      packed[i] = kernels::pack_decimal_word(&text[i * kWordDigits]);
      residue = kernels::check_multiply_add(residue, kernels::kWordBase % kCheckPrime, packed[i]);
    }
    context.write(words.part(from, packed.size()), packed);
  }
  return residue % kCheckPrime;
}

/// The same, where each rank reads the digits of its own shard.
Word read_own_words(Context& context, const Slice& words, Word digits, const DigitSource& source,
                    const DigitSeek& seek) {
  const auto [starts, own] = shards_of(context, words);
  const Word padding = words.limbs * kWordDigits - digits;
  const Word first = std::max(starts[context.ranks().rank()] * kWordDigits, padding);
  seek(first - padding);
  const Word count = starts[context.ranks().rank() + 1] * kWordDigits - first;
  return job::joined_residue(context.ranks(), read_words(context, own, count, source), own.limbs,
                             true);
}

/// Gives `take` each piece of the text, and the residue of all of it so far.
void spell_pieces(Context& context, const Slice& words, Word of_text,
                  const std::function<void(std::string_view, Word)>& take) {
  const Word count =
      std::min({words.limbs, context.chunk_limbs(), context.room_limbs() / 8, Word{1} << 20});
  const Word text_words = ceil_div(count * kWordDigits, kLimbBytes);
  const bool gpu = context.tier() == Tier::gpu;
  context.run(Tier::ram, {.workspace_words = text_words}, [&](const Call& host) {
    char* const text = reinterpret_cast<char*>(host.pins.workspace());
    for (Word from = 0; from < words.limbs; from += count) {
      const Slice piece = words.part(from, count);
      const std::span<char> spelt(text, piece.limbs * kWordDigits);
      context.run(context.tier(), {{piece}, {}, gpu ? text_words : 0}, [&](const Call& call) {
        char* const there = gpu ? reinterpret_cast<char*>(call.pins.workspace()) : text;
        call.kernels.spell(call.pins.at(piece), piece.limbs, there);
        of_text = kernels::check_multiply_add(
            of_text, kernels::pow_mod(kernels::kWordBase, piece.limbs, kCheckPrime),
            call.kernels.evaluate_text(there, piece.limbs));
        if (gpu)
          storage::borrow(Tier::gpu, there, spelt.size(), context.pool().device())
              ->read(0, std::as_writable_bytes(spelt));
      });
      take({spelt.data(), spelt.size()}, of_text % kCheckPrime);
    }
  });
}

/// Each rank writes the text of its own shard. Returns the residue of all of it.
Word spell_shards(Context& context, const Slice& words, const storage::View& to) {
  const auto [starts, own] = shards_of(context, words);
  Word offset = to.offset + starts[context.ranks().rank()] * kWordDigits;
  Word own_residue = 0;
  {
    const job::Alone alone(context.state());
    spell_pieces(context, own, 0, [&](std::string_view text, Word residue) {
      to.store->write(offset, std::as_bytes(std::span(text)));
      offset += text.size();
      own_residue = residue;
    });
  }
  return job::joined_residue(context.ranks(), own_residue, own.limbs, true);
}

/// Ended by a null character. None where the kernels are quicker.
std::optional<std::string> decimal_by_gmp(const Integer& x) {
  const auto text_of = [](mpz_srcptr value) {
    std::string text(mpz_sizeinbase(value, 10) + 2, '\0');
    mpz_get_str(text.data(), 10, value);
    return text;
  };
  if (Access::is_small(x)) return text_of(Access::mpz(x));
  if (x.limbs() > 2 * kSmallLimbs) return std::nullopt;
  const InRam in(InRam::Work::other, x.limbs(), x);
  return in && in.are_intact() ? std::optional(text_of(in.a())) : std::nullopt;
}

}  // namespace

void spell_words(Context& context, const Slice& words, Word residue, const TextSink& sink,
                 const TextSkip& skip) {
  if (product::Simulation* const simulation = context.simulation()) {
    if (!context.holds({words})) simulate_stream(context, {words});
    return context.on_gpu()
               ? simulation->copied(Tier::gpu, Tier::ram, words.limbs * kWordDigits)
               : simulation->wait(spelling_seconds(context, words.limbs, context.threads()));
  }
  // The sink gets both ends, which it may cut short.
  constexpr Word kEndWords = 8;
  Slice rest = words;
  Word of_text = 0;
  const auto give = [&](Word count) {
    spell_pieces(context, rest.low(count), of_text, [&](std::string_view text, Word so_far) {
      of_text = so_far;
      rest = rest.above(text.size() / kWordDigits);
      if (rest.limbs == 0) require_check(of_text == residue, "conversion to decimal");
      sink(text);
    });
  };
  if (skip && words.is_sharded() && words.limbs > 2 * kEndWords) {
    give(kEndWords);
    const Slice middle = rest.low(rest.limbs - kEndWords);
    if (const storage::View to = skip(middle.limbs * kWordDigits); to.store != nullptr) {
      const std::array<Word, 4> parts = {of_text, 0, spell_shards(context, middle, to),
                                         middle.limbs};
      of_text = job::joined_residue(parts, true);
      rest = rest.top(kEndWords);
    }
  }
  give(rest.limbs);
}

void write_hex(const Integer& x, Word digits, const TextSink& sink) {
  constexpr Word kLimbDigits = 16;
  if (!Access::is_small(x)) {
    Calculation c({}, x);
    require_intact(c.context(), c.a());
    if (c.context().simulation() != nullptr) simulate_stream(c.context(), {c.a().slice});
  }
  if (is_simulated()) return;
  std::vector<Word> limbs;
  std::string text;
  for (Word end = ceil_div(digits, kLimbDigits); end != 0;) {
    limbs.resize(std::min(end, kPieceWords));
    text.resize(limbs.size() * kLimbDigits);
    const Word unwanted = std::max(digits, end * kLimbDigits) - digits;
    end -= limbs.size();
    x.to_limbs(limbs, end);
    kernels::spell_hex(limbs.data(), limbs.size() * kLimbBytes, text.data());
    sink(std::string_view(text).substr(unwanted));
  }
}

void write_decimal(const Integer& x, const TextSink& sink, const TextSkip& skip) {
  if (const std::optional<std::string> text = decimal_by_gmp(x))
    return sink(text->c_str() + (x.sign() < 0 ? 1 : 0));
  Calculation c(natural::to_words_cost(x.limbs()), x);
  const Slice words = c.checked([&] {
    Slice all = integer_to_words(c.context(), c.a().slice, natural::words_for_bits(x.bits()),
                                 c.a().residue);
    require_check(c.context(), decimal_residue(c.context(), all, kCheckPrime) == c.a().residue,
                  "conversion to decimal");
    return all;
  });
  bool started = false;
  spell_words(
      c.context(), words, c.a().residue,
      [&](std::string_view text) {
        if (!started) text.remove_prefix(std::min(text.find_first_not_of('0'), text.size()));
        started = started || !text.empty();
        if (started) sink(text);
      },
      skip);
}

Integer read_decimal(std::uint64_t digits, bool negative, const DigitSource& source,
                     const DigitSeek& seek) {
  const Word count = ceil_div(digits, kWordDigits);
  if (count <= kSmallLimbs) {
    std::vector<std::uint8_t> values(digits);
    if (digits == 0) return 0;
    source(values);
    std::vector<Word> limbs(count + 1);
    limbs.resize(mpn_set_str(limbs.data(), values.data(), digits, 10));
    return Integer::from_limbs(limbs, negative);
  }
  require_room(64.0 * static_cast<double>(count));
  Calculation c(natural::from_words_cost(count));
  const Slice words = c.context().allocate(count);
  const Word residue = seek && words.is_sharded()
                           ? read_own_words(c.context(), words, digits, source, seek)
                           : read_words(c.context(), words, digits, source);
  return c.checked([&] {
    const Slice value = words_to_integer(c.context(), words, residue);
    return c.result(accept(c.context(), value, residue, "conversion from decimal"), negative);
  });
}

}  // namespace teralimb::integer
