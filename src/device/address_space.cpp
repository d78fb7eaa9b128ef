#include "device/address_space.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "base/error.h"
#include "base/log.h"
#include "links/fabric.h"

namespace warpsim::device {
namespace {

using exec::PageTable;
constexpr u64 kAlignment = exec::PageTable::kGranuleBytes;
constexpr u64 kLargestShared = PageTable::kPageBytes / 2;
constexpr u64 kLargestAllocation = u64{1} << 46;
// Huge pages make first touches far cheaper, but a sparse use of a vast buffer far dearer.
constexpr u64 kLargestInHugePages = kGiB;
// Room to align the start, and an unmapped page after the end.
constexpr u64 kSlack = 2 * PageTable::kPageBytes;
constexpr u64 kSlackApart = 256 * kMiB;
constexpr std::size_t kLongestQuarantine = 4096;

}  // namespace

AddressSpace::~AddressSpace() {
  while (!mappings_.empty()) unreserve(mappings_.begin()->first);
}

u64 AddressSpace::slack() const { return keeps_apart ? kSlackApart : kSlack; }

u64 AddressSpace::reserve(u64 bytes) {
  void* reservation = mmap(nullptr, bytes + slack(), PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (reservation == MAP_FAILED) {
    const std::string message = fmt::format("the host cannot reserve {} bytes", bytes);
    // The program would take it for the GPU's memory.
    log::warning_once(message);
    throw Error(Status::kOutOfMemory, message);
  }
  const u64 address = round_up(exec::address_of(reservation), PageTable::kPageBytes);
  if (keeps_apart) {
    madvise(reservation, bytes + slack(), MADV_NOHUGEPAGE);
  } else if (bytes <= kLargestInHugePages) {
    madvise(exec::host_pointer(address), bytes, MADV_HUGEPAGE);
  }
  mappings_[address] = {reservation, bytes};
  return address;
}

void AddressSpace::unreserve(u64 address) {
  const Mapping mapping = mappings_.extract(address).mapped();
  munmap(mapping.reservation, mapping.bytes + slack());
  if (mapping.file >= 0) close(mapping.file);
}

void AddressSpace::map(u64 address, u64 bytes, MemoryKind kind) {
  pages_.map(address, bytes);
  if (kind == MemoryKind::kManaged && follows_managed)
    fabric->managed.add(address, bytes, pages_.translate_page(address) / PageTable::kPageBytes);
  refresh_views(address, bytes);
}

void AddressSpace::unmap(u64 address, u64 bytes) {
  pages_.unmap(address, bytes);
  refresh_views(address, bytes);
}

u64 AddressSpace::map_pages(u64 bytes, const Allocation& purpose) {
  const u64 address = reserve(bytes);
  try {
    if (purpose.is_charged()) charge(purpose.device, bytes);
  } catch (const Error&) {
    unreserve(address);
    throw;
  }
  map(address, bytes, purpose.kind);
  return address;
}

void AddressSpace::unmap_pages(u64 address, const Allocation& purpose) {
  const u64 bytes = mappings_.at(address).bytes;
  if (purpose.kind == MemoryKind::kManaged && follows_managed)
    fabric->managed.remove(address, bytes);
  unmap(address, bytes);
  unreserve(address);
  if (purpose.is_charged()) free_bytes_[purpose.device] += bytes;
}

// A stray access within a page of it does no harm, so the kernel can go on to its next mistake.
u64 AddressSpace::place_apart(const Allocation& request) {
  if (request.is_charged()) charge(request.device, round_up(request.bytes, kAlignment));
  const u64 bytes = round_up(request.bytes, PageTable::kPageBytes) + 2 * PageTable::kPageBytes;
  const u64 start = reserve(bytes);
  map(start, bytes, request.kind);
  return start + PageTable::kPageBytes;
}

void AddressSpace::release_apart(const Allocation& allocation) {
  if (allocation.is_charged())
    free_bytes_[allocation.device] += round_up(allocation.bytes, kAlignment);
  const u64 start = quarantine_.emplace_back(allocation.address - PageTable::kPageBytes);
  if (allocation.kind == MemoryKind::kManaged && follows_managed)
    fabric->managed.remove(start, mappings_.at(start).bytes);
  madvise(exec::host_pointer(start), mappings_.at(start).bytes, MADV_DONTNEED);
  if (quarantine_.size() <= kLongestQuarantine) return;
  unmap(quarantine_.front(), mappings_.at(quarantine_.front()).bytes);
  unreserve(quarantine_.front());
  quarantine_.pop_front();
}

void AddressSpace::back_with(u64 address, int file) {
  Mapping& mapping = mappings_.at(address);
  mapping.file = file;
  note_other_processes();
  if (mmap(exec::host_pointer(address), mapping.bytes, PROT_READ | PROT_WRITE,
           MAP_SHARED | MAP_FIXED, file, 0) == MAP_FAILED)
    fail(Status::kOutOfMemory, "the host cannot share {} bytes", mapping.bytes);
}

AddressSpace::SharedPages AddressSpace::share(u64 address) {
  const auto& [start, mapping] = *std::prev(mappings_.upper_bound(address));
  if (mapping.file < 0) {
    const int file = memfd_create("warpsim", MFD_CLOEXEC);
    bool is_copied = ftruncate(file, mapping.bytes) == 0;
    // Pages of zeros stay holes, which cost nothing.
    for (u64 offset = 0; is_copied && offset < mapping.bytes; offset += PageTable::kPageBytes) {
      const std::byte* page = exec::host_pointer(start + offset);
      const bool is_zero =
          page[0] == std::byte{} && std::memcmp(page, page + 1, PageTable::kPageBytes - 1) == 0;
      is_copied =
          is_zero || pwrite(file, page, PageTable::kPageBytes, offset) == PageTable::kPageBytes;
    }
    if (!is_copied) {
      close(file);
      fail(Status::kOutOfMemory, "the host cannot share {} bytes", mapping.bytes);
    }
    back_with(start, file);
  }
  return {mapping.file, start, mapping.bytes};
}

u64 AddressSpace::adopt(int file, u64 bytes, u32 device) {
  const u64 address = reserve(bytes);
  back_with(address, file);
  return allocate({.address = address,
                   .bytes = bytes,
                   .kind = MemoryKind::kMapped,
                   .device = device,
                   .survives_reset = true,
                   .access = Access::kIfListed,
                   .accessors = ~links::GpuSet{0}});
}

bool AddressSpace::is_private(u64 address) const {
  const MemoryKind kind = find(address)->kind;
  return kind != MemoryKind::kMapped && kind != MemoryKind::kRegistered &&
         (kind != MemoryKind::kManaged || !follows_managed) &&
         std::prev(mappings_.upper_bound(address))->second.file < 0;
}

void AddressSpace::register_host(const Allocation& request) {
  const auto next = allocations_.lower_bound(request.address);
  if (find(request.address) != nullptr ||
      (next != allocations_.end() && next->first - request.address < request.bytes)) {
    fail(Status::kAlreadyRegistered, "the range overlaps memory that the GPU already knows");
  }
  constexpr u64 kHostPage = 4 * kKiB;
  const u64 start = request.address / kHostPage * kHostPage;
  if (msync(exec::host_pointer(start), request.address + request.bytes - start, MS_ASYNC) != 0) {
    fail(Status::kInvalidValue, "the range is not the program's memory");
  }
  pages_.map(request.address, request.bytes);
}

u64 AddressSpace::allocate(Allocation request) {
  if (request.bytes > kLargestAllocation)
    fail(Status::kOutOfMemory, "{} bytes were asked for", request.bytes);
  if (request.kind == MemoryKind::kRegistered) {
    register_host(request);
  } else if (request.kind == MemoryKind::kMapped) {
    pages_.map(request.address, request.bytes);
  } else if (keeps_apart) {
    request.address = place_apart(request);
  } else if (request.bytes > kLargestShared) {
    request.address = map_pages(round_up(request.bytes, PageTable::kPageBytes), request);
  } else {
    RangeAllocator& pool = shared_pages_[{request.device, request.kind}];
    const u64 size = round_up(request.bytes, kAlignment);
    std::optional<u64> address = pool.take(size);
    if (!address) {
      pool.add(map_pages(PageTable::kPageBytes, request), PageTable::kPageBytes);
      address = pool.take(size);
    }
    request.address = *address;
  }
  request.id = ++allocations_made_;
  allocations_[request.address] = request;
  set_read_only(request.address, request.is_read_only);
  if (!request.is_on_device()) {
    ++host_allocations_;
    pages_.mark_as_host(request.address, request.bytes);
  }
  tell_fabric(request);
  if (observer != nullptr) observer->on_allocate(request);
  return request.address;
}

void AddressSpace::set_read_only(u64 address, bool is_read_only) {
  Allocation& allocation = allocations_.at(address);
  allocation.is_read_only = is_read_only;
  pages_.describe(address, allocation.bytes, allocation.id, !is_read_only);
  refresh_views(address, allocation.bytes);
}

void AddressSpace::release(u64 address) {
  const Allocation allocation = allocations_.extract(address).mapped();
  if (!allocation.is_on_device()) --host_allocations_;
  if (observer != nullptr) observer->on_release(allocation);
  if (allocation.kind == MemoryKind::kRegistered || allocation.kind == MemoryKind::kMapped) {
    unmap(address, allocation.bytes);
    if (mappings_.contains(address)) unreserve(address);
  } else if (keeps_apart) {
    release_apart(allocation);
  } else if (allocation.bytes > kLargestShared) {
    unmap_pages(address, allocation);
  } else {
    RangeAllocator& pool = shared_pages_[{allocation.device, allocation.kind}];
    pool.add(address, round_up(allocation.bytes, kAlignment));
    const u64 page = address / PageTable::kPageBytes * PageTable::kPageBytes;
    if (pool.withdraw(page, PageTable::kPageBytes)) unmap_pages(page, allocation);
  }
}

void AddressSpace::release_all(u32 device) {
  for (u32 peer = 0; peer < peers_.size(); ++peer) set_peer_access(device, peer, false);
  for (auto next = allocations_.begin(); next != allocations_.end();) {
    const Allocation& allocation = next++->second;
    if (allocation.device == device && !allocation.survives_reset) release(allocation.address);
  }
}

void AddressSpace::release_owned(u64 owner) {
  for (auto next = allocations_.begin(); next != allocations_.end();) {
    const Allocation& allocation = next++->second;
    if (allocation.owner == owner) release(allocation.address);
  }
}

void AddressSpace::charge(u32 device, s64 bytes) {
  u64& free = free_bytes_[device];
  if (bytes > static_cast<s64>(free))
    fail(Status::kOutOfMemory, "{} bytes were asked for, and the GPU has {} free", bytes, free);
  free -= bytes;
}

u64 AddressSpace::reach(u64 address) const {
  const auto is_mapped = [](const Allocation* a) {
    return a != nullptr && a->kind == MemoryKind::kMapped;
  };
  const Allocation* last = find(address);
  if (last == nullptr) return 0;
  while (is_mapped(last) && is_mapped(find(last->address + last->bytes)))
    last = find(last->address + last->bytes);
  return last->address + last->bytes - address;
}

void AddressSpace::restore_pages(u64 address, u64 bytes, u64 physical, bool is_host) {
  pages_.map_at(address, bytes, physical, is_host);
  refresh_views(address, bytes);
  restored_[address] = bytes;
}

void AddressSpace::restore(const Allocation& allocation) {
  allocations_[allocation.address] = allocation;
  set_read_only(allocation.address, allocation.is_read_only);
  tell_fabric(allocation);
  if (observer != nullptr) observer->on_allocate(allocation);
}

void AddressSpace::forget_restored() {
  for (const auto& [address, allocation] : std::exchange(allocations_, {})) {
    if (observer != nullptr) observer->on_release(allocation);
  }
  for (const auto& [address, bytes] : std::exchange(restored_, {})) unmap(address, bytes);
}

std::vector<const Allocation*> AddressSpace::overlapping(u64 address, u64 bytes) const {
  std::vector<const Allocation*> all;
  if (const Allocation* first = find(address)) all.push_back(first);
  for (auto next = allocations_.upper_bound(address);
       next != allocations_.end() && next->first < address + bytes; ++next)
    all.push_back(&next->second);
  return all;
}

const Allocation* AddressSpace::find(u64 address) const {
  auto after = allocations_.upper_bound(address);
  if (after == allocations_.begin()) return nullptr;
  const Allocation& allocation = (--after)->second;
  return address - allocation.address < allocation.bytes ? &allocation : nullptr;
}

}  // namespace warpsim::device
