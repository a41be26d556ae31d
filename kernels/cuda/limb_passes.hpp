#pragma once

#include <algorithm>

#include "kernels/cuda/cuda_kernels.hpp"
#include "kernels/cuda/decimal_kernels.hpp"
#include "kernels/cuda/division_kernel.hpp"
#include "kernels/cuda/limb_reductions.hpp"
#include "kernels/cuda/short_product_kernel.hpp"
#include "kernels/cuda/sum_kernels.hpp"
#include "kernels/limb_kernels.hpp"

namespace teralimb::kernels::cuda {

/// Launches each call's kernels on a `Device`: a GPU or, in tests, the host.
template <class Device>
class LimbPasses final : public LimbKernels {
 public:
  void bind(const Launch& launch) override {
    workspace_ = launch.workspace;
    device_.bind(launch.stream);
  }

  [[nodiscard]] Word sum_workspace_words(const Target& out) const override {
    if (out.limbs <= SumTiles::kSlots) return 0;
    return ceil_div(SumTiles::of(out, nullptr).count() * sizeof(SumTiles::Record), sizeof(Word));
  }

  void sum(const Sum& sum) override {
    if (is_empty(sum.out)) return;
    const SumTiles tiles = SumTiles::of(sum.out, workspace_);
    device_.launch(SumKernel{sum, tiles});
    if (tiles.item_tiles > 1) device_.launch(SumRippleKernel::of(tiles));
  }

  Word* mailbox() override { return device_.mailbox(); }

  Word differing_limbs(const Limbs& a, const Limbs& b) override {
    const Word limbs = std::max(a.limbs, b.limbs);
    return reduce(DifferingLimbs{a, b, limbs}, ceil_div(limbs, kLoadDepth), kBlocksToRead);
  }

  void multiply_short(const Target& out, const Limbs& a, const Limbs& b,
                      const Limbs& addend) override {
    if (is_empty(out)) return;
    const auto cut = [&](Limbs in) {
      in.limbs = in.data == nullptr ? 0 : std::min(in.limbs, out.limbs);
      return in;
    };
    const Limbs longer = cut(a.limbs < b.limbs ? b : a);
    const Limbs shorter = cut(a.limbs < b.limbs ? a : b);
    device_.launch(ShortProductKernel{out, longer, shorter, cut(addend)});
  }

  void divide_by_limb(const Target& out, Word* remainder, const Term& dividend,
                      Word divisor) override {
    DivisionKernel kernel = DivisionKernel::of(out, remainder, dividend, divisor, workspace_);
    device_.launch(kernel);
    kernel.divides = true;
    device_.launch(kernel);
  }

  LeafSigns series_leaves(const Leaves& leaves) override {
    const Word count = Word{1} << leaves.log_count;
    return leaf_signs(leaves.polynomials[0][0].data != nullptr
                          ? reduce(SeriesLeaves<true>{leaves}, count, kBlocksToCompute)
                          : reduce(SeriesLeaves<false>{leaves}, count, kBlocksToCompute));
  }

  TermResidues series_residues(const ModularTerms& terms) override {
    return canonical(reduce(SeriesResidues{terms}, ceil_div(terms.count, 16), kBlocksToCompute));
  }

  void fractions_to_words(const Limbs& fractions, Word* words, Word count) override {
    device_.launch(LeafKernel<FractionToWords>{
        {{fractions, words, count}, std::min(fractions.items, ceil_div(count, kLeafWords))}});
  }

  void words_to_integers(const Word* words, Word count, const Target& out) override {
    device_.launch(LeafKernel<WordsToInteger>{{{words, count, out}, out.items}});
  }

  void spell(const Word* words, Word count, char* text) override {
    device_.launch(SpellKernel{words, count, text});
  }

  Word evaluate(const Word* words, Word count, Word base, Word modulus) override {
    return value_of(words, count, Horner::of(base, modulus));
  }

  Word evaluate_text(const char* text, Word count) override {
    return value_of(SpeltWords{text}, count, Horner::of(kWordBase, kCheckPrime));
  }

  Wide pi_bits(Word bit, Word first, Word count) override {
    return reduce(PiBits{bit, first, count}, count, kBlocksToCompute);
  }

  void finish() override { device_.finish(); }

 private:
  template <class Words>
  Word value_of(Words words, Word count, const Horner& horner) {
    return horner.value(
        reduce(Evaluation<Words>{words, count, horner}, ceil_div(count, 16), kBlocksToRead));
  }

  /// Enough to keep memory busy, and enough that the last wave's stragglers count for little.
  static constexpr Word kBlocksToRead = 768;
  static constexpr Word kBlocksToCompute = 4096;

  static bool is_empty(const Target& out) { return out.limbs == 0 || out.items == 0; }

  template <class Job>
  typename Job::Value reduce(const Job& job, Word lanes, Word most_blocks) {
    using Value = typename Job::Value;
    static_assert(kBlocksToCompute * sizeof(Value) <= kMaxPieces * sizeof(Word));
    const Word blocks = std::min(ceil_div(lanes, kThreads), most_blocks);
    auto* values = reinterpret_cast<Value*>(device_.mailbox());
    device_.launch(ReduceKernel<Job>{job, blocks, values});
    device_.finish();
    Value all{};
    for (Word block = 0; block < blocks; ++block) all = job.join(all, values[block]);
    return all;
  }

  Device device_;
  Word* workspace_ = nullptr;
};

}  // namespace teralimb::kernels::cuda
