// Totals at which a timed run stops, even within a kernel.
#pragma once

#include <optional>
#include <string>

#include "config/config.h"

namespace warpsim::report {

struct Progress {
  u64 cycles = 0;
  u64 thread_instructions = 0;
  u64 blocks = 0;
};

class Limits {
 public:
  explicit Limits(const config::Config& config);

  [[nodiscard]] bool is_any_set() const;
  // How far the model may go before the next check.
  [[nodiscard]] Cycles stride(u64 cycles_so_far) const;
  // The key and the value of one that has been reached.
  [[nodiscard]] std::optional<std::string> reached(const Progress& progress) const;

 private:
  Progress most_;
};

}  // namespace warpsim::report
