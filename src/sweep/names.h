// The names of the points' folders: a prefix for the program, and then the keys and their values.
#pragma once

#include <string>
#include <vector>

namespace warpsim::sweep {

std::string point_name(const std::vector<std::string>& keys,
                       const std::vector<std::string>& values);
std::string program_prefix(const std::string& program);
// Empty if the folder's name has none.
std::string prefix_in(const std::string& folder);

// Short text that differs, in practice, whenever `bytes` do.
std::string fingerprint(const std::string& bytes);

}  // namespace warpsim::sweep
