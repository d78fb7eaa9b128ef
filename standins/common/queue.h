// Where the kernels of one call go, and where their temporary memory comes from.
#pragma once

#include <vector>

#include "common/kernel.h"
#include "common/status.h"

namespace warpsim::standins {

struct Workspace {
  void* data = nullptr;
  Index bytes = 0;  // what a plan may count on; with no data, it comes from the stream's pool
};

class Queue {
 public:
  enum class Mode { kRuns, kOnlyMeasures };

  Queue(const Library& library, CUstream stream, Workspace workspace = {}, Mode mode = Mode::kRuns);
  Queue(const Queue&) = delete;
  ~Queue();

  // It lasts for the kernels of this call, and is aligned to 256 bytes.
  void* temporary(Index bytes);
  // The size of a workspace, of any alignment, that holds the temporaries so far.
  [[nodiscard]] Index bytes_needed() const;
  [[nodiscard]] Index bytes_left() const { return std::max<Index>(workspace_.bytes - used_, 0); }

  // A kernel has one parameter.
  template <class Arguments>
  void launch(const Kernel& kernel, Index blocks, const Arguments& arguments) {
    launch_with(kernel, blocks, &arguments);
  }

  void clear(void* data, Index bytes);
  // Waits for all that is in the stream.
  void fetch(void* host, const void* device, Index bytes);

  [[nodiscard]] bool runs() const { return mode_ == Mode::kRuns; }
  [[nodiscard]] CUstream stream() const { return stream_; }

  Gpu gpu;  // a caller may ask for fewer SMs

 private:
  void launch_with(const Kernel& kernel, Index blocks, const void* arguments);

  const Library& library_;
  CUstream stream_;
  Workspace workspace_;
  Mode mode_;
  Index used_ = 0;
  std::vector<CUdeviceptr> borrowed_;
};

}  // namespace warpsim::standins
