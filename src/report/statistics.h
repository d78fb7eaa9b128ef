// The statistics file: JSON Lines, each appended whole, so that a killed run keeps what it
// finished.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/output_file.h"
#include "exec/grid.h"

namespace warpsim::report {

// Where a grid ran.
struct Place {
  u32 device;
  u64 stream;
  const config::Config& config;
  bool has_faulted;  // the device, in this grid or in one beside it
};

// With its quotes. It need not be UTF-8.
std::string json_string(std::string_view text);

class Statistics {
 public:
  enum class Ending { kCompleted, kStopped };

  // Writes the record of the run. Throws Status::kBadSetting.
  Statistics(std::string path, const std::vector<config::Config>& devices);
  Statistics(const Statistics&) = delete;

  // Counts a launch. Of a kernel that is launched very often, only some get a profile.
  bool wants_profile(const exec::Kernel& kernel);
  void add_kernel(const exec::Grid& grid, const Place& place, bool is_timed, Ending ending);
  void add_fault(const exec::Grid& grid, const Place& place);
  void add_limit(const std::string& limit);

 private:
  struct Known {
    u64 launches = 0;
    std::weak_ptr<const exec::Kernel> written;  // whose code is in the file
    u64 code = 0;                               // its number there, from 1
  };

  void append(const std::string& line);

  OutputFile file_;
  std::string run_;
  std::map<const exec::Kernel*, Known> kernels_;
  u64 codes_written_ = 0;
};

}  // namespace warpsim::report
