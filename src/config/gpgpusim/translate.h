// Turns a GPGPU-Sim config file into our keys.
#pragma once

#include <string>
#include <vector>

#include "config/config.h"

namespace warpsim::config::gpgpusim {

constexpr std::string_view kFileName = "gpgpusim.config";

// By its name, or by its starting with an option.
bool is_config(const std::string& file, const std::string& text);

// Returns notices of what is not honoured, a line each. Throws an Error that gives the line.
std::vector<std::string> translate(const std::string& file, const std::string& text,
                                   Config& config);

}  // namespace warpsim::config::gpgpusim
