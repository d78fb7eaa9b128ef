// Saves launches for --capture, each with the memory that it touches as that was at first touch.
#pragma once

#include "captures/writer.h"
#include "device/device.h"
#include "exec/survey.h"

namespace warpsim::device {

// As a capture spells them, by MemoryKind.
constexpr std::array<std::string_view, 6> kMemoryKindNames{"device",  "mapped", "internal",
                                                           "managed", "pinned", "registered"};

class Capturer {
 public:
  // Throws Status::kBadSetting.
  explicit Capturer(const std::string& folder) : writer_(folder) {}

  // Before the grid is submitted.
  void watch(exec::Grid& grid);
  // When any grid has ended. If it cannot be saved, the run fails in the end.
  void save(exec::Grid& grid, const Device& device);

 private:
  struct Watched {
    std::unique_ptr<exec::Survey> survey;
    captures::SavedHeap heap;
  };

  captures::Writer writer_;
  std::map<const exec::Grid*, Watched> watched_;
  std::unique_ptr<exec::Survey> spare_;
};

}  // namespace warpsim::device
