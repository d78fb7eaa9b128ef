// The part of the address space that says which GPU may reach an allocation, and how far it is.
#include "base/log.h"
#include "device/address_space.h"
#include "links/fabric.h"

namespace warpsim::device {
namespace {

using exec::PageTable;
constexpr links::GpuSet kAll = ~links::GpuSet{0};

}  // namespace

links::GpuSet AddressSpace::accessors_of(const Allocation& allocation) const {
  if (!allocation.is_tied()) return kAll;
  if (allocation.access == Access::kIfListed) return allocation.accessors;
  return peers_[allocation.device] | links::GpuSet{1} << allocation.device;
}

// As on hardware, access goes by pages, and small allocations share theirs.
void AddressSpace::refresh_views(u64 address, u64 bytes) {
  views_.refresh(address, bytes, [this](u64 page) {
    const std::vector<const Allocation*> all = overlapping(page, PageTable::kPageBytes);
    links::GpuSet accessors = all.empty() ? kAll : 0;
    for (const Allocation* allocation : all) accessors |= accessors_of(*allocation);
    return accessors;
  });
}

void AddressSpace::note_other_processes() {
  pages_.is_shared_between_processes = true;
  refresh_views(0, 0);
}

void AddressSpace::set_accessors(u64 address, links::GpuSet accessors) {
  Allocation& allocation = allocations_.at(address);
  allocation.accessors = accessors;
  refresh_views(address, allocation.bytes);
}

void AddressSpace::set_peer_access(u32 device, u32 peer, bool is_enabled) {
  const links::GpuSet bit = links::GpuSet{1} << device;
  if (((peers_[peer] & bit) != 0) == is_enabled) return;
  peers_[peer] ^= bit;
  for (const auto& [address, allocation] : allocations_) {
    if (allocation.device == peer) refresh_views(address, allocation.bytes);
  }
}

void AddressSpace::tell_fabric(const Allocation& allocation) {
  if (fabric == nullptr || allocation.bytes == 0) return;
  if (allocation.kind == MemoryKind::kManaged)
    fabric->managed.note_allocation(allocation.address, allocation.bytes);
  if (allocation.kind == MemoryKind::kManaged && hides_faults) {
    log::warning_once(
        "with cold caches, as under a profiler, managed memory is on the GPU and has no page "
        "faults");
  }
  const bool is_on_host = allocation.is_on_host() || allocation.is_backed_by_host;
  const u64 last =
      pages_.translate(allocation.address + allocation.bytes - 1, 1) / PageTable::kPageBytes;
  fabric->homes.note(last);
  if (!is_on_host && !allocation.is_tied()) return;
  for (u64 page = pages_.translate(allocation.address, 1) / PageTable::kPageBytes; page <= last;
       ++page)
    fabric->homes.set(page,
                      is_on_host ? links::kHost : static_cast<links::Node>(allocation.device));
}

}  // namespace warpsim::device
