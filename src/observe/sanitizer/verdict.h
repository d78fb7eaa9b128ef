// Prints a sanitizer's findings, once for each place, and makes the run fail.
#pragma once

#include <functional>
#include <set>
#include <tuple>

#include "device/observers.h"
#include "exec/block.h"

namespace warpsim::observe {

// A thread at a micro-op.
struct Site {
  const exec::Block* block = nullptr;
  u32 thread = 0;
  u32 op = 0;

  static Site of(const exec::Context& context, const exec::MicroOp& op, u32 lane) {
    return {context.block, context.warp->index() * exec::kWarpSize + lane, op.index};
  }
  // "thread (1,0,0), at file:line"
  [[nodiscard]] std::string text() const;
};

class Verdict {
 public:
  explicit Verdict(const Setup& setup) : audience_(*setup.all) {}

  // `kind` must be a literal. `describe` is called only for a place's first finding of that kind.
  void add(std::string_view kind, const Site& site, const std::function<std::string()>& describe);
  // For a finding that the caller knows to be new.
  void announce(std::string_view kind, u32 thread, std::string_view text);
  // For what has been printed elsewhere.
  void add_silently();
  [[nodiscard]] bool is_clean() const { return count_ == 0; }
  // Returns whether there was none.
  [[nodiscard]] bool conclude(std::string_view sanitizer) const;

 private:
  Observer& audience_;
  // The kind, the kernel, and a source file and line or else a line of the PTX.
  std::set<std::tuple<std::string_view, std::string, std::string, u32>, std::less<>> places_;
  u32 count_ = 0;
};

}  // namespace warpsim::observe
