#include "src/preload/environment.hpp"

#include <cstdlib>
#include <initializer_list>
#include <sstream>
#include <string>

#include "src/cli/quantities.hpp"
#include "teralimb/error.hpp"

namespace teralimb::preload {
namespace {

std::string value_of(const char* variable) {
  const char* value = secure_getenv(variable);
  return value == nullptr ? "" : value;
}

[[noreturn]] void reject(const std::string& cause) {
  throw Error(ErrorCode::invalid_argument, cause);
}

template <class Set>
void read(const char* variable, const Set& set) try {
  const std::string text = value_of(variable);
  if (!text.empty()) set(text);
} catch (const Error& error) {
  reject(variable + std::string(": ") + error.what());
}

void read_budget(const char* variable, std::uint64_t& bytes) {
  read(variable, [&](const std::string& text) {
    bytes = cli::parse_bytes(text);
    if (bytes == 0) reject("a budget of 0 allows nothing");
  });
}

/// The names are in the order of the enumerators.
template <class Enum>
void read_choice(const char* variable, Enum& choice, std::initializer_list<const char*> names) {
  read(variable, [&](const std::string& text) {
    std::string all;
    for (const char* const& name : names) {
      choice = static_cast<Enum>(&name - names.begin());
      if (text == name) return;
      all.append(all.empty() ? "" : "|").append(name);
    }
    reject("'" + text + "' is not one of " + all);
  });
}

void set_scratch(Options& options, const std::string& text) {
  std::error_code failure;
  if (text == "none") {
    options.allow_scratch = false;
  } else if (std::filesystem::is_directory(text, failure)) {
    options.scratch = {text};
  } else {
    std::istringstream folders(text);
    for (std::string folder; std::getline(folders, folder, ':');) {
      if (folder.empty() || folder == "none") reject("'" + text + "' is not a list of folders");
      options.scratch.emplace_back(folder);
    }
  }
}

}  // namespace

Options options_from_environment() {
  Options options;
  read_budget("TERALIMB_MEMORY", options.memory);
  read_budget("TERALIMB_GPU_MEMORY", options.gpu_memory);
  read("TERALIMB_SCRATCH", [&](const std::string& text) { set_scratch(options, text); });
  read("TERALIMB_THREADS", [&](const std::string& text) {
    const std::uint64_t threads = cli::parse_count(text);
    if (threads == 0 || threads > 4096) reject("it must be from 1 to 4096");
    options.threads = static_cast<unsigned>(threads);
  });
  read_choice("TERALIMB_BACKEND", options.backend, {"auto", "cuda", "cpu"});
  read_choice("TERALIMB_STRATEGY", options.strategy, {"auto", "memory", "blocks", "two-pass"});
  read_choice("TERALIMB_BUTTERFLY", options.butterfly, {"auto", "fp64", "integer"});
  return options;
}

bool is_switched_on(const char* variable) {
  const std::string text = value_of(variable);
  return !text.empty() && text != "0" && text != "false" && text != "no" && text != "off";
}

}  // namespace teralimb::preload
