#include "src/integer/exchange.hpp"

#include "src/integer/large.hpp"
#include "src/natural/shards.hpp"
#include "src/natural/simulated.hpp"
#include "storage/memory.hpp"

namespace teralimb::integer {

Integer make_integer(std::uint64_t limbs, bool negative,
                     const std::function<void(storage::Store&)>& fill) {
  if (limbs <= kSmallLimbs) {
    std::vector<Word> few(limbs);
    fill(*storage::borrow(storage::Tier::ram, few.data(), limbs * storage::kLimbBytes));
    return Integer::from_limbs(few, negative);
  }
  Calculation c({});
  const Slice slice = c.context().fill(limbs, fill);
  if (c.context().simulation() != nullptr) simulate_stream(c.context(), {}, slice);
  return c.result(measure(c.context(), slice), negative);
}

Integer adopt_file(std::shared_ptr<storage::Store> file, std::uint64_t limbs, bool negative) {
  Calculation c({});
  Slice slice = c.context().pool().make_block(limbs);
  slice.block->file = std::move(file);
  if (c.context().shards(limbs)) slice = storage::joined(shards_of(c.context(), slice));
  return c.result(measure(c.context(), slice), negative);
}

bool is_simulated() { return product::state_of(current_engine()).simulation != nullptr; }

Integer placeholder(std::uint64_t limbs) {
  Calculation c({});
  return c.result(natural::placeholder(c.context(), limbs));
}

Integer placeholder_file(std::uint64_t limbs) {
  Calculation c({});
  return c.result(natural::placeholder_file(c.context(), limbs));
}

void with_limbs(const Integer& x, const std::function<void(storage::Store&)>& use) {
  if (Access::is_small(x)) {
    return use(*storage::borrow(storage::Tier::ram, mpz_limbs_read(Access::mpz(x)),
                                x.limbs() * storage::kLimbBytes));
  }
  Calculation c({}, x);
  require_intact(c.context(), c.a());
  if (c.a().slice.is_sharded()) {
    natural::ShardedStore store(c.context(), c.a().slice);
    return use(store);
  }
  if (c.context().simulation() != nullptr) simulate_stream(c.context(), {c.a().slice});
  storage::Pinned store(c.a().slice);
  use(store);
}

bool is_sharded(const Integer& x) {
  return !Access::is_small(x) && Access::large(x)->magnitude.slice.is_sharded();
}

void write_own_shard(const Integer& x, storage::Store& limbs) {
  Calculation c({}, x);
  Context& context = c.context();
  require_intact(context, c.a());
  const auto [starts, own] = shards_of(context, c.a().slice);
  const Word end_byte = kernels::ceil_div(x.bits(), 8);
  for (Word from = 0; from < own.limbs; from += context.chunk_limbs()) {
    const std::vector<Word> chunk = context.download(own.part(from, context.chunk_limbs()));
    const auto bytes = std::as_bytes(std::span(chunk));
    const Word offset = (starts[context.ranks().rank()] + from) * storage::kLimbBytes;
    limbs.write(offset, bytes.first(std::min(bytes.size(), end_byte - offset)));
    context.tick();
  }
}

}  // namespace teralimb::integer
