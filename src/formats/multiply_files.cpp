#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include "src/formats/number_io.hpp"
#include "src/formats/operation.hpp"
#include "storage/memory.hpp"
#include "storage/system.hpp"
#include "teralimb/files.hpp"

namespace teralimb::formats {
namespace {

using storage::Tier;

/// Converted numbers may take this fraction of the RAM budget; the rest go to scratch.
constexpr std::uint64_t kCopyShare = 4;

/// A product's size is known to within a byte, so finding its top reads at most two steps.
constexpr std::uint64_t kTrimBytes = 3 * storage::kPageBytes;

/// The limbs of a number whose file the engine cannot use in place.
struct Copy {
  Tier tier = Tier::ram;
  std::uint64_t bytes = 0;
  std::unique_ptr<storage::Store> store = {};
};

struct Operand {
  Input input;
  Extent extent = {};
  std::optional<Copy> copy = {};

  [[nodiscard]] engine::Number number() const {
    return {copy ? copy->store.get() : &input.store(), extent.limbs()};
  }
  /// What converting it reads and writes.
  [[nodiscard]] std::uint64_t bytes_read() const { return copy ? input.store().bytes() : 0; }
  [[nodiscard]] std::uint64_t bytes_written() const {
    return copy && copy->tier == Tier::file ? copy->bytes : 0;
  }
};

Tier tier_of(const std::optional<Copy>& copy) { return copy ? copy->tier : Tier::file; }

class FileProduct {
 public:
  FileProduct(Engine& engine, const NumberFile& product, const NumberFile& a, const NumberFile& b)
      : operation_(engine),
        runtime_(operation_.runtime()),
        file_(product),
        format_(format_of(product, Role::output)) {
    operands_.push_back({Input(a, runtime_.traffic())});
    Input second(b, runtime_.traffic());
    if (!second.is_same_number(operands_[0].input)) operands_.push_back({std::move(second)});
  }

  /// Everything that can be refused is refused here.
  Report plan() {
    require_output(file_.path, 0);
    measure_operands();
    require_holds(format_, bound_, file_);
    require_output(file_.path, output_bytes());
    place_copies();
    workspace_bytes_ = operation_.workspace_bytes(std::max(largest_input_bytes(), output_bytes()),
                                                  copied_ram_bytes_);
    product_plan_ = runtime_.plan(sketch());
    return with_conversions(product_plan_, operation_.usage());
  }

  Report run() {
    Report report = plan();
    operation_.expect(report.predicted_seconds);
    const std::unique_ptr<storage::OutputFile> output =
        storage::create_output(file_.path, output_bytes(), runtime_.traffic());
    for (Operand& operand : operands_) allocate(operand.copy);
    allocate(copy_);

    for (const Operand& operand : operands_) load(operand);
    storage::Store& limbs = copy_ ? *copy_->store : *output;
    operation_.multiply(limbs, operands_.front().number(), operands_.back().number(),
                        product_plan_.predicted_seconds);
    runtime_.release_memory();
    save(limbs, *output);
    return operation_.finish(std::move(report));
  }

 private:
  [[nodiscard]] std::uint64_t largest_input_bytes() const {
    return std::max(operands_.front().input.store().bytes(),
                    operands_.back().input.store().bytes());
  }

  [[nodiscard]] std::uint64_t limb_bytes() const {
    return kLimbBytes * (operands_.front().extent.limbs() + operands_.back().extent.limbs());
  }

  [[nodiscard]] std::uint64_t output_bytes() const {
    return format_.traits().is_limbs ? limb_bytes() : format_.file_bytes(bound_);
  }

  void measure_operands() {
    operation_.begin("scan", 0);
    const Workspace workspace =
        operation_.make_workspace(operation_.workspace_bytes(largest_input_bytes()));
    for (Operand& operand : operands_) {
      operand.extent = operand.input.format().measure(operand.input.source(), workspace);
    }
    Extent& a = operands_.front().extent;
    Extent& b = operands_.back().extent;
    if (a.bits == 0 || b.bits == 0) a = b = {};  // the other operand's value no longer matters
    bound_ = {8 * (a.bytes() + b.bytes()), a.negative != b.negative};
  }

  void place_copies() {
    const auto place = [&](std::uint64_t bytes) {
      const bool in_ram = !runtime_.options().allow_scratch ||
                          copied_ram_bytes_ + bytes <= runtime_.ram().limit_bytes() / kCopyShare;
      (in_ram ? copied_ram_bytes_ : copied_scratch_bytes_) += bytes;
      return Copy{in_ram ? Tier::ram : Tier::file, bytes};
    };
    for (Operand& operand : operands_) {
      if (!operand.input.format().traits().is_limbs && operand.extent.bits != 0) {
        operand.copy = place(kLimbBytes * operand.extent.limbs());
      }
    }
    if (!format_.traits().is_limbs) copy_ = place(limb_bytes());
  }

