// One launch, with all that it needs to run again but its PTX and the contents of its memory.
#pragma once

#include <map>

#include "exec/grid.h"

namespace warpsim::captures {

// Mapped addresses that follow each other in physical memory too.
struct Region {
  u64 address = 0;
  u64 bytes = 0;
  u64 physical = 0;
  bool is_on_host = false;
};

struct SavedAllocation {
  u64 address = 0;
  u64 bytes = 0;
  u64 id = 0;
  std::string kind;
  bool is_read_only = false;
};

// What `malloc` in a kernel draws on.
struct SavedHeap {
  u64 start = 0;
  u64 bytes = 0;
  std::map<u64, u64> blocks;  // their sizes
};

struct SavedLaunch {
  // As MessagePack. The second throws an Error that says what is wrong, as take_frame() does.
  [[nodiscard]] std::string encoded() const;
  static SavedLaunch decoded(std::string_view bytes);

  exec::Launch launch;  // without its kernel, its heap and its host routine
  std::string symbol;
  exec::KernelOrigin origin;
  std::string registers_source;
  std::string code;  // names the file of its PTX
  u32 gpu = 0;       // among the capture's
  u32 architecture = 0;
  // It polled memory that the host or another kernel changed meanwhile, so it cannot run alone.
  bool has_waited_for_others = false;

  std::vector<Region> regions;
  std::vector<SavedAllocation> allocations;  // in the order in which they were made
  SavedHeap heap;
  std::vector<u64> chunks;  // the addresses of the saved ones, rising
};

}  // namespace warpsim::captures
