#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "src/formats/streams.hpp"
#include "storage/store.hpp"
#include "teralimb/files.hpp"

namespace teralimb::formats {

/// A number's size and sign. Zero has no bits and is not negative.
struct Extent {
  std::uint64_t bits = 0;  ///< in whole digits of its format, the first of which is not zero
  bool negative = false;

  [[nodiscard]] std::uint64_t bytes() const { return divide_up(bits, 8); }
  [[nodiscard]] std::uint64_t limbs() const { return divide_up(bits, 64); }
};

/// A file's bytes, and what messages call it.
struct Source {
  const storage::Store& store;
  std::string name;
};

/// A run of a magnitude's bits. All the pieces of one number go on the same side.
struct Piece {
  enum class Side { above, below };

  std::span<const std::uint64_t> limbs;  ///< zero past `bits`
  std::uint64_t bits = 0;
  Side side = Side::above;  ///< of the pieces before it
};

using PieceSink = std::function<void(const Piece&)>;

/// One layout of number file. To add another, implement this and list it in format.cpp.
class Format {
 public:
  struct Traits {
    std::string_view name;  ///< also its extension
    bool holds_negatives = false;
    bool is_limbs = false;  ///< the engine can read and write such a file in place
  };

  explicit Format(const Traits& traits) : traits_(traits) {}
  Format(const Format&) = delete;
  Format& operator=(const Format&) = delete;
  virtual ~Format() = default;

  [[nodiscard]] const Traits& traits() const { return traits_; }

  /// Reads as much as it takes to know that the file is well formed.
  [[nodiscard]] virtual Extent measure(const Source& source, const Workspace& workspace) const = 0;

  /// Reads the file once, and returns whether it has a minus sign. Given what `measure` found,
  /// every piece starts on a page of the magnitude.
  virtual bool decode(const Source& source, const std::optional<Extent>& extent,
                      const Workspace& workspace, const PieceSink& sink) const = 0;

  /// The most that `encode` writes.
  [[nodiscard]] virtual std::uint64_t file_bytes(const Extent& extent) const = 0;

  /// Reads `magnitude` once. Its last byte within `extent` is not zero.
  virtual void encode(const storage::Store& magnitude, const Extent& extent,
                      const Workspace& workspace, ByteWriter& out) const = 0;

 private:
  Traits traits_;
};

const Format& bin_format();
const Format& big_endian_format();
const Format& hex_format();

enum class Role { input, output };

/// Throws, listing the formats, if the file names none of them.
const Format& format_of(const NumberFile& file, Role role);

/// Throws, naming the formats that can, unless `format` can hold such a number.
void require_holds(const Format& format, const Extent& extent, const NumberFile& file);

/// The first `bytes` of a little-endian magnitude, less its high zero bytes. It reads from the top:
/// one page at first, then twice as much each time.
std::uint64_t significant_bytes(const storage::Store& magnitude, std::uint64_t bytes,
                                const Workspace& workspace);

/// The size of the topmost piece, when `count` is cut at the multiples of `piece`.
constexpr std::uint64_t top_piece(std::uint64_t count, std::uint64_t piece) {
  return count == 0 ? 0 : (count - 1) % piece + 1;
}

}  // namespace teralimb::formats
