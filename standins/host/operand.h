// Where the elements of A or B are, as in kernels/gemm/operands.cuh.
#pragma once

#include <functional>
#include <vector>

#include "host/elements.h"
#include "kernels/gemm/arguments.h"

namespace warpsim::standins::host {

struct Span {
  Index first;
  Index count;
};

// The floats from one line of a panel to the next. An odd number of the host's cache lines keeps
// them in different sets.
constexpr Index lead_for(Index length) { return round_up(length, 16) | 16; }

struct Operand {
  // `place` counts in a panel that keeps the operand's fastest axis. An image's padding is left
  // out.
  using Visit = std::function<void(Index place, const Run& run, Index count)>;

  void for_each_run(Index batch, Span lines, Span depth, const Visit& visit) const;
  // Fills such a panel, and returns its lead.
  Index widen(Index batch, Span lines, Span depth, std::vector<float>& panel) const;

  const View& view;
  Type type;
  bool is_k_major;
  bool is_tf32;
  const kernels::Patches& patches;
  int space;  // 0 for a plain matrix
};

}  // namespace warpsim::standins::host
