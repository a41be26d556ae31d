#include "src/formats/format.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "teralimb/error.hpp"

namespace teralimb::formats {
namespace {

std::array<const Format*, 3> all_formats() {
  return {&bin_format(), &big_endian_format(), &hex_format()};
}

std::string names_of_formats(bool signed_only) {
  std::string names;
  for (const Format* format : all_formats()) {
    if (signed_only && !format->traits().holds_negatives) continue;
    if (!names.empty()) names += ", ";
    names += format->traits().name;
  }
  return names;
}

std::string lower_case(std::string text) {
  for (char& letter : text) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return text;
}

}  // namespace

const Format& format_of(const NumberFile& file, Role role) {
  const std::string extension = file.path.extension().string();
  std::string name = lower_case(file.format.empty() ? extension : file.format);
  if (name.starts_with('.')) name.erase(0, 1);
  for (const Format* format : all_formats()) {
    if (format->traits().name == name) return *format;
  }

  const std::string formats = names_of_formats(false);
  if (!file.format.empty()) {
    throw Error(ErrorCode::invalid_argument, file.path.string() + ": there is no format '" +
                                                 file.format + "'; the formats are " + formats);
  }
  const std::string cause = extension.empty() ? "no extension tells its format"
                                              : "'" + extension + "' files are not supported";
  const std::string option = role == Role::input ? "--input-format" : "--output-format";
  throw Error(ErrorCode::invalid_argument, file.path.string() + ": " + cause +
                                               "; give one of the formats (" + formats +
                                               ") as the extension or with " + option);
}

void require_holds(const Format& format, const Extent& extent, const NumberFile& file) {
  if (!extent.negative || format.traits().holds_negatives) return;
  throw Error(ErrorCode::format, file.path.string() + ": the result is negative and the " +
                                     std::string(format.traits().name) +
                                     " format has no sign; write it as " + names_of_formats(true));
}

std::uint64_t significant_bytes(const storage::Store& magnitude, std::uint64_t bytes,
                                const Workspace& workspace) {
  std::uint64_t step_bytes = storage::kPageBytes;
  for (std::uint64_t end = bytes; end != 0;) {
    const auto chunk = workspace.limb_chunk().first(top_piece(end, step_bytes));
    end -= chunk.size();
    magnitude.read(end, std::as_writable_bytes(chunk));
    const auto top = std::find_if(chunk.rbegin(), chunk.rend(), [](auto b) { return b != 0; });
    if (top != chunk.rend()) return end + (chunk.rend() - top);
    step_bytes = std::min(2 * step_bytes, workspace.chunk_bytes());
    workspace.tick(bytes - end, bytes);
  }
  return 0;
}

}  // namespace teralimb::formats
