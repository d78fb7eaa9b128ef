#include "report/limits.h"

#include <fmt/format.h>

#include <algorithm>

namespace warpsim::report {
namespace {

using config::Option;

constexpr u64 kLongestStride = 1000;
constexpr config::Range kTotals{0, 1e15};

const Option<double> kCycles{"limit.cycles", "0", kTotals,
                             "Stops a timed run after so many cycles of kernels; 0 for never"};
const Option<double> kInstructions{"limit.thread_instructions", "0", kTotals,
                                   "The same for PTX instructions, counted for each thread"};
const Option<double> kBlocks{"limit.blocks", "0", kTotals, "The same for finished blocks"};

}  // namespace

Limits::Limits(const config::Config& config)
    : most_{static_cast<u64>(config[kCycles]), static_cast<u64>(config[kInstructions]),
            static_cast<u64>(config[kBlocks])} {}

bool Limits::is_any_set() const {
  return most_.cycles != 0 || most_.thread_instructions != 0 || most_.blocks != 0;
}

Cycles Limits::stride(u64 cycles_so_far) const {
  const u64 left = most_.cycles > cycles_so_far ? most_.cycles - cycles_so_far : kLongestStride;
  return {static_cast<s64>(std::min(left, kLongestStride))};
}

std::optional<std::string> Limits::reached(const Progress& progress) const {
  for (const auto& [key, total] : {std::pair{&kCycles, &Progress::cycles},
                                   {&kInstructions, &Progress::thread_instructions},
                                   {&kBlocks, &Progress::blocks}}) {
    if (most_.*total != 0 && progress.*total >= most_.*total)
      return fmt::format("{} = {}", key->name, most_.*total);
  }
  return std::nullopt;
}

}  // namespace warpsim::report
