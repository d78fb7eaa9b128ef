// One launch of a kernel: its arguments, its progress and its outcome.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/counter.h"
#include "base/energy_breakdown.h"
#include "base/error.h"
#include "base/host_job.h"
#include "exec/device_runtime.h"
#include "exec/kernel.h"
#include "exec/observer.h"
#include "exec/occupancy.h"
#include "exec/profile.h"
#include "exec/toggles.h"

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
  bool is_cooperative = false;
  std::shared_ptr<const HostRoutine> host_routine{};  // or null
  std::vector<std::string> ranges{};                  // of NVTX, the outermost first
  std::vector<u64> range_ids{};                       // tell ranges of one name apart
  std::shared_ptr<DeviceRuntime> runtime{};           // if the kernel calls it
  std::optional<u64> parent{};                        // the launch whose kernel has made this one
  u32 depth = 0;                                      // its ancestors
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
extern const Counter kLoweredCycles;
extern const Counter kLongestBlock;

// For each kind of part, such as "sm", each counter's value at each of those parts.
using PartCounts = std::map<std::string_view, std::map<std::string_view, std::vector<u64>>>;

// Moments of a timed grid that matter to programmatic dependent launch.
struct Milestones {
  Cycle first_wait = kNever;  // for the grid before it
  Cycle last_allowing;        // of the next one to start
  Cycle last_block_end;
};

// How a grid got its cycles and counts, if not all of it ran through the cycle model.
struct Estimate {
  Cycles uncertainty;
  u64 source = 0;  // the launch that was timed in its place, or it itself
};

struct Cluster;
class Survey;

class Grid {
 public:
  Grid(Launch launch, const config::Config& config);

  // A launch gets its number when it is queued.
  void set_id(u64 id);
  // Forgets its progress, so that it can run again.
  void rewind();

  [[nodiscard]] const Kernel& kernel() const { return *launch.kernel; }
  [[nodiscard]] bool has_blocks_to_start() const { return blocks_started < blocks_to_run; }
  [[nodiscard]] bool has_blocks_to_finish() const { return blocks_finished < blocks_to_run; }
  [[nodiscard]] bool has_news() const { return launch.runtime && launch.runtime->has_news; }
  [[nodiscard]] std::byte* constants() { return reinterpret_cast<std::byte*>(constants_.data()); }
  // %tid.x, .y or .z of a warp's lanes.
  [[nodiscard]] const Lanes<u32>& thread_ids(u32 warp, u32 axis) const {
    return thread_ids_[warp * 3 + axis];
  }

  Launch launch;
  const u32 shared_bytes;  // of a block, all told
  const Occupancy occupancy;
  const u64 wave_blocks;  // as many as the GPU holds at once

  u64 blocks_to_run;  // all, unless it is cut short
  u64 blocks_started = 0;
  u64 blocks_finished = 0;
  std::shared_ptr<Cluster> forming;  // while only some of its blocks have started

  std::pair<Cycle, Time> origin;  // one moment before it runs, by both clocks
  Cycle start;
  Cycles overhead;  // from its start until its first block is on its way
  // With programmatic dependent launch, the running grid before it in its stream. The engine holds
  // it back until all blocks of that one have allowed it to start.
  const Grid* prerequisite = nullptr;
  Cycle end;
  Milestones milestones;
  Counts counts;
  PartCounts parts;  // empty unless the config asks for it
  ToggleCounts toggles;
  Time duration{};         // from its start to its end
  EnergyBreakdown energy;  // of the whole board in that time; empty unless it is timed
  std::vector<Message> messages;
  std::mutex services;  // guards the messages and the heap among host threads
  std::optional<Error> fault;
  double host_seconds = 0;
  double host_divisible_seconds = 0;    // what more host threads could have saved
  std::optional<double> throttled_mhz;  // what the power limit held the tensor cores' clock to
  bool is_timed = true;
  std::optional<Estimate> estimate;
  bool is_computed_on_host = false;

  // Set before it is submitted, where anything asks for them.
  observe::Observer* observer = nullptr;
  std::unique_ptr<Profile> profile;
  Survey* survey = nullptr;
  // Only its time is wanted, and no address or branch depends on a tensor core's sums.
  bool skips_products = false;

 private:
  [[nodiscard]] u64 value_of(const Constant& constant, const config::Config& config) const;

  std::vector<Lanes<u32>> constants_;
  std::vector<Lanes<u32>> thread_ids_;
};

}  // namespace warpsim::exec
