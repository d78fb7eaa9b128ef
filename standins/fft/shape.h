// A batch of transforms of one to three dimensions, as a plan of cuFFT describes it.
#pragma once

#include "fft/lines.h"

namespace warpsim::standins::fft {

struct Shape {
  // The "advanced" layout of one side.
  struct Layout {
    std::vector<Index> extents;  // of the array that the data lie in
    Index stride;
    Index distance;
  };

  Type real;
  Form in;
  Form out;
  std::vector<Index> sizes;  // the outermost first
  Index batches;
  std::optional<std::pair<Layout, Layout>> layouts{};

  // As in NVIDIA's library, a transform to real numbers may overwrite its input.
  void run(Queue& queue, void* input, void* output, bool is_inverse) const;
};

}  // namespace warpsim::standins::fft
