// The text of a config file in either format, or of another that people edit.
#pragma once

#include <string>

#include "base/types.h"

namespace warpsim::config {

constexpr unsigned kMostIncludes = 64;

// With plain line ends and spaces, however it was saved. Throws an Error that names the file.
std::string read_text(const std::string& file, std::string_view what = "a config file",
                      u32 most_mib = 1);

// A line of our format, trimmed. `#` starts a comment anywhere, and `;` where a word could start.
std::string without_comment(const std::string& line);

}  // namespace warpsim::config
