// Compiles the files of kernels/ with NVRTC, and keeps the results in the user's cache folder.
#pragma once

#include <filesystem>
#include <string>

namespace warpsim::standins {

// Where the stand-ins' library lies.
std::filesystem::path own_folder();

// A cubin that carries its PTX, or PTX alone for a GPU older than NVRTC knows.
std::string compile(const std::string& source, int architecture);

}  // namespace warpsim::standins
