// Decimal words become limbs by a tree of products.

#include <map>

#include "src/natural/products.hpp"
#include "src/natural/radix.hpp"
#include "src/natural/radix_tree.hpp"
#include "src/natural/shards.hpp"
#include "src/natural/simulated.hpp"

namespace teralimb::natural {
namespace {

using kernels::ceil_div;
using kernels::kLeafWords;

class WordTree {
 public:
  WordTree(Context& context, Word source) : context_(context), source_(source), powers_(context) {}

  /// `words` are those from word `first` on.
  Slice convert(const Slice& words, Word first) {
    product::Simulation* const simulation = context_.simulation();
    if (simulation == nullptr) return find_or_convert(words, first);
    Slice value;
    const bool is_own = would_own_run(context_, words.limbs, words.block->limbs);
    return simulation->subtree("words", words.limbs, is_own,
                               [&] { value = find_or_convert(words, first); })
               ? value
               : placeholder(context_, limbs_for_words(words.limbs)).slice;
  }

 private:
  Slice find_or_convert(const Slice& words, Word first) {
    Slice whole = context_.memo(run_of_words_name(source_, first, words.limbs), [&] {
      if (auto found = converted_.extract({first, words.limbs})) return std::vector{found.mapped()};
      const unsigned height = height_for(words.limbs);
      if (context_.shards(words.limbs)) {
        if (converted_.empty() && words.limbs <= context_.rank_count() * longest_own_run(context_))
          convert_on_ranks(words, first);
      } else if (converted_.empty() && !context_.would_shard(words.limbs) &&
                 goes_whole(context_, words.limbs))
        return std::vector{convert_whole(words, height)};
      const Word tail = words_at(height - 1);
      const Slice high = convert(words.low(words.limbs - tail), first);
      const Slice low = convert(words.top(tail), first + words.limbs - tail);
      const Slice value = context_.allocate(limbs_for_words(words.limbs));
      join(value, height - 1, high, low);
      return std::vector{value};
    })[0];
    // A checkpoint may have had the node, so that the runs within it were never asked for.
    converted_.erase(converted_.lower_bound({first, 0}),
                     converted_.lower_bound({first + words.limbs, 0}));
    return whole;
  }

  /// Each rank converts one of the nodes of a level.
  void convert_on_ranks(const Slice& words, Word first) {
    const Word each = words_at(height_for(ceil_div(words.limbs, context_.rank_count())));
    std::vector<job::Value> runs;
    for (Word end = words.limbs; end != 0; end -= runs.back().limbs[0].slice.limbs) {
      const Slice run = words.low(end).top(each);
      runs.push_back({{first + end - run.limbs, run.limbs}, {{run}}});
    }
    const std::vector<job::Value> values =
        in_parallel(context_, runs, [&](Word, const job::Value& run) {
          return job::Value{{}, {{WordTree(context_, source_).convert(run.limbs[0].slice, 0)}}};
        });
    for (Word i = 0; i < runs.size(); ++i)
      converted_[{runs[i].words[0], runs[i].words[1]}] = values[i].limbs[0].slice;
  }

  void join(const Slice& parents, unsigned level, const Slice& high, const Slice& low) {
    sum(context_, parents,
        {low, Term(multiply(context_, high, powers_[level])) << digits_at(level)});
  }

  /// The least significant node comes first here.
  Slice convert_whole(const Slice& words, unsigned height) {
    Slice nodes = context_.allocate(limbs_for_words(kLeafWords), ceil_div(words.limbs, kLeafWords));
    context_.run(context_.tier(), {{words}, {nodes}}, [&](const Call& call) {
      call.kernels.words_to_integers(call.pins.at(words), words.limbs, call.pins.target(nodes));
    });
    for (unsigned level = 0; level < height; ++level) {
      const Word pairs = nodes.items / 2;
      const Slice parents =
          context_.allocate(limbs_for_words(words_at(level + 1)), nodes.items - pairs);
      join(parents.pick(0, pairs), level, nodes.odds(), nodes.evens());
      if (parents.items != pairs) sum(context_, parents.item(pairs), {nodes.item(2 * pairs)});
      nodes = parents;
    }
    return nodes.low(limbs_for_words(words.limbs));
  }

  Context& context_;
  Word source_;
  Powers powers_;
  /// By their first word and their count.
  std::map<std::pair<Word, Word>, Slice> converted_;
};

}  // namespace

Slice words_to_integer(Context& context, const Slice& words, Word source) {
  return WordTree(context, source).convert(words, 0);
}

}  // namespace teralimb::natural
