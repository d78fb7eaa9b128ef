// What a sweep takes from a point's statistics file.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/types.h"

namespace warpsim::sweep {

struct Launch {
  u64 process = 0;  // counted from 0, in the order in which they first used the GPU
  u64 number = 0;
  std::string kernel;
  bool was_stopped = false;  // by a limit
  double clock_mhz = 0;      // on average
  u64 device = 0;
  u64 start_cycle = 0;
  std::vector<std::optional<u64>> counts;  // as count_names() lists them; none if not timed
  std::optional<double> joules;            // of the whole board
  double dynamic_joules = 0;               // of those, its own
  double static_joules = 0;                // and what the board draws anyway

  [[nodiscard]] std::optional<u64> cycles() const { return counts[0]; }
  [[nodiscard]] double microseconds() const {
    return static_cast<double>(cycles().value_or(0)) / clock_mhz;
  }
};

// `cycles`, and then every counter.
std::vector<std::string> count_names();

struct Records {
  std::vector<Launch> launches;  // by process, then number
  std::string limit;             // that stopped the run
  std::string problem;           // a kernel's fault, or damage to the file

  // A file that does not exist has no records.
  static Records read(const std::filesystem::path& file);
};

}  // namespace warpsim::sweep
