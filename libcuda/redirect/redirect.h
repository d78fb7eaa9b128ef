// The parts of the dynamic loader's audit library. It lives in a namespace of its own with its own
// C library, and must not need the C++ one.
#pragma once

#include <link.h>

#include <array>
#include <climits>
#include <cstdint>
#include <string_view>

namespace warpsim::redirect {

using Path = std::array<char, PATH_MAX>;

// The path of a file in the simulator's lib/.
Path our_library(std::string_view name);

// Makes the entry points of a static CUDA runtime in `object`, if it has one, jump to ours.
// The object must be mapped, and not yet running.
void take_over_static_runtime(const link_map& object);

// NVRTC and nvJitLink make cubins without PTX unless they are asked for line information.
bool is_compiler(std::string_view file_name);
// What a program should call in place of the function `name`, which lies at `address`.
std::uintptr_t asking_for_line_information(std::string_view name, std::uintptr_t address);

}  // namespace warpsim::redirect
