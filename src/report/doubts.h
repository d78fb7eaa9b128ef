// Where a kernel leans on something that the model leaves out or only estimates.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace warpsim::report {

struct Doubt {
  std::string_view kind;  // for scripts
  std::string reason;
};

// Those that concern a material part of the work; none for most kernels. `count(name)` gives a
// counter's value, or 0 if the statistics lack it.
std::vector<Doubt> doubts_of(const std::function<double(std::string_view)>& count);

}  // namespace warpsim::report
