// `warpsim environment`, and the one list of the variables that it prints.
#include "cli/environment.h"

#include <fmt/format.h>

#include <cstdlib>

#include "base/system.h"
#include "base/text.h"
#include "cli/command.h"
#include "device/ranges.h"

namespace warpsim::cli {
namespace {

using Variable = std::pair<std::string, std::string>;

std::string value_of(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// The list of paths with `first` at its head, and nowhere else.
Variable led_by(const char* name, const std::string& first) {
  std::string list = first;
  const std::string before = value_of(name);
  // An empty entry stands for the working directory, so it is kept.
  for (std::size_t start = 0, end = 0; end < before.size(); start = end + 1) {
    end = std::min(before.find(':', start), before.size());
    const std::string entry = before.substr(start, end - start);
    if (entry != first) list += ':' + entry;
  }
  return {name, list};
}

Variable with_flag(const char* name, const std::string& flag) {
  const std::string before = value_of(name);
  return {name, before.find(flag) == std::string::npos ? trimmed(before + ' ' + flag) : before};
}

std::string own_cupy_cache() {
  std::string folder = value_of("CUPY_CACHE_DIR");
  if (folder.empty()) folder = value_of("HOME") + "/.cupy/kernel_cache";
  return folder.ends_with("/warpsim") ? folder : folder + "/warpsim";
}

std::string shell_quoted(const std::string& text) {
  std::string quoted = "'";
  for (const char letter : text) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + '\'';
}

void print(const Arguments& /*arguments*/) {
  std::vector<Variable> variables = simulator_environment();
  variables.push_back(led_by("PATH", installation_root() / "bin"));
  for (const auto& [name, value] : variables)
    fmt::print("export {}={}\n", name, shell_quoted(value));
}

const Command kEnvironment{{"environment", "", "Prints the variables that lead to the simulator", 0,
                            false, nullptr, print,
                            "# The heart of setup_environment, for any POSIX shell\n"
                            "eval \"$(warpsim environment)\""}};

}  // namespace

std::vector<Variable> simulator_environment() {
  const std::filesystem::path lib = installation_root() / "lib";
  const std::string opencl = lib / "libOpenCL.so.1";
  std::vector<Variable> variables{
      led_by("LD_LIBRARY_PATH", lib),
      led_by("LD_AUDIT", lib / "libwarpsim-redirect.so"),
      {device::ranges::kInjectionVariable, device::ranges::injection_library()},
      // Every cubin then carries its PTX: those of -arch=native, of code=sm_XX and of PyCUDA.
      with_flag("NVCC_APPEND_FLAGS", "-Xptxas=-lineinfo"),
      {"TRITON_DISABLE_LINE_INFO", "0"},
      // These caches may hold cubins without PTX, from runs outside the simulator.
      {"PYCUDA_DISABLE_CACHE", "1"},
      {"CUPY_CACHE_DIR", own_cupy_cache()},
      {"USE_PYTORCH_KERNEL_CACHE", "0"},
      // The folder shortens Triton's autotuning, and Inductor is to tune as Triton does.
      led_by("PYTHONPATH", lib / "python"),
      {"TORCHINDUCTOR_USE_EXPERIMENTAL_BENCHMARKER", "0"},
      // PyTorch has no other attention to fall back on once it has chosen cuDNN's.
      {"TORCH_CUDNN_SDPA_DEPRIORITIZED", "1"},
      // For ocl-icd, and for the Khronos loader.
      {"OCL_ICD_VENDORS", opencl},
      led_by("OCL_ICD_FILENAMES", opencl),
  };
  if (const std::string vendors = value_of("OCL_ICD_VENDORS");
      !vendors.empty() && vendors != opencl)
    variables.emplace_back("WARPSIM_HOST_ICD_VENDORS", vendors);
  return variables;
}

}  // namespace warpsim::cli
