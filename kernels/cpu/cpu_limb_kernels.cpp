#include "kernels/cpu/cpu_limb_kernels.hpp"

#include <gmp.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <numeric>
#include <vector>

#include "kernels/common/bellard.hpp"
#include "kernels/common/decimal.hpp"
#include "kernels/common/leaves.hpp"
#include "kernels/common/odd_divisor.hpp"
#include "kernels/common/term_residues.hpp"
#include "kernels/cpu/threads.hpp"

namespace teralimb::kernels::cpu {
namespace {

/// The number of a leaf, as kernels/common/leaves.hpp describes it.
class Natural {
 public:
  explicit Natural(Word word) : size_(word != 0 ? 1 : 0) { limbs_[0] = word; }

  [[nodiscard]] bool is_zero() const { return size_ == 0; }

  void multiply(Word factor) {
    if (factor == 0) size_ = 0;
    if (size_ != 0) push(mpn_mul_1(limbs_, limbs_, size_, factor));
  }

  void add(Word word) { push(size_ == 0 ? word : mpn_add_1(limbs_, limbs_, size_, word)); }

  bool add_product(const Natural& other, Wide factor, bool subtract) {
    if (other.is_zero()) return false;
    const Word words[2] = {static_cast<Word>(factor), static_cast<Word>(factor >> 64)};
    const Word count = words[1] != 0 ? 2 : 1;
    while (size_ < other.size_ + count) limbs_[size_++] = 0;
    Word overflow = 0;
    for (Word i = 0; i < count; ++i) {
      Word* low = limbs_ + i;
      Word* high = low + other.size_;
      const Word rest = size_ - other.size_ - i;
      overflow +=
          subtract
              ? mpn_sub_1(high, high, rest, mpn_submul_1(low, other.limbs_, other.size_, words[i]))
              : mpn_add_1(high, high, rest, mpn_addmul_1(low, other.limbs_, other.size_, words[i]));
    }
    const bool turned = subtract && overflow != 0;
    turned ? void(mpn_neg(limbs_, limbs_, size_)) : push(overflow);
    while (size_ != 0 && limbs_[size_ - 1] == 0) --size_;
    return turned;
  }

  void store(const Target& out, Word item) const {
    const Word kept = std::min(size_, out.limbs);
    std::fill_n(std::copy_n(limbs_, kept, out.data + item * out.stride), out.limbs - kept, 0);
  }

 private:
  void push(Word limb) {
    if (limb != 0) limbs_[size_++] = limb;
  }

  /// A product may pass the leaves' bound before a subtraction, or a factor of zero.
  Word limbs_[std::max(kMaxLeafLimbs + kMaxFactors + 3, kLeafWords)];
  Word size_;
};

void fraction_to_words(const Word* fraction, Word limbs, Word* words, Word count) {
  Word rest[kLeafWords] = {};
  const Word kept = std::min(limbs, kLeafWords);
  std::copy_n(fraction + limbs - kept, kept, std::end(rest) - kept);
  for (Word i = 0; i < count; ++i) {
    const Word live = fraction_limbs(kLeafWords - i);
    words[i] = mpn_mul_1(std::end(rest) - live, std::end(rest) - live, live, kWordBase);
  }
}

class CpuLimbKernels final : public LimbKernels {
 public:
  void bind(const Launch& launch) override { threads_ = launch.threads; }

  [[nodiscard]] Word sum_workspace_words(const Target& /*out*/) const override { return 0; }
  void sum(const Sum& sum) override { sum_items(sum, threads_); }

  Word* mailbox() override { return mailbox_.data(); }

  Word differing_limbs(const Limbs& a, const Limbs& b) override {
    const auto limb = [](const Limbs& number, Word i) {
      return i < number.limbs ? number.data[i] : 0;
    };
    const auto search = [&](Word begin, Word end) {
      while (end != begin && limb(a, end - 1) == limb(b, end - 1)) --end;
      return end == begin ? 0 : end;
    };
    // Most numbers differ near the top, where threads would cost more than they save.
    const Word limbs = std::max(a.limbs, b.limbs);
    const Word low_limbs = limbs - std::min<Word>(limbs, 1024);
    if (const Word near = search(low_limbs, limbs); near != 0) return near;
    const std::vector<Word> found = Team(low_limbs, threads_).map_ranges(low_limbs, search);
    return *std::max_element(found.begin(), found.end());
  }

  void multiply_short(const Target& out, const Limbs& a, const Limbs& b,
                      const Limbs& addend) override {
    multiply_items(out, a, b, addend, threads_);
  }

