// One warp's registers, stored register by register with the 32 lanes together.
#pragma once

#include <span>

#include "base/huge_pages.h"
#include "exec/kernel.h"

namespace warpsim::exec {

class RegisterFile {
 public:
  // Makes room for `counts` registers, and keeps the values that it holds.
  void reserve(const RegisterCounts& counts) {
    if (counts[0] > capacity_[0] || counts[1] > capacity_[1] || counts[2] > capacity_[2]) {
      grow(counts);
    }
  }

  [[nodiscard]] bool is_allocated() const { return !storage_.empty(); }
  [[nodiscard]] std::span<const Lanes<u32>> all() const { return storage_; }

  // Where register number `index` of a width starts.
  [[nodiscard]] std::byte* at(std::size_t width, u32 index) {
    return reinterpret_cast<std::byte*>(storage_.data()) + start_[width] +
           std::size_t{index} * register_bytes(static_cast<Width>(width));
  }

 private:
  void grow(const RegisterCounts& counts);

  HugeVector<Lanes<u32>> storage_;
  RegisterCounts capacity_{};
  std::array<u32, kWidthCount> start_{};
};

}  // namespace warpsim::exec
