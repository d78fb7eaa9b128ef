// The program's buffers, in which records are handed over.
#pragma once

#include <cupti.h>

#include <mutex>
#include <optional>
#include <variant>
#include <vector>

namespace warpsim::cupti {

// The records of CUDA 12 are the beginnings of these.
using Record = std::variant<CUpti_ActivityKernel10, CUpti_ActivityMemcpy6, CUpti_ActivityMemset4,
                            CUpti_ActivityAPI, CUpti_ActivityExternalCorrelation>;

class Buffers {
 public:
  void set_callbacks(CUpti_BuffersCallbackRequestFunc request,
                     CUpti_BuffersCallbackCompleteFunc complete);
  // Asks for one ahead of time: PyTorch's profiler flushes only if it has been asked.
  void reserve();
  // Returns false if there are no callbacks.
  bool deliver(const std::vector<Record>& records);
  std::size_t take_dropped_count();

 private:
  struct Buffer {
    std::uint8_t* data = nullptr;
    std::size_t size = 0;
    std::size_t most_records = 0;  // 0 for any number
  };

  // The program may call CUPTI from its callbacks.
  std::recursive_mutex mutex_;
  CUpti_BuffersCallbackRequestFunc request_ = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete_ = nullptr;
  std::optional<Buffer> reserved_;
  std::size_t dropped_ = 0;
};

}  // namespace warpsim::cupti
