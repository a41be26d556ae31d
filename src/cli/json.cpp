#include "src/cli/json.hpp"

#include <fstream>
#include <nlohmann/json.hpp>

namespace teralimb::cli {
namespace {

using Json = nlohmann::ordered_json;

/// From /proc, because getrusage also counts the parent's memory from before the exec.
Json peak_resident_bytes() {
  std::ifstream status("/proc/self/status");
  std::uint64_t kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:" && status >> kibibytes) return kibibytes * 1024;
  }
  return nullptr;
}

Json usage_json(const Usage& usage) {
  return {{"memory", usage.memory},         {"gpu_memory", usage.gpu_memory},
          {"scratch", usage.scratch},       {"checkpoint", usage.checkpoint},
          {"bytes_read", usage.bytes_read}, {"bytes_written", usage.bytes_written},
          {"bytes_sent", usage.bytes_sent}};
}

Json phases_json(const std::vector<PhaseTime>& phases) {
  Json json = Json::object();
  for (const PhaseTime& phase : phases)
    json[phase.phase] = json.value(phase.phase, 0.0) + phase.seconds;
  return json;
}

Json timing_json(const Timing& timing) {
  if (timing.samples == 0) return {{"not_run", timing.why_not_run}};
  return {{"backend", timing.backend},
          {"samples", timing.samples},
          {"median_seconds", timing.median_seconds},
          {"min_seconds", timing.min_seconds},
          {"max_seconds", timing.max_seconds},
          {"spread", timing.spread}};
}

std::string to_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace

std::string report_json(const ExpansionReport& result, double seconds) {
  const Report& report = result.report;
  Json json = {{"backend", report.backend},
               {"strategy", report.strategy},
               {"description", report.description},
               {"predicted_seconds", report.predicted_seconds},
               {"total_seconds", seconds},
               {"predicted_phases", phases_json(report.predicted_phases)},
               {"seconds", phases_json(report.seconds)},
               {"resumed", report.resumed},
               {"planned", usage_json(report.planned)},
               {"scratch_margin", report.scratch_margin},
               {"measured", usage_json(report.measured)},
               {"peak_resident", peak_resident_bytes()}};
  if (!result.checks.empty()) {
    json["last_digits"] = result.last_digits;
    json["digit_hash"] =
        std::to_string(result.digit_hash);  // too long for readers that use doubles
    json["checks"] = result.checks;
  }
  return to_text(json);
}

std::string benchmark_json(const std::vector<BenchmarkRow>& rows, const SystemInfo& system) {
  Json rows_json = Json::array();
  for (const BenchmarkRow& row : rows) {
    Json timings = Json::object();
    for (const Timing& timing : row.timings) timings[timing.column] = timing_json(timing);
    rows_json.push_back({{"operation", row.operation},
                         {"variant", row.variant},
                         {"size", row.size},
                         {"batch", row.batch},
                         {"timings", timings}});
  }
  const unsigned gpu = system.options.gpu.value_or(0);
  return to_text({{"version", version()},
                  {"gpu", gpu < system.gpus.size() ? Json(system.gpus[gpu].name) : Json()},
                  {"cpu_path", system.cpu_paths.front()},
                  {"threads", system.options.threads},
                  {"rows", rows_json}});
}

}  // namespace teralimb::cli
