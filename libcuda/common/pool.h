// Memory that streams and graphs allocate in their own order. It outlasts a reset.
//
// What a pool reserves beyond its allocations is only counted: the host gets it back at once.
#pragma once

#include <set>

#include "common/stream.h"

namespace warpsim::cuda {

struct Watermark {
  u64 current = 0;
  u64 high = 0;

  void set(u64 bytes) { high = std::max(high, current = bytes); }
};

struct Usage {
  Watermark used;
  Watermark reserved;

  void add(u64 bytes);
  void trim_to(u64 bytes);
};

struct Pool {
  cudaMemPoolProps properties{};
  cudaMemPool_t handle = nullptr;
  bool is_default = false;
  Usage usage{};
  u64 release_threshold = 0;
  std::map<cudaMemPoolAttr, int> reuse_policies{};  // where the program set them
  std::map<int, cudaMemAccessFlags> access{};       // by device
};

using Pools = Handles<cudaMemPool_t, std::shared_ptr<Pool>, cudaErrorInvalidValue>;

// All throw for a place that does not exist.
std::shared_ptr<Pool> create_pool(Call& call, const cudaMemPoolProps& properties);
std::shared_ptr<Pool> default_pool(Call& call, cudaMemLocation location,
                                   cudaMemAllocationType type);
std::shared_ptr<Pool> current_pool(Call& call, cudaMemLocation location,
                                   cudaMemAllocationType type);
void set_current_pool(Call& call, cudaMemLocation location, cudaMemAllocationType type,
                      const std::shared_ptr<Pool>& pool);
// Null for memory from no pool.
cudaMemPool_t pool_of(u64 address);
// A change of a pool's `access` also holds for what has been allocated from it.
void apply_access(Call& call, const Pool& pool);
// When the host has waited, pools give back what is above their thresholds.
void trim_pools();

// The memory of an allocation node. It keeps its address for as long as the node exists.
class GraphMemory : public std::enable_shared_from_this<GraphMemory> {
 public:
  static std::shared_ptr<GraphMemory> create(Call& call, const cudaMemAllocNodeParams& request);
  // Null unless one starts there.
  static std::shared_ptr<GraphMemory> at(u64 address);
  static Usage& usage_of(u32 device);

  GraphMemory(Call& call, const cudaMemAllocNodeParams& request);
  GraphMemory(const GraphMemory&) = delete;
  ~GraphMemory();

  [[nodiscard]] const cudaMemAllocNodeParams& parameters() const { return parameters_; }
  // Between the launch that allocates it and the call or launch that frees it.
  [[nodiscard]] bool is_in_use() const { return while_in_use_ != nullptr; }
  // Only then does it take the GPU's memory. Throws if there is too little.
  void set_in_use(bool is_used);

  cudaGraph_t allocated_in = nullptr;
  std::set<cudaGraph_t> freed_in;

 private:
  device::AddressSpace& memory_;
  cudaMemAllocNodeParams parameters_;
  std::vector<cudaMemAccessDesc> access_;
  std::shared_ptr<GraphMemory> while_in_use_;
};

// Both are captured if the stream is.
u64 allocate_async(Call& call, const std::shared_ptr<Pool>& pool, u64 bytes, Stream& stream);
void free_async(Call& call, u64 address, const std::shared_ptr<Stream>& stream);
// It does not wait for the device. False if the memory is neither a pool's nor a graph's.
bool free_now(Call& call, u64 address);

}  // namespace warpsim::cuda
