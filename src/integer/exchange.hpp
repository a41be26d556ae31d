#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "storage/store.hpp"
#include "teralimb/integer.hpp"

// How the rooms above get limbs and digits into and out of an `Integer`. What is made here belongs
// to `current_engine()`. Callbacks run within the engine's lock, and may use no `Integer`.

namespace teralimb::integer {

/// Throws unless so many bits would fit the engine that a result of `operand` belongs to.
void require_room(double bits, const Integer& operand = {});

/// `fill` writes all of a store of `limbs` limbs, in RAM or in scratch. High limbs may be zero.
Integer make_integer(std::uint64_t limbs, bool negative,
                     const std::function<void(storage::Store&)>& fill);

/// Uses a file as limbs where it lies, and never writes to it. It is zero past its end.
Integer adopt_file(std::shared_ptr<storage::Store> file, std::uint64_t limbs, bool negative);

/// Whether the engine is a simulation's, whose numbers have no digits.
bool is_simulated();
/// There: a number of about so many limbs that has just been computed, and one that has
/// been adopted.
Integer placeholder(std::uint64_t limbs);
Integer placeholder_file(std::uint64_t limbs);

/// Shows `use` the `x.limbs()` limbs of the magnitude, in a store of any tier. Ranks have to read
/// the same.
void with_limbs(const Integer& x, const std::function<void(storage::Store&)>& use);

bool is_sharded(const Integer& x);
/// Writes this rank's part of such a magnitude's bytes, in their places.
void write_own_shard(const Integer& x, storage::Store& limbs);

/// An empty string that can take so many characters. If it cannot, the error names the `remedy`.
std::string text_with_room(std::uint64_t characters, const std::string& remedy);

using TextSink = std::function<void(std::string_view)>;

/// In place of giving so many characters to the sink: as `OutputStream::skip`. It may be empty.
using TextSkip = std::function<storage::View(std::uint64_t characters)>;

/// The magnitude's decimal digits, without leading zeros. They are checked before the first is
/// given out, and again as text before the last is.
void write_decimal(const Integer& x, const TextSink& sink, const TextSkip& skip = {});

/// Fills its argument with the next digits' values, from 0 to 9, most significant first.
using DigitSource = std::function<void(std::span<std::uint8_t>)>;
/// Makes a digit the next of a source, so that each rank can read its own part. It may be empty.
using DigitSeek = std::function<void(std::uint64_t digit)>;

Integer read_decimal(std::uint64_t digits, bool negative, const DigitSource& source,
                     const DigitSeek& seek = {});

}  // namespace teralimb::integer
