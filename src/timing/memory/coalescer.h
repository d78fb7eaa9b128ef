// The coalescer turns the addresses of a warp's lanes into requests, one for each line, and says
// how many passes through L1 they need. It sees the addresses when `exec` runs the instruction,
// which is before the instruction issues, and leaves its result in the warp's trace.
#pragma once

#include <span>

#include "timing/memory/shared_memory.h"

namespace warpsim::timing {

class Coalescer : public exec::AddressSink {
 public:
  enum class Use : u8 { kLoad, kStore, kAtomic, kPrefetch };

  // L1's data lies in the same banks as shared memory.
  Coalescer(SmSite& site, const SharedMemory& banks);

  void global(exec::Trace& trace, const exec::Lanes<u64>& addresses,
              const exec::Lanes<u64>& physical, exec::Shape shape) const override;
  void range(exec::LineList& lines, u64 address, u64 physical, u32 bytes) const override;
  void split_copy(exec::Trace& trace, const exec::Lanes<u64>& from, const exec::Lanes<u32>& to,
                  exec::LaneMask lanes) const override;
  void texel(exec::Trace& trace, u64 address, u64 physical) const override;
  void local(exec::Trace& trace, u32 slot, u64 stack_bytes, const exec::Lanes<u64>& offsets,
             exec::Shape shape) const override;
  void shared(exec::Trace& trace, const exec::Lanes<u32>& offsets,
              exec::Shape shape) const override;
  void shared_octets(exec::Trace& trace, const std::array<u32, exec::kOctets>& firsts, u32 bytes,
                     bool is_uniform) const override;
  void constant(exec::Trace& trace, const exec::Lanes<u64>& addresses, exec::LaneMask lanes,
                bool is_parameter) const override;

  // At issue: the cycles for which an instruction's lines hold L1's data path. They are limited by
  // the banks of the tags, by those of the data, and by the path's width, and are `least` at least.
  u32 passes_of(std::span<const exec::LineAccess> lines, u32 bank_passes, u32 least, Use use,
                Counts& counts) const;

 private:
  const u32 sm_;
  const u32 tag_banks_;
  const SharedMemory& banks_;
};

}  // namespace warpsim::timing
