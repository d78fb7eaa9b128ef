#include "common/pool.h"

#include <set>
#include <tuple>

#include "common/capture.h"
#include "common/sharing.h"
#include "config/gpu.h"

namespace warpsim::cuda {
namespace {

using device::MemoryKind;
using Home = std::tuple<cudaMemLocationType, int, cudaMemAllocationType>;

constexpr u64 kReservationStep = 32 * kMiB;

struct State {
  std::map<Home, std::shared_ptr<Pool>> defaults;
  std::map<Home, cudaMemPool_t> chosen;
  std::map<u64, std::shared_ptr<Pool>> pool_at;
  std::set<u64> being_freed;  // by id
  std::map<u64, GraphMemory*> graph_memory_at;
  std::map<u32, Usage> graph_usage;
};

State& state() {
  static auto* const instance = new State;
  return *instance;
}

Home home_of(Call& call, cudaMemLocation location, cudaMemAllocationType type) {
  require(type == cudaMemAllocationTypePinned || type == cudaMemAllocationTypeManaged);
  switch (location.type) {
    case cudaMemLocationTypeDevice:
      require(static_cast<u32>(location.id) < call.system.device_count());
      return {location.type, location.id, type};
    case cudaMemLocationTypeHostNuma:
      require(location.id == 0);
      [[fallthrough]];
    case cudaMemLocationTypeHost:
      return {location.type, 0, type};
    default:
      require(location.type == cudaMemLocationTypeNone && type == cudaMemAllocationTypeManaged);
      return {location.type, 0, type};
  }
}

links::GpuSet accessors_of(const Pool& pool) {
  links::GpuSet accessors = 0;
  for (const auto& [device, flags] : pool.access)
    accessors |= flags != cudaMemAccessFlagsProtNone ? links::set_of(device) : 0;
  return accessors;
}

// Its own device can reach it besides the `accessors`.
u64 allocate(Call& call, const cudaMemPoolProps& properties, u64 bytes, links::GpuSet accessors,
             bool is_paid_by_owner = false) {
  const bool is_on_device = properties.location.type == cudaMemLocationTypeDevice;
  const device::Allocation request{
      .bytes = bytes,
      .kind = properties.allocType == cudaMemAllocationTypeManaged ? MemoryKind::kManaged
              : is_on_device                                       ? MemoryKind::kDevice
                                                                   : MemoryKind::kPinned,
      .device = is_on_device ? static_cast<u32>(properties.location.id) : call.device().index(),
      .survives_reset = true,
      .is_paid_by_owner = is_paid_by_owner,
      .access = device::Access::kIfListed,
      .accessors = accessors | (is_on_device ? links::set_of(properties.location.id) : 0)};
  device::AddressSpace& memory = call.system.memory();
  // The hardware would use again what is about to be freed.
  if (bytes > memory.free_bytes(request.device) && !state().being_freed.empty())
    call.system.wait_for_all();
  return memory.allocate(request);
}

// Takes an allocation out of the program's hands. It must still be released.
u64 withdraw(Call& call, u64 address) {
  const device::Allocation* allocation = call.system.memory().find(address);
  require(allocation != nullptr && allocation->address == address &&
          !state().being_freed.contains(allocation->id));
  if (const auto pooled = state().pool_at.extract(address)) {
    pooled.mapped()->usage.used.current -= allocation->bytes;
  } else {
    require(allocation->kind != MemoryKind::kManaged, cudaErrorNotSupported);
    require(allocation->kind == MemoryKind::kDevice && !allocation->survives_reset);
  }
  return allocation->id;
}

// Releases it when the last copy goes, which also happens if a fault drops the command.
std::shared_ptr<void> releaser(device::AddressSpace& memory, u64 address, u64 id) {
  state().being_freed.insert(id);
  return {nullptr, [&memory, address, id](void*) {
            state().being_freed.erase(id);
            const device::Allocation* allocation = memory.find(address);
            if (allocation != nullptr && allocation->id == id) memory.release(address);
          }};
}

// Frees it as far as the program can tell. The memory lasts as long as what this returns.
std::shared_ptr<void> give_up(Call& call, u64 address) {
  if (const std::shared_ptr<GraphMemory> memory = GraphMemory::at(address)) {
    require(memory->is_in_use());
    memory->set_in_use(false);
    return memory;
  }
  if (std::shared_ptr<void> imported = take_import(address)) return imported;
  return releaser(call.system.memory(), address, withdraw(call, address));
}

}  // namespace

void Usage::add(u64 bytes) {
  used.set(used.current + bytes);
  reserved.set(std::max(reserved.current, round_up(used.current, kReservationStep)));
}

void Usage::trim_to(u64 bytes) {
  if (bytes < reserved.current)
    reserved.current = round_up(std::max(bytes, used.current), kReservationStep);
}

std::shared_ptr<Pool> create_pool(Call& call, const cudaMemPoolProps& properties) {
  home_of(call, properties.location, properties.allocType);
  require((properties.handleTypes &
           ~(cudaMemHandleTypePosixFileDescriptor | cudaMemHandleTypeFabric)) == 0);
  auto pool = std::make_shared<Pool>(Pool{properties});
  if (properties.location.type == cudaMemLocationTypeDevice)
    pool->access[properties.location.id] = cudaMemAccessFlagsProtReadWrite;
  pool->handle = Pools::all().add(pool);
  return pool;
}

std::shared_ptr<Pool> default_pool(Call& call, cudaMemLocation location,
                                   cudaMemAllocationType type) {
  std::shared_ptr<Pool>& pool = state().defaults[home_of(call, location, type)];
  if (!pool) pool = create_pool(call, {type, cudaMemHandleTypeNone, location});
  pool->is_default = true;
  return pool;
}

std::shared_ptr<Pool> current_pool(Call& call, cudaMemLocation location,
                                   cudaMemAllocationType type) {
  const std::shared_ptr<Pool>* chosen =
      Pools::all().find(state().chosen[home_of(call, location, type)]);
  return chosen != nullptr ? *chosen : default_pool(call, location, type);
}

void set_current_pool(Call& call, cudaMemLocation location, cudaMemAllocationType type,
                      const std::shared_ptr<Pool>& pool) {
  const Home home = home_of(call, location, type);
  require(home == home_of(call, pool->properties.location, pool->properties.allocType));
  state().chosen[home] = pool->handle;
}

cudaMemPool_t pool_of(u64 address) {
  const auto found = state().pool_at.find(address);
  return found == state().pool_at.end() ? nullptr : found->second->handle;
}

void apply_access(Call& call, const Pool& pool) {
  for (const auto& [address, owner] : state().pool_at) {
    if (owner.get() == &pool) call.system.memory().set_accessors(address, accessors_of(pool));
  }
}

void trim_pools() {
  Pools::all().for_each([](const auto& pool) { pool->usage.trim_to(pool->release_threshold); });
}

std::shared_ptr<GraphMemory> GraphMemory::create(Call& call,
                                                 const cudaMemAllocNodeParams& request) {
  const cudaMemPoolProps& properties = request.poolProps;
  home_of(call, properties.location, properties.allocType);
  require(request.bytesize != 0 && properties.handleTypes == cudaMemHandleTypeNone);
  return std::make_shared<GraphMemory>(call, request);
}

std::shared_ptr<GraphMemory> GraphMemory::at(u64 address) {
  const auto found = state().graph_memory_at.find(address);
  return found == state().graph_memory_at.end() ? nullptr : found->second->shared_from_this();
}

Usage& GraphMemory::usage_of(u32 device) { return state().graph_usage[device]; }

GraphMemory::GraphMemory(Call& call, const cudaMemAllocNodeParams& request)
    : memory_(call.system.memory()), parameters_(request) {
  const auto access = list_of(request.accessDescs, request.accessDescCount);
  access_.assign(access.begin(), access.end());
  parameters_.accessDescs = access_.data();
  require(request.bytesize <= call.device().config()[gpu::kDramSize].count,
          cudaErrorMemoryAllocation);
  links::GpuSet accessors = 0;
  for (const auto& [location, flags] : access_) {
    if (location.type == cudaMemLocationTypeDevice && flags != cudaMemAccessFlagsProtNone)
      accessors |= links::set_of(static_cast<int>(call.system.device(location.id).index()));
  }
  const u64 address = allocate(call, request.poolProps, request.bytesize, accessors,
                               request.bytesize >= exec::PageTable::kPageBytes);
  parameters_.dptr = exec::host_pointer(address);
  state().graph_memory_at[address] = this;
}

GraphMemory::~GraphMemory() {
  state().graph_memory_at.erase(exec::address_of(parameters_.dptr));
  memory_.release(exec::address_of(parameters_.dptr));
}

void GraphMemory::set_in_use(bool is_used) {
  if (is_used == is_in_use()) return;
  const device::Allocation& allocation = *memory_.find(exec::address_of(parameters_.dptr));
  const auto bytes = static_cast<s64>(allocation.bytes);
  if (allocation.is_paid_by_owner && allocation.is_on_device())
    memory_.charge(allocation.device, is_used ? bytes : -bytes);
  Usage& usage = usage_of(allocation.device);
  if (is_used) usage.add(parameters_.bytesize);
  if (!is_used) usage.used.current -= parameters_.bytesize;
  while_in_use_ = is_used ? shared_from_this() : nullptr;
}

u64 allocate_async(Call& call, const std::shared_ptr<Pool>& pool, u64 bytes, Stream& stream) {
  if (bytes == 0) return 0;
  if (capture_status(stream) != cudaStreamCaptureStatusNone) {
    cudaMemAllocNodeParams request{.poolProps = pool->properties, .bytesize = bytes};
    request.poolProps.handleTypes = cudaMemHandleTypeNone;
    const std::shared_ptr<GraphMemory> memory = GraphMemory::create(call, request);
    capture(call, stream, Allocate{memory});
    return exec::address_of(memory->parameters().dptr);
  }
  forbid_unsafe_call();
  const u64 most = round_up(pool->properties.maxSize, kReservationStep);
  require(most == 0 || bytes <= most - pool->usage.used.current, cudaErrorMemoryAllocation);
  const u64 address = allocate(call, pool->properties, bytes, accessors_of(*pool));
  pool->usage.add(bytes);
  state().pool_at[address] = pool;
  return address;
}

void free_async(Call& call, u64 address, const std::shared_ptr<Stream>& stream) {
  if (address == 0) return;
  if (capture_status(*stream) != cudaStreamCaptureStatusNone) {
    const std::shared_ptr<GraphMemory> memory = GraphMemory::at(address);
    require(memory != nullptr);
    capture(call, *stream, Free{memory});
    return;
  }
  submit(call, stream, {.work = device::Transfer{[kept = give_up(call, address)] {}}});
}

bool free_now(Call& call, u64 address) {
  std::shared_ptr<void> kept = take_import(address);
  const bool is_imported = kept != nullptr;
  if (!is_imported && !GraphMemory::at(address) && pool_of(address) == nullptr) return false;
  // On hardware it stays in its pool, so work that still uses it does no harm.
  device::Scheduler& scheduler = call.system.scheduler();
  scheduler.spawn(
      std::make_shared<device::Stream>(device::Stream{call.device()}),
      {.after = {scheduler.end_of(call.device())},
       .work = device::Transfer{[kept = is_imported ? kept : give_up(call, address)] {}}});
  scheduler.poll(nullptr);
  return true;
}

}  // namespace warpsim::cuda