  [[nodiscard]] engine::Sketch sketch() const {
    const auto& folders = runtime_.scratch().folders();
    const bool output_takes_scratch =
        std::any_of(folders.begin(), folders.end(),
                    [&](const auto& folder) { return shares_disk(file_.path, folder); });
    runtime_.scratch().require(copied_scratch_bytes_);
    return {.a_limbs = operands_.front().extent.limbs(),
            .b_limbs = operands_.back().extent.limbs(),
            .square = operands_.size() == 1,
            .a_tier = tier_of(operands_.front().copy),
            .b_tier = tier_of(operands_.back().copy),
            .product_tier = tier_of(copy_),
            .reserved_ram_bytes = copied_ram_bytes_,
            .reserved_scratch_bytes =
                copied_scratch_bytes_ + (output_takes_scratch ? output_bytes() : 0)};
  }

  [[nodiscard]] std::uint64_t save_bytes_read() const {
    return copy_ && copy_->tier == Tier::file ? copy_->bytes : 0;
  }
  [[nodiscard]] std::uint64_t save_bytes_written() const { return copy_ ? output_bytes() : 0; }

  [[nodiscard]] Report with_conversions(Report report, const Usage& scan) const {
    std::uint64_t bytes_read = save_bytes_read();
    std::uint64_t bytes_written = save_bytes_written();
    for (const Operand& operand : operands_) {
      bytes_read += operand.bytes_read();
      bytes_written += operand.bytes_written();
    }
    report.predicted_seconds += streaming_seconds(bytes_read + bytes_written);

    Usage& planned = report.planned;
    const std::uint64_t held_bytes = runtime_.ram().used_bytes() + copied_ram_bytes_;
    planned.memory = std::max(scan.memory, held_bytes + std::max(planned.memory, workspace_bytes_));
    planned.scratch += scan.scratch + copied_scratch_bytes_;
    planned.bytes_read += scan.bytes_read + bytes_read + std::min(kTrimBytes, limb_bytes());
    planned.bytes_written += bytes_written;

    if (copied_ram_bytes_ + copied_scratch_bytes_ != 0) {
      if (!report.description.empty() && !report.description.ends_with('\n')) {
        report.description += '\n';
      }
      report.description +=
          "Files that are not .bin are converted: " + storage::format_bytes(copied_ram_bytes_) +
          " in RAM and " + storage::format_bytes(copied_scratch_bytes_) + " in scratch.";
    }
    return report;
  }

  void allocate(std::optional<Copy>& copy) {
    if (!copy) return;
    copy->store = copy->tier == Tier::ram ? storage::allocate_ram(runtime_.ram(), copy->bytes)
                                          : runtime_.scratch().create(copy->bytes);
  }

  void load(const Operand& operand) {
    if (!operand.copy) return;
    operation_.begin("load", streaming_seconds(operand.bytes_read() + operand.bytes_written()));
    operand.input.load(operand.extent, operation_.make_workspace(workspace_bytes_),
                       *operand.copy->store);
  }

  void save(const storage::Store& limbs, storage::OutputFile& output) {
    operation_.begin("save", streaming_seconds(save_bytes_read() + save_bytes_written()));
    const Workspace workspace = operation_.make_workspace(workspace_bytes_);
    const Extent extent{8 * significant_bytes(limbs, bound_.bytes(), workspace), bound_.negative};
    const std::uint64_t bytes =
        copy_ ? write_number(limbs, extent, format_, workspace, output) : extent.bytes();
    workspace.tick(1, 1);
    output.commit(bytes);
  }

  Operation operation_;
  engine::Runtime& runtime_;
  const NumberFile& file_;
  const Format& format_;
  std::vector<Operand> operands_;  ///< one for a square
  Extent bound_;                   ///< the product's sign, and the most that its size can be
  std::optional<Copy> copy_;       ///< of the product
  std::uint64_t copied_ram_bytes_ = 0;
  std::uint64_t copied_scratch_bytes_ = 0;
  std::uint64_t workspace_bytes_ = 0;
  Report product_plan_;
};

}  // namespace
}  // namespace teralimb::formats

namespace teralimb {

Report multiply_files(Engine& engine, const NumberFile& product, const NumberFile& a,
                      const NumberFile& b, Action action) {
  formats::FileProduct job(engine, product, a, b);
  return action == Action::plan ? job.plan() : job.run();
}

}  // namespace teralimb
