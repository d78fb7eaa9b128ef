#include "device/capturer.h"

#include <algorithm>
#include <deque>

#include "base/log.h"
#include "base/output_file.h"
#include "base/text.h"
#include "config/gpu.h"

namespace warpsim::device {
namespace {

using exec::PageTable;
constexpr u64 kChunkBytes = exec::Footprint::kChunkBytes;

using Keep = exec::Footprint::Keep;
using Chunk = std::array<std::byte, kChunkBytes>;

// Caches and DRAM go by physical addresses, and holds by allocations, so a replay needs both.
void describe_memory(captures::SavedLaunch& saved, const AddressSpace& memory) {
  const exec::PageTable& pages = memory.pages();
  std::map<u64, u64> ends;  // of the regions, by their starts
  std::map<u64, const Allocation*> allocations;
  std::vector<u64> chunks = saved.chunks;
  if (saved.heap.start != 0)
    chunks.insert(std::ranges::lower_bound(chunks, saved.heap.start), saved.heap.start);
  for (u64 described = 0; const u64 chunk : chunks) {
    if (chunk < described) continue;
    const u64 unit = pages.translate_page(chunk) != 0 ? PageTable::kPageBytes : kChunkBytes;
    const u64 start = chunk / unit * unit;
    described = start + unit;
    const std::vector<const Allocation*> near = memory.overlapping(start, unit);
    // The sanitizer keeps pages of nobody's around each allocation.
    if (near.empty() && unit == PageTable::kPageBytes) ends[start] = described;
    for (const Allocation* allocation : near) {
      allocations[allocation->id] = allocation;
      const u64 whole = unit == PageTable::kPageBytes ? PageTable::kPageBytes : 1;
      ends[allocation->address / whole * whole] =
          round_up(allocation->address + allocation->bytes, whole);
    }
  }
  for (const auto& [start, end] : ends) {
    const u64 physical = pages.translate(start, 1);
    saved.regions.push_back({start, end - start, physical, pages.is_host(physical)});
  }
  for (const auto& [id, allocation] : allocations) {
    saved.allocations.push_back(
        {allocation->address, allocation->bytes, id,
         std::string(kMemoryKindNames.at(static_cast<std::size_t>(allocation->kind))),
         allocation->is_read_only});
  }
}

// What lies around registered memory is the program's own, and none of the capture's business.
Chunk registered_part(u64 address, const std::byte* contents, const AddressSpace& memory) {
  Chunk part{};
  for (const Allocation* allocation : memory.overlapping(address, kChunkBytes)) {
    const u64 first = std::max(allocation->address, address) - address;
    const u64 end = std::min(allocation->address + allocation->bytes - address, kChunkBytes);
    std::copy(contents + first, contents + end, part.begin() + first);
  }
  return part;
}

bool polls_global_memory(const exec::Kernel& kernel) {
  return std::ranges::any_of(kernel.ops, [](const exec::MicroOp& op) {
    return op.flow == exec::Flow::kPoll &&
           (op.space == exec::Space::kGlobal || op.space == exec::Space::kGeneric);
  });
}

}  // namespace

void Capturer::watch(exec::Grid& grid) {
  if (grid.kernel().calls_runtime) {
    return log::warning_once(fmt::format("kernel {} is not captured, since it can launch others",
                                         demangled(grid.kernel().symbol)));
  }
  Watched& watched = watched_[&grid];
  watched.survey = spare_ ? std::move(spare_) : std::make_unique<exec::Survey>();
  // Only a kernel that polls can depend on what others write while it runs.
  const Keep keep = polls_global_memory(grid.kernel()) ? Keep::kWrittenBytes : Keep::kChunk;
  watched.survey->start(grid, [keep](u64 /*address*/) { return keep; });
  watched.survey->footprint.keep_reads_too();
  // The kernel's own accesses count, and not those of the host in its place.
  grid.launch.host_routine.reset();
  if (grid.kernel().uses_heap) watched.heap = static_cast<Heap*>(grid.launch.heap)->saved();
}

void Capturer::save(exec::Grid& grid, const Device& device) {
  auto node = watched_.extract(&grid);
  if (!node) return;
  grid.survey = nullptr;
  spare_ = std::move(node.mapped().survey);
  // Another grid's fault has cut it short.
  if (device.fault && !grid.fault) return;

  if (grid.counts.named("managed.faults") + grid.counts.named("nvlink.out_ps") != 0) {
    log::warning_once(
        "a launch has page faults or uses a peer's memory; in a replay, all that memory is the "
        "GPU's own");
  }
  const exec::Kernel& kernel = grid.kernel();
  captures::SavedLaunch saved{.launch = grid.launch,
                              .symbol = kernel.symbol,
                              .origin = kernel.origin,
                              .registers_source = kernel.registers_source,
                              .architecture = gpu::architecture(device.config()),
                              .has_waited_for_others = spare_->footprint.was_changed_by_others(),
                              .heap = std::move(node.mapped().heap)};
  std::vector<const std::byte*> contents;
  std::deque<Chunk> parts;
  for (const auto& [address, kept] : spare_->footprint.kept()) {
    const bool is_whole = device.memory().pages().translate_page(address) != 0;
    saved.chunks.push_back(address);
    contents.push_back(
        is_whole ? kept
                 : parts.emplace_back(registered_part(address, kept, device.memory())).data());
  }
  describe_memory(saved, device.memory());
  try {
    writer_.add(std::move(saved), contents, kernel.ptx, device.config());
  } catch (const Error& error) {
    log::error_once(fmt::format("launches are missing from the capture: {}", error.what()));
    mark_run_failed();
  }
}

}  // namespace warpsim::device
