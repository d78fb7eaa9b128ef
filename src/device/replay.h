// Runs the launches of a capture again, each by itself, in a process of their own.
#pragma once

#include <span>

#include "captures/reader.h"
#include "device/system.h"
#include "exec/survey.h"

namespace warpsim::device {

// Memory holds pointers, so it must get the addresses that it had. Returns false if this process
// already uses one of them.
bool reserve_addresses(std::span<const captures::SavedLaunch> launches);

class Replay {
 public:
  Replay(System& system, const captures::Reader& reader) : system_(system), reader_(reader) {}

  // Skips a launch that the options do not choose. Returns false if it faults or cannot run alone,
  // and throws if it does not fit the GPU.
  bool run(u64 number, const captures::SavedLaunch& saved);

 private:
  std::shared_ptr<const exec::Kernel> kernel_of(const captures::SavedLaunch& saved, Device& device);
  std::unique_ptr<exec::Grid> grid_of(const captures::SavedLaunch& saved, Device& device);
  void restore_memory(u64 number, const captures::SavedLaunch& saved, const Device& device);
  void check_coverage(const captures::SavedLaunch& saved) const;

  System& system_;
  const captures::Reader& reader_;
  std::map<std::string, Code> codes_;
  // By device, code and symbol.
  std::map<std::tuple<u32, std::string, std::string>, std::shared_ptr<const exec::Kernel>> kernels_;
  exec::Survey survey_;
};

}  // namespace warpsim::device
