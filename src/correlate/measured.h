// A table of launches that were measured on a real GPU, as bench/measure.py writes it.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "base/types.h"

namespace warpsim::correlate {

// What is compared: a column of the table, and the simulator's field or counter for it.
struct Quantity {
  const char* title;
  const char* column;
  const char* counter;
};

constexpr Quantity kQuantities[] = {
    {"cycles", "cycles_cold", "cycles"},
    {"issued", "sass_warp_instructions", "issued_warp_instructions"},
    {"L1 reads", "l1_global_load_sectors", "l1.load_sectors"},
    {"L2 reads", "l2_read_sectors_from_sm", "l2.read_sectors"},
    {"DRAM reads", "dram_read_bytes", "dram.read_bytes"}};

using Values = std::map<std::string, double>;  // by title

// A program's name, and then its arguments.
using CommandLine = std::vector<std::string>;

struct Launch {
  std::string place;  // of its row
  CommandLine command;
  u64 number = 0;      // within the program
  std::string kernel;  // may be empty until it is simulated
  Values measured{};
  Values simulated{};
  double overhead = 0;  // the cycles that the simulated GPU adds to every launch
};

// Throws Status::kBadSetting, with the line.
std::vector<Launch> read_measured(const std::filesystem::path& file);

}  // namespace warpsim::correlate
