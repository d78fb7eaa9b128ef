// One lane's reads and writes of whole ranges of global memory, checked, and listed for timing.
#pragma once

#include "exec/sync/completions.h"

namespace warpsim::exec {

class BulkAccess {
 public:
  BulkAccess(Context& context, const MicroOp& op, u32 lane, Transfer::Kind kind)
      : context_(context), op_(op), lane_(lane), transfer_{kind} {}

  void read(u64 address, std::byte* to, u32 bytes);
  void write(u64 address, const std::byte* from, u32 bytes);
  // For a range that the caller updates.
  void touch(u64 address, u32 bytes);

  // For a prefetch, which passes over what is not mapped.
  void list(u64 address, u32 bytes);
  void promote(FetchSize fetch) { transfer_.fetch = fetch; }

  // Hands the transfer over. `bytes` went into or out of shared memory.
  void start(u32 bytes, std::vector<Signal> signals = {});

 private:
  Context& context_;
  const MicroOp& op_;
  const u32 lane_;
  Transfer transfer_;
};

}  // namespace warpsim::exec
