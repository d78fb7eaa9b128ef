// Transforms along one axis, of any length.
#pragma once

#include "common/queue.h"
#include "kernels/fft/arguments.h"

namespace warpsim::standins::fft {

using kernels::Form;

struct Lines {
  struct Side {
    void* data;
    Index stride;  // in elements of its form, as are those of the axes
    Form form = Form::kComplex;
  };
  struct Axis {
    Index extent;
    Index in;
    Index out;
  };

  Type real;
  Index length;
  Side in;
  Side out;                // it may be the same memory, if each line stays in its place
  std::vector<Axis> axes;  // that count the lines, the innermost first
  bool is_inverse;
};

void transform(Queue& queue, const Lines& lines);

}  // namespace warpsim::standins::fft
