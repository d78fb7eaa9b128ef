// A statistics file as a report needs it: each kernel once, summed over its launches.
#pragma once

#include <nlohmann/json.hpp>

#include "report/measures.h"
#include "report/range_tree.h"

namespace warpsim::report {

using Json = nlohmann::json;

struct RecordedKernel {
  std::string name;
  Measures measures;  // of the timed launches
  u64 launches = 0;
  double ptx_instructions = 0;
  double dynamic_joules = 0;
  u64 estimated_launches = 0;
  double uncertain_cycles = 0;  // of those
  Json longest;                 // a launch's record

  // Over the launches that have a profile, and the same code as the first of them.
  Json code;
  std::map<u32, Spot> lines;  // by line of the PTX
  Numbers operations;
  double profiled_launches = 0;
  double profiled_instructions = 0;
  Json sampled;  // the record of the longest

  // "file:line", or "PTX line 40".
  [[nodiscard]] std::string place_of(const Spot& spot) const;
};

struct Recording {
  std::string path;
  Json run;                             // the first record of that type
  std::vector<RecordedKernel> kernels;  // the longest first
  std::vector<std::string> warnings;    // about the file, and the run's faults and limits
  RangeTree ranges;

  // Throws Status::kBadSetting if the file cannot be read, or holds no statistics.
  static Recording read(const std::string& path);
};

}  // namespace warpsim::report
