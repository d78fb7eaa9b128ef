// The statistics file: JSON Lines, each appended whole, so that a killed run keeps what it
// finished.
#pragma once

#include <string>
#include <vector>

#include "exec/grid.h"

namespace warpsim::report {

// Where a grid ran.
struct Place {
  u32 device;
  u64 stream;
  const config::Config& config;
  bool has_faulted;  // the device, in this grid or in one beside it
};

class Statistics {
 public:
  enum class Ending { kCompleted, kStopped };

  // Writes the record of the run. Throws Status::kBadSetting.
  Statistics(std::string path, const std::vector<config::Config>& devices);
  Statistics(const Statistics&) = delete;
  ~Statistics();

  void add_kernel(const exec::Grid& grid, const Place& place, bool is_timed, Ending ending);
  void add_fault(const exec::Grid& grid, const Place& place);
  void add_limit(const std::string& limit);

 private:
  void append(const std::string& line);

  std::string path_;
  std::string run_;
  int file_;
};

}  // namespace warpsim::report
