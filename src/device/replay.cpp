#include "device/replay.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "base/log.h"
#include "base/text.h"
#include "config/gpu.h"
#include "device/capturer.h"
#include "device/ranges.h"

namespace warpsim::device {
namespace {

using exec::Footprint;

std::pair<u64, u64> host_pages_of(const captures::Region& region) {
  return {region.address / Footprint::kChunkBytes * Footprint::kChunkBytes,
          round_up(region.address + region.bytes, Footprint::kChunkBytes)};
}

Allocation allocation_of(const captures::SavedAllocation& saved, u32 device) {
  const auto kind = std::ranges::find(kMemoryKindNames, saved.kind) - kMemoryKindNames.begin();
  return {.address = saved.address,
          .bytes = saved.bytes,
          .kind = static_cast<MemoryKind>(kind),
          .device = device,
          .id = saved.id,
          .is_read_only = saved.is_read_only};
}

void check_target(const ptx::Module& module, u32 architecture) {
  if (module.architecture() > architecture ||
      (module.is_specific() && module.architecture() / 10 != architecture / 10))
    fail(Status::kNoPtx, "its PTX is for {}, and this GPU is sm_{}", module.target, architecture);
}

void check_room(const captures::SavedLaunch& saved, const config::Config& config) {
  u64 bytes = 0;
  for (const captures::Region& region : saved.regions)
    bytes += region.is_on_host ? 0 : region.bytes;
  if (bytes > config[gpu::kDramSize].count)
    fail(Status::kOutOfMemory, "it uses allocations of {} bytes, and {} is {}", bytes,
         gpu::kDramSize.name, config[gpu::kDramSize].count);
}

}  // namespace

bool reserve_addresses(std::span<const captures::SavedLaunch> launches) {
  std::set<std::pair<u64, u64>> spans;
  for (const captures::SavedLaunch& saved : launches) {
    for (const captures::Region& region : saved.regions) spans.insert(host_pages_of(region));
  }
  u64 reserved = 0;
  for (auto [start, end] : spans) {
    start = std::max(start, reserved);
    if (start >= end) continue;
    void* const wanted = exec::host_pointer(start);
    if (mmap(wanted, end - start, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0) != wanted)
      return false;
    reserved = end;
  }
  return true;
}

std::shared_ptr<const exec::Kernel> Replay::kernel_of(const captures::SavedLaunch& saved,
                                                      Device& device) {
  const exec::KernelOrigin& origin = saved.origin;
  std::shared_ptr<const exec::Kernel>& known = kernels_[{device.index(), saved.code, saved.symbol}];
  if (known && known->origin.variables == origin.variables &&
      known->origin.module_number == origin.module_number)
    return known;

  if (!codes_.contains(saved.code)) {
    codes_.try_emplace(saved.code, reader_.ptx(saved.code), origin.module_name,
                       origin.is_read_on_demand ? ptx::Bodies::kOnDemand : ptx::Bodies::kAtOnce);
  }
  Code& code = codes_.at(saved.code);
  const ptx::Function* source = code.syntax().find_kernel(saved.symbol);
  if (source == nullptr) fail(Status::kNoPtx, "the capture's PTX lacks it");
  const u32 architecture = gpu::architecture(device.config());
  if (architecture != saved.architecture) check_target(code.syntax(), architecture);
  code.prepare(*source, architecture);

  // For another architecture, ptxas knows better.
  Code::KnownResources resources{std::nullopt, saved.registers_source};
  if (origin.registers != 0) resources.resources = {origin.registers, origin.local_bytes};
  if (architecture != saved.architecture) {
    if (const Code::KnownResources own = code.resources_of(*source, architecture); own.resources)
      resources = own;
  }
  const auto address_of = [&origin](const ptx::Variable& variable) {
    const auto found = origin.variables.find(Code::key_of(variable));
    if (found == origin.variables.end())
      fail(Status::kNotFound, "the capture lacks its variable '{}'", variable.name);
    return found->second;
  };
  return known = code.lower(*source, resources, device.config(), address_of, device.simd(),
                            origin.module_number);
}

std::unique_ptr<exec::Grid> Replay::grid_of(const captures::SavedLaunch& saved, Device& device) {
  exec::Launch launch = saved.launch;
  launch.kernel = kernel_of(saved, device);
  if (launch.arguments.size() != launch.kernel->parameter_bytes)
    fail(Status::kInvalidValue, "the capture's arguments are not the kernel's");
  check_room(saved, device.config());
  check_fit(device.config(), launch);
  return std::make_unique<exec::Grid>(std::move(launch), device.config());
}

void Replay::restore_memory(u64 number, const captures::SavedLaunch& saved, const Device& device) {
  AddressSpace& memory = system_.memory();
  for (const auto& [address, bytes, physical, is_on_host] : saved.regions)
    memory.restore_pages(address, bytes, physical, is_on_host);
  for (const captures::SavedAllocation& allocation : saved.allocations)
    memory.restore(allocation_of(allocation, device.index()));
  reader_.read_memory(number, [&memory](u64 address, std::string_view contents) {
    std::memcpy(exec::host_pointer(address), contents.data(), contents.size());
    if (memory.observer != nullptr) memory.observer->on_write({address, 0, contents.size()});
  });
}

// Under another config, a kernel may take other paths.
void Replay::check_coverage(const captures::SavedLaunch& saved) const {
  for (const exec::Footprint::Chunk& chunk : survey_.footprint.chunks()) {
    if ((chunk.read & ~chunk.written) != 0 &&
        !std::ranges::binary_search(saved.chunks, chunk.address))
      fail(Status::kInvalidValue,
           "here it reads memory at {:#x} that it did not touch when it was captured",
           chunk.address);
  }
}

bool Replay::run(u64 number, const captures::SavedLaunch& saved) {
  const exec::Launch& launch = saved.launch;
  if (!system_.launch_policy().chooses(saved.symbol, launch, true)) return true;
  if (saved.has_waited_for_others) {
    log::error(
        fmt::format("launch {} of the capture, of {}, cannot run alone: it waited for the host or "
                    "another kernel",
                    launch.id, demangled(saved.symbol)));
    return false;
  }
  Scheduler& scheduler = system_.scheduler();
  const Scheduler::Lock lock(scheduler);
  Device& device = system_.device(std::min(saved.gpu, system_.device_count() - 1));
  try {
    std::unique_ptr<exec::Grid> grid = grid_of(saved, device);
    restore_memory(number, saved, device);
    Heap heap(system_.memory(), device.index(), saved.heap);
    grid->launch.heap = &heap;
    survey_.start(*grid);
    for (const std::string& range : launch.ranges) ranges::push(nullptr, range);
    scheduler.number_next_launch(launch.id);
    scheduler.wait(scheduler.submit(device.common_context().default_stream,
                                    {.work = KernelRun{std::move(grid)}}));
    while (ranges::pop(nullptr) > 0) {
    }
    check_coverage(saved);
  } catch (const Error& error) {
    fail(error.status(), "launch {} of the capture, of {}, does not fit this GPU: {}", launch.id,
         demangled(saved.symbol), error.what());
  }
  system_.memory().forget_restored();
  for (const captures::Region& region : saved.regions) {
    const auto [start, end] = host_pages_of(region);
    madvise(exec::host_pointer(start), end - start, MADV_DONTNEED);
  }
  if (!device.fault) return true;
  // With its last context gone, the device is reset.
  device.destroy(device.create_context());
  return false;
}

}  // namespace warpsim::device