  void divide_by_limb(const Target& out, Word* remainder, const Term& dividend,
                      Word divisor) override {
    sum({out, {dividend}, 1});
    const OddDivisor by(divisor);
    const Team team(4 * out.limbs, threads_);
    std::vector<Word> left = team.map_ranges(out.limbs, [&](Word begin, Word end) -> Word {
      return mpn_mod_1(out.data + begin, static_cast<mp_size_t>(end - begin), divisor);
    });
    const unsigned parts = team.parts(out.limbs);
    for (unsigned part = parts - 1; part != 0; --part) {
      const Word limbs =
          Team::range_begin(out.limbs, part, parts) - Team::range_begin(out.limbs, part - 1, parts);
      left[part - 1] = by.add(left[part - 1], by.multiply(left[part], by.weight(limbs)));
    }
    *remainder = left[0];
    team.for_ranges(out.limbs, [&](unsigned part, Word begin, Word end) {
      Word borrow = left[part];
      for (Word& limb : std::span(out.data + begin, end - begin)) limb = by.step(limb, borrow);
    });
  }

  LeafSigns series_leaves(const Leaves& leaves) override {
    std::atomic<unsigned> signs = 0;
    const Team team(leaves.terms.count * kMaxLeafLimbs, threads_);
    team.for_chunks(Word{1} << leaves.log_count, [&](unsigned, Word begin, Word end) {
      unsigned found = 0;
      for (Word leaf = begin; leaf < end; ++leaf) {
        found |= leaves.polynomials[0][0].data != nullptr ? compute_polynomial_leaf(leaves, leaf)
                                                          : compute_leaf<Natural>(leaves, leaf);
      }
      signs |= found;
    });
    return leaf_signs(signs);
  }

  TermResidues series_residues(const ModularTerms& terms) override {
    const auto parts =
        Team(terms.count * 8, threads_).map_ranges(terms.count, [&](Word begin, Word end) {
          return term_residues(terms, terms.first + begin, terms.first + end);
        });
    TermResidues all;
    for (const TermResidues& part : parts) all = join(all, part);
    return canonical(all);
  }

  void fractions_to_words(const Limbs& fractions, Word* words, Word count) override {
    const Team team(count * kLeafWords / 2, threads_);
    team.for_each(std::min(fractions.items, ceil_div(count, kLeafWords)), [&](Word item) {
      const Word first = item * kLeafWords;
      fraction_to_words(fractions.data + item * fractions.stride, fractions.limbs, words + first,
                        std::min(kLeafWords, count - first));
    });
  }

  void words_to_integers(const Word* words, Word count, const Target& out) override {
    Team(count * kLeafWords / 2, threads_).for_each(out.items, [&](Word item) {
      const Word end = count - std::min(count, item * kLeafWords);
      Natural value(0);
      for (Word i = end - std::min(end, kLeafWords); i < end; ++i) {
        value.multiply(kWordBase);
        value.add(words[i]);
      }
      value.store(out, item);
    });
  }

  void spell(const Word* words, Word count, char* text) override {
    Team(count * 8, threads_).for_chunks(count, [&](unsigned, Word begin, Word end) {
      for (Word i = begin; i < end; ++i) spell_word(words[i], text + i * kWordDigits);
    });
  }

  Word evaluate(const Word* words, Word count, Word base, Word modulus) override {
    return value_of(words, count, base, modulus);
  }

  Word evaluate_text(const char* text, Word count) override {
    return value_of(SpeltWords{text}, count, kWordBase, kCheckPrime);
  }

  Wide pi_bits(Word bit, Word first, Word count) override {
    const auto parts = Team(count * 16, threads_).map_ranges(count, [&](Word begin, Word end) {
      Wide sum = 0;
      for (Word n = first + begin; n < first + end; ++n) sum += bellard_term(bit, n);
      return sum;
    });
    return std::accumulate(parts.begin(), parts.end(), Wide{0});
  }

  void finish() override {}

 private:
  template <class Words>
  [[nodiscard]] Word value_of(Words words, Word count, Word base, Word modulus) const {
    const Horner horner = Horner::of(base, modulus);
    const auto parts = Team(count * 2, threads_).map_ranges(count, [&](Word begin, Word end) {
      Word sum = 0;
      for (Word i = begin; i < end; ++i) sum = horner.append(sum, words[i]);
      return horner.value(horner.raised_to(count - end).append(sum, 0));
    });
    return static_cast<Word>(std::accumulate(parts.begin(), parts.end(), Wide{0}) % modulus);
  }

  unsigned threads_ = 1;
  std::array<Word, kMailboxLimbs> mailbox_{};
};

}  // namespace

std::unique_ptr<LimbKernels> make_limb_kernels() { return std::make_unique<CpuLimbKernels>(); }

}  // namespace teralimb::kernels::cpu
