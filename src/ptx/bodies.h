// Finds where kernels' bodies lie without parsing them. A module of PyTorch's has up to 33 MB of
// them, and a program launches a handful.
#pragma once

#include <string_view>
#include <vector>

namespace warpsim::ptx {

// What is between the outer braces of each kernel, in order. In text that is not PTX it finds
// fewer, and the parser then reports the mistake.
std::vector<std::string_view> kernel_bodies(std::string_view text);

}  // namespace warpsim::ptx
