// What a kernel of a stand-in computes, in a form that the host can compute at its own speed. The
// simulator takes it in place of a launch whose instructions nobody needs to see.
#pragma once

#include <array>
#include <functional>
#include <memory>

#include "base/types.h"

namespace warpsim {

class HostJob {
 public:
  // Returns whether the kernel may read, or write, so many bytes there.
  using Visit = std::function<bool(u64 address, u64 bytes, bool writes)>;

  virtual ~HostJob() = default;

  // Of a product: rows, columns, depth and batches. The kernel's work does not depend on the data.
  [[nodiscard]] virtual std::array<u64, 4> extents() const = 0;
  // Visits all memory that the kernel would touch. It stops, and returns false, at a refusal.
  [[nodiscard]] virtual bool visit_memory(const Visit& visit) const = 0;

  // Tasks are independent, and their results do not depend on which thread runs them.
  [[nodiscard]] virtual u32 tasks() const = 0;
  virtual void run(u32 task) const = 0;

  // A persistent kernel's blocks take equal pieces of work in rounds; any other has one round.
  [[nodiscard]] virtual double rounds() const = 0;
  // Changes a copy of the launch's arguments so that the kernel does fewer.
  virtual void drop_rounds(void* arguments, u32 count) const = 0;
};

// Makes the job of a launch, or gives null.
using HostRoutine = std::function<std::unique_ptr<HostJob>(const void* arguments, u64 blocks)>;

// The simulator's driver gives this from cuGetExportTable. NVIDIA's does not know the identifier.
struct HostRoutineTable {
  static constexpr std::array<char, 16> kId{"warpsim.host.v1"};

  // `kernel` is a CUkernel. Returns a CUresult.
  int (*attach)(void* kernel, const HostRoutine& routine);
};

}  // namespace warpsim
