#include "src/integer/exchange.hpp"

#include "src/integer/large.hpp"
#include "storage/memory.hpp"

namespace teralimb::integer {

Integer make_integer(std::uint64_t limbs, bool negative,
                     const std::function<void(storage::Store&)>& fill) {
  if (limbs <= kSmallLimbs) {
    std::vector<Word> few(limbs);
    fill(*storage::borrow(Tier::ram, few.data(), limbs * kLimbBytes));
    return Integer::from_limbs(few, negative);
  }
  Calculation c(limbs, 0);
  Workbench& bench = c.bench();
  const Slice slice = bench.allocate(limbs);
  bench.step([&] {
    bench.vault().place_low(*slice.block, bench.vault().limit_bytes(Tier::ram) / 2);
    Vault::soil(*slice.block);
    Pinned store(slice);
    fill(store);
  });
  return c.result(measure(bench, slice), negative);
}

Integer adopt_file(std::unique_ptr<storage::Store> file, std::uint64_t limbs, bool negative) {
  Calculation c(limbs, 0);
  const Slice slice = c.bench().allocate(limbs);
  slice.block->file = std::move(file);
  return c.result(measure(c.bench(), slice), negative);
}

void with_limbs(const Integer& x, const std::function<void(storage::Store&)>& use) {
  if (Access::is_small(x)) {
    return use(*storage::borrow(Tier::ram, mpz_limbs_read(Access::mpz(x)), x.limbs() * kLimbBytes));
  }
  Calculation c(x.limbs(), 0, x);
  require_intact(c.bench(), c.a());
  Pinned store(c.a().slice);
  use(store);
}

}  // namespace teralimb::integer
