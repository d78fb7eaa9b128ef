// Runs a kernel that is written in PTX on one engine, with no API in between.
#pragma once

#include <string>
#include <vector>

#include "config/config.h"
#include "exec/grid.h"
#include "ptx/resources.h"
#include "support/scratch.h"

namespace warpsim::test {

// A module around `body`, which finds its buffer's address in %out, its thread's number in %t, and
// the registers %r<32>, %rd<16>, %f<16> and %p<8>. The body starts on line 2.
std::string kernel_around(const std::string& body);

struct Simulation {
  Dim3 grid{};
  Dim3 block{32};
  Dim3 cluster{};
  std::vector<std::string> overrides{};
  bool is_timed = true;
  bool steps_in_reverse = false;
  u32 threads = 1;
  exec::Simd simd = exec::Simd::kPortable;
  u32 words = 4096;  // of the buffer, which starts as zeros
  std::optional<ptx::Resources> resources{};
  std::string gpu = "h100";

  struct Result {
    std::vector<u32> memory;
    s64 cycles = 0;
    Counts counts;
    std::string fault;
    exec::ToggleCounts toggles{};

    bool operator==(const Result&) const = default;
  };

  [[nodiscard]] Result run(const std::string& body) const;
};

// The instructions after a pass, one to a line, without comments.
std::string lowered(const std::string& body, const std::string& last_pass);

}  // namespace warpsim::test
