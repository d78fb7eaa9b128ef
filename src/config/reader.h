// Finds and reads config files.
#pragma once

#include <string>
#include <vector>

#include "config/config.h"

namespace warpsim::config {

// The names in configs/, sorted.
std::vector<std::string> shipped_gpus();

// Whether to warn of a GPGPU-Sim file's options that have no counterpart.
enum class Notice { kPrint, kOmit };

// Reads a shipped name or a file in either format, applies `KEY=VALUE` overrides and checks the
// result.
Config read_gpu(const std::string& gpu, const std::vector<std::string>& overrides = {},
                Notice notice = Notice::kPrint);

// The absolute path of a shipped name or a file.
std::string locate_gpu(const std::string& gpu);

// With no `gpus`, the config of the working directory, else h100.
std::vector<std::string> gpus_or_default(const std::vector<std::string>& gpus);

// One config for each of gpus_or_default(gpus).
std::vector<Config> read_gpus(const std::vector<std::string>& gpus,
                              const std::vector<std::string>& overrides,
                              Notice notice = Notice::kPrint);

}  // namespace warpsim::config
