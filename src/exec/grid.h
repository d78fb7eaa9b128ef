// One launch of a kernel: its arguments, its progress and its outcome.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/counter.h"
#include "base/error.h"
#include "exec/kernel.h"
#include "exec/observer.h"
#include "exec/occupancy.h"
#include "exec/profile.h"

namespace warpsim::exec {

// What `malloc` and `free` in a kernel draw on.
class Heap {
 public:
  virtual ~Heap() = default;
  // 0 if there is no room.
  virtual u64 allocate(u64 bytes) = 0;
  virtual void release(u64 address) = 0;
};

struct Launch {
  std::shared_ptr<const Kernel> kernel;
  Dim3 grid;
  Dim3 block;
  u32 dynamic_shared_bytes = 0;
  std::vector<std::byte> arguments{};
  u64 id = 0;
  u32 stack_limit = 0;  // bytes a thread, for recursion
  Heap* heap = nullptr;
  Dim3 cluster{};
  bool is_cluster_explicit = false;
  std::array<u32, 32> environment{};  // %envreg0 to %envreg31
  std::string compiler{};             // of an OpenCL kernel, for the statistics
  int priority = 0;                   // of its stream: lower numbers get their blocks first
  u32 carve_out = 100;  // the percentage of an SM's shared memory that it asks to have
  AccessWindow window{};
  Persistence persistence{};
};

// Text from `printf` or a failed assertion.
struct Message {
  Cycle cycle;
  u32 sm = 0;
  u64 block = 0;  // in the order of starting
  bool is_error = false;
  std::string text;
};

extern const Counter kPtxInstructions;
extern const Counter kPtxThreadInstructions;

// For each kind of part, such as "sm", each counter's value at each of those parts.
using PartCounts = std::map<std::string_view, std::map<std::string_view, std::vector<u64>>>;

struct Cluster;

class Grid {
 public:
  Grid(Launch launch, const config::Config& config);

  // A launch gets its number when it is queued.
  void set_id(u64 id);

  [[nodiscard]] const Kernel& kernel() const { return *launch.kernel; }
  [[nodiscard]] bool has_blocks_to_start() const { return blocks_started < launch.grid.volume(); }
  [[nodiscard]] bool has_blocks_to_finish() const { return blocks_finished < launch.grid.volume(); }
  [[nodiscard]] std::byte* constants() { return reinterpret_cast<std::byte*>(constants_.data()); }
  // %tid.x, .y or .z of a warp's lanes.
  [[nodiscard]] const Lanes<u32>& thread_ids(u32 warp, u32 axis) const {
    return thread_ids_[warp * 3 + axis];
  }

  Launch launch;
  const u32 shared_bytes;  // of a block, all told
  const Occupancy occupancy;

  u64 blocks_started = 0;
  u64 blocks_finished = 0;
  std::shared_ptr<Cluster> forming;  // while only some of its blocks have started

  Cycle start;
  Cycles overhead;  // from its start until its first block is on its way
  // With programmatic dependent launch, the running grid before it in its stream. The engine holds
  // it back until all blocks of that one have allowed it to start.
  const Grid* prerequisite = nullptr;
  Cycle end;
  Counts counts;
  PartCounts parts;  // empty unless the config asks for it
  std::vector<Message> messages;
  std::mutex services;  // guards the messages and the heap among host threads
  std::optional<Error> fault;
  double host_seconds = 0;
  double host_divisible_seconds = 0;  // what more host threads could have saved
  bool is_timed = true;

  // Set before it is submitted, where anything asks for them.
  observe::Observer* observer = nullptr;
  std::unique_ptr<Profile> profile;

 private:
  [[nodiscard]] u64 value_of(const Constant& constant, const config::Config& config) const;

  std::vector<Lanes<u32>> constants_;
  std::vector<Lanes<u32>> thread_ids_;
};

}  // namespace warpsim::exec
