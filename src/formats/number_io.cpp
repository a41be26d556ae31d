#include "src/formats/number_io.hpp"

#include <sys/stat.h>

#include <system_error>

#include "storage/system.hpp"
#include "teralimb/error.hpp"

namespace teralimb::formats {
namespace {

namespace fs = std::filesystem;

fs::path folder_of(const fs::path& path) {
  std::error_code failure;
  const fs::path target = fs::weakly_canonical(path, failure);
  return target.has_parent_path() ? target.parent_path() : ".";
}

}  // namespace

Input::Input(const NumberFile& file, storage::Traffic& traffic)
    : path_(file.path),
      format_(format_of(file, Role::input)),
      store_(storage::open_file(file.path, traffic)) {}

bool Input::is_same_number(const Input& other) const {
  std::error_code failure;
  return &format_ == &other.format_ && fs::equivalent(path_, other.path_, failure);
}

void Input::load(const Extent& extent, const Workspace& workspace,
                 storage::Store& magnitude) const {
  const auto changed = [&] {
    return Error(ErrorCode::io, path_.string() + " changed while it was being read");
  };
  std::uint64_t end_bit = extent.bits;
  const bool has_minus = format_.decode(source(), extent, workspace, [&](const Piece& piece) {
    if (piece.bits > end_bit || (end_bit - piece.bits) % 64 != 0) throw changed();
    end_bit -= piece.bits;
    magnitude.write(end_bit / 8, std::as_bytes(piece.limbs));
  });
  if (end_bit != 0 || (extent.bits != 0 && has_minus != extent.negative)) throw changed();
}

std::uint64_t write_number(const storage::Store& magnitude, const Extent& extent,
                           const Format& format, const Workspace& workspace,
                           storage::Store& output) {
  ByteWriter writer(output, workspace);
  format.encode(magnitude, extent, workspace, writer);
  return writer.finish();
}

void require_output(const fs::path& path, std::uint64_t bytes) {
  storage::Traffic none;
  storage::create_output(path, 0, none);

  std::error_code failure;
  const fs::space_info space = fs::space(folder_of(path), failure);
  if (failure || space.capacity == 0 || bytes <= space.available) return;
  throw Error(ErrorCode::space, path.string() + " needs " + storage::format_bytes(bytes) +
                                    " and its disk has " + storage::format_bytes(space.available) +
                                    " free; free some space or use another disk");
}

bool shares_disk(const fs::path& path, const fs::path& folder) {
  struct stat first {};
  struct stat second {};
  return stat(folder_of(path).c_str(), &first) == 0 && stat(folder.c_str(), &second) == 0 &&
         first.st_dev == second.st_dev;
}

}  // namespace teralimb::formats
