// Compiles the files of kernels/ with NVRTC, and keeps the results in the user's cache folder.
#pragma once

#include <string>

namespace warpsim::standins {

// A cubin that carries its PTX, or PTX alone for a GPU older than NVRTC knows.
std::string compile(const std::string& source, int architecture);

}  // namespace warpsim::standins
