// A function of the GPU, and where it stands in the source.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/types.h"

namespace warpsim::debugger {

struct Routine {
  // Its name without template arguments.
  [[nodiscard]] std::string stem() const;
  // Whether a user who types this may mean it. Namespaces and template arguments may be left out.
  [[nodiscard]] bool is_called(std::string_view typed) const;
  // The first line from `line` on that has code, if that lies within it; else 0.
  [[nodiscard]] u32 line_from(u32 line) const;

  std::string symbol;
  std::string name;
  bool is_kernel = false;
  std::string file{};
  std::set<u32> lines{};  // in that file
};

// Without its result and its parameters: "ns::add<float>".
std::string function_name(const std::string& symbol);
// Whether the path is, or ends in, what the user has typed.
bool is_file(const std::string& path, const std::string& typed);

// Those in the PTX of a program; none if that cannot be read, as in a script.
std::vector<Routine> routines_in_program(const std::string& path, u32 architecture);

}  // namespace warpsim::debugger
