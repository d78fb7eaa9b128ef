// How a warp's background work comes to its end; each mode has its own way. Data always moves at
// once, which no correct program can tell. Only the news of it is late.
#pragma once

#include <vector>

#include "exec/sync/cluster.h"

namespace warpsim::exec {

// One bulk copy.
struct Transfer {
  enum class Kind : u8 { kLoad, kStore, kReduce, kWithinCluster, kPrefetch };

  Kind kind = Kind::kLoad;
  u32 bytes = 0;
  LineList lines{};               // in timing mode only
  std::vector<Signal> signals{};  // sent at its end
  FetchSize fetch = FetchSize::kUsual;
};

class Completions {
 public:
  virtual ~Completions() = default;

  virtual void send(const Signal& signal) = 0;
  // Once the warp's `cp.async` copies so far are done.
  virtual void send_after_copies(const Warp& warp, const Signal& signal) = 0;
  virtual void start(const Warp& warp, Transfer transfer) = 0;
};

}  // namespace warpsim::exec
