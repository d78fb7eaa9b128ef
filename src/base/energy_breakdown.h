// The board's energy over some time, part by part.
#pragma once

#include <string_view>
#include <vector>

#include "base/types.h"

namespace warpsim {

// Whose voltage a part has. DRAM's and the board's follow no clock.
enum class Domain : u8 { kSm, kInterconnect, kL2, kDram, kBoard };

// The part that holds the dynamic energy of other kernels and of copies, while a kernel ran.
constexpr std::string_view kOtherWork = "other_work";

struct EnergyBreakdown {
  struct Part {
    std::string_view name;
    Domain domain;
    double joules = 0;
    bool is_dynamic = false;  // of a launch's own work, and else drawn all the while
  };

  template <class Predicate>
  [[nodiscard]] double joules_if(Predicate counts) const {
    double sum = 0;
    for (const Part& part : parts) sum += counts(part) ? part.joules : 0;
    return sum;
  }
  [[nodiscard]] double joules() const {
    return joules_if([](const Part&) { return true; });
  }
  [[nodiscard]] double dynamic_joules() const {
    return joules_if([](const Part& part) { return part.is_dynamic; });
  }
  // As if nothing else had run.
  [[nodiscard]] double joules_alone() const {
    return joules_if([](const Part& part) { return part.name != kOtherWork; });
  }

  std::vector<Part> parts;
};

inline double seconds_of(Time time) { return std::chrono::duration<double>(time).count(); }

}  // namespace warpsim
