// Links separately compiled PTX modules, as nvlink does their machine code.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ptx/syntax.h"

namespace warpsim::ptx {

// A text that holds several modules has this between them. `parse` links them.
constexpr std::string_view kModuleSeparator = "\n// warpsim: the next module\n";

// Views of each module in such a text.
std::vector<std::string_view> modules_in(std::string_view text);

// `parts` were parsed from modules_in(*whole.text), and their contents move into `whole`. A name
// that no part defines stays a declaration. Throws Status::kInvalidPtx if two parts define one.
void link(std::vector<Module> parts, Module& whole);

}  // namespace warpsim::ptx
