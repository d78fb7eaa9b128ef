// Where instructions leave their addresses in timing mode. The cycle model turns them into lines,
// sectors and passes over the banks, and adds those to the trace's last record.
#pragma once

#include "exec/trace.h"

namespace warpsim::exec {

enum class Intent : u8 {
  kRead,
  kWrite,
  kUpdate,        // an atomic: in timing mode the caller logs it, at the global addresses
  kMergedUpdate,  // an update whose lanes the hardware merges where they meet
};

// The part of an access that all its lanes have in common.
struct Shape {
  LaneMask lanes;
  u32 bytes;  // for each lane
  Intent intent = Intent::kRead;
  bool is_in_octets = false;  // All lanes take part, and each eight of them lie side by side.
};

class AddressSink {
 public:
  virtual ~AddressSink() = default;

  virtual void global(Trace& trace, const Lanes<u64>& addresses, const Lanes<u64>& physical,
                      Shape shape) const = 0;
  // Appends the lines of a range that lies within one page.
  virtual void range(LineList& lines, u64 address, u64 physical, u32 bytes) const = 0;
  // A `cp.async` past L1, of 16 bytes a lane, whose lines global() has recorded.
  virtual void split_copy(Trace& trace, const Lanes<u64>& from, const Lanes<u32>& to,
                          LaneMask lanes) const = 0;
  virtual void texel(Trace& trace, u64 address, u64 physical) const = 0;
  // `offsets` are within the stack of each lane of the warp in `slot`.
  virtual void local(Trace& trace, u32 slot, u64 stack_bytes, const Lanes<u64>& offsets,
                     Shape shape) const = 0;
  virtual void shared(Trace& trace, const Lanes<u32>& offsets, Shape shape) const = 0;
  // The lanes of each octet are at its address, or else side by side from there.
  virtual void shared_octets(Trace& trace, const std::array<u32, kOctets>& firsts, u32 bytes,
                             bool is_uniform) const = 0;
  virtual void constant(Trace& trace, const Lanes<u64>& addresses, LaneMask lanes,
                        bool is_parameter) const = 0;
};

}  // namespace warpsim::exec
