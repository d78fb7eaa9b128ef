#include "driver/virtual_memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <span>

#include "common/handles.h"
#include "driver/call.h"

namespace warpsim::driver {
namespace {

constexpr u64 kPage = exec::PageTable::kPageBytes;
constexpr u64 kLargestRange = u64{1} << 46;

// Memory that lives while the program holds its handle, or a mapping of it.
struct Backing {
  CUmemAllocationProp properties;
  u64 bytes;
  void* pages;  // a shared mapping, which the program's mappings duplicate
  int file;     // kept only if the memory may be exported, else -1
  u64 holders = 1;
  u64 mappings = 0;

  [[nodiscard]] bool is_on_device() const {
    return properties.location.type == CU_MEM_LOCATION_TYPE_DEVICE;
  }
  [[nodiscard]] u32 device() const { return is_on_device() ? properties.location.id : 0; }
};

using Backings = Handles<void*, Backing, cudaErrorInvalidValue>;

struct Mapping {
  u64 bytes;
  void* backing;
  std::map<int, CUmemAccess_flags> access{};  // by device, with -1 for the host; none is absent
};

struct Layout {
  std::map<u64, u64> ranges;  // the size of each reservation
  std::map<u64, Mapping> mappings;
};

Layout& layout() {
  static auto* const instance = new Layout;
  return *instance;
}

// A device's number, or -1 for the host.
int accessor_of(Call& call, CUmemLocation location) {
  require(location.type >= CU_MEM_LOCATION_TYPE_DEVICE &&
          location.type <= CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT);
  if (location.type != CU_MEM_LOCATION_TYPE_DEVICE) return -1;
  return static_cast<int>(call.system.device(location.id).index());
}

void* reserve(u64 address, u64 bytes, int flags) {
  return mmap(pointer_to(address), bytes, PROT_NONE,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);
}

// `wanted` is a hint, with which a program extends a range that it has.
u64 reserve_aligned(u64 wanted, u64 bytes, u64 alignment) {
  if (wanted != 0 && wanted % alignment == 0) {
    void* hinted = reserve(wanted, bytes, 0);
    if (hinted == pointer_to(wanted)) return wanted;
    if (hinted != MAP_FAILED) munmap(hinted, bytes);
  }
  void* loose = reserve(0, bytes + alignment, 0);
  require(loose != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY);
  const u64 lead = round_up(exec::address_of(loose), alignment) - exec::address_of(loose);
  const u64 start = exec::address_of(loose) + lead;
  if (lead != 0) munmap(loose, lead);
  munmap(pointer_to(start + bytes), alignment - lead);
  return start;
}

// Whether reservations, which may adjoin, cover the range.
bool is_reserved(u64 address, u64 bytes) {
  while (const std::optional<Range> range = reservation_at(address)) {
    const u64 rest = range->start + range->bytes - address;
    if (bytes <= rest) return true;
    bytes -= rest;
    address += rest;
  }
  return false;
}

bool has_mappings(u64 address, u64 bytes) {
  const auto after = layout().mappings.lower_bound(address + bytes);
  if (after == layout().mappings.begin()) return false;
  const auto& [start, mapping] = *std::prev(after);
  return start + mapping.bytes > address;
}

Mapping& mapping_at(u64 address) {
  require(has_mappings(address, 1));
  return std::prev(layout().mappings.upper_bound(address))->second;
}

// The starts of the whole mappings that make up a range.
std::vector<u64> mappings_in(u64 address, u64 bytes) {
  std::vector<u64> starts;
  for (u64 done = 0; done != bytes || starts.empty();) {
    const auto mapping = layout().mappings.find(address + done);
    require(mapping != layout().mappings.end() && mapping->second.bytes <= bytes - done);
    starts.push_back(mapping->first);
    done += mapping->second.bytes;
  }
  return starts;
}

// Kernels and copies can reach a mapping while anything has access to it.
void set_access(Call& call, u64 start, std::map<int, CUmemAccess_flags> access) {
  Mapping& mapping = layout().mappings.at(start);
  std::erase_if(access, [](const auto& entry) { return entry.second == CUmemAccess_flags{}; });
  if (mapping.access.empty() && !access.empty()) {
    call.system.memory().allocate(
        {.address = start,
         .bytes = mapping.bytes,
         .kind = device::MemoryKind::kMapped,
         .device = Backings::all()[mapping.backing].device(),
         .survives_reset = true,
         .is_backed_by_host = !Backings::all()[mapping.backing].is_on_device(),
         .access = device::Access::kIfListed});
  } else if (!mapping.access.empty() && access.empty()) {
    call.system.memory().release(start);
  }
  const auto may_write = [](const auto& entry) {
    return entry.second == CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
  };
  if (!access.empty()) {
    links::GpuSet accessors = 0;
    for (const auto& [device, flags] : access) accessors |= links::set_of(device);
    call.system.memory().set_read_only(start, std::ranges::none_of(access, may_write));
    call.system.memory().set_accessors(start, accessors);
  }
  mapping.access = std::move(access);
}

// Takes over `file`.
CUmemGenericAllocationHandle add_backing(Call& call, const CUmemAllocationProp& properties,
                                         int file, u64 bytes) {
  Backing backing{properties, bytes, mmap(nullptr, bytes, PROT_NONE, MAP_SHARED, file, 0), file};
  const bool is_kept =
      backing.pages != MAP_FAILED && properties.requestedHandleTypes != CU_MEM_HANDLE_TYPE_NONE;
  if (!is_kept) close(std::exchange(backing.file, -1));
  require(backing.pages != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY);
  if (backing.is_on_device()) call.system.memory().charge(backing.device(), bytes);
  return exec::address_of(Backings::all().add(backing));
}

void free_if_unused(Call& call, void* handle) {
  const Backing& backing = Backings::all()[handle];
  if (backing.holders + backing.mappings != 0) return;
  munmap(backing.pages, backing.bytes);
  if (backing.file >= 0) close(backing.file);
  if (backing.is_on_device()) call.system.memory().charge(backing.device(), -backing.bytes);
  Backings::all().remove(handle);
}

Backing& held(CUmemGenericAllocationHandle handle) {
  Backing& backing = Backings::all()[pointer_to(handle)];
  require(backing.holders != 0);
  return backing;
}

void require_room(Call& call, const CUmemAllocationProp& properties, u64 bytes) {
  require(properties.type == CU_MEM_ALLOCATION_TYPE_PINNED && bytes != 0 && bytes % kPage == 0);
  const int device = accessor_of(call, properties.location);
  require(bytes <= (device < 0 ? kLargestRange : call.system.memory().free_bytes(device)),
          CUDA_ERROR_OUT_OF_MEMORY);
}

void require_file_handle(CUmemAllocationHandleType type) {
  if (type != CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR)
    fail(Status::kNotSimulated, "memory can be shared only as a file descriptor");
}

}  // namespace

std::optional<Range> reservation_at(u64 address) {
  const auto after = layout().ranges.upper_bound(address);
  if (after == layout().ranges.begin()) return std::nullopt;
  const auto [start, bytes] = *std::prev(after);
  return address - start < bytes ? std::optional(Range{start, bytes}) : std::nullopt;
}

}  // namespace warpsim::driver

using namespace warpsim;
using namespace warpsim::driver;

CUresult cuMemGetAllocationGranularity(size_t* bytes, const CUmemAllocationProp* properties,
                                       CUmemAllocationGranularity_flags which) {
  return locked([=](Call& call) {
    require(which <= CU_MEM_ALLOC_GRANULARITY_RECOMMENDED);
    accessor_of(call, output(properties).location);
    output(bytes) = kPage;
  });
}

CUresult cuMemAddressReserve(CUdeviceptr* address, size_t bytes, size_t alignment,
                             CUdeviceptr wanted, unsigned long long flags) {
  return locked([=](Call&) {
    require(address != nullptr && flags == 0 && bytes != 0 && bytes % kPage == 0 &&
            (alignment & (alignment - 1)) == 0);
    require(bytes <= kLargestRange && alignment <= kLargestRange, CUDA_ERROR_OUT_OF_MEMORY);
    *address = reserve_aligned(wanted, bytes, std::max(alignment, kPage));
    layout().ranges[*address] = bytes;
  });
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t bytes) {
  return locked([=](Call&) {
    const auto range = layout().ranges.find(address);
    require(range != layout().ranges.end() && range->second == bytes &&
            !has_mappings(address, bytes));
    munmap(pointer_to(address), bytes);
    layout().ranges.erase(range);
  });
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t bytes,
                     const CUmemAllocationProp* properties, unsigned long long flags) {
  return locked([=](Call& call) {
    require(handle != nullptr && flags == 0);
    require_room(call, output(properties), bytes);
    if (properties->requestedHandleTypes != CU_MEM_HANDLE_TYPE_NONE)
      require_file_handle(properties->requestedHandleTypes);
    const int file = memfd_create("warpsim", MFD_CLOEXEC);
    if (ftruncate(file, static_cast<off_t>(bytes)) != 0) {
      close(file);
      pass_on(CUDA_ERROR_OUT_OF_MEMORY);
    }
    *handle = add_backing(call, *properties, file, bytes);
  });
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  return locked([=](Call& call) {
    --held(handle).holders;
    free_if_unused(call, pointer_to(handle));
  });
}

CUresult cuMemRetainAllocationHandle(CUmemGenericAllocationHandle* handle, void* address) {
  return locked([=](Call&) {
    void* backing = mapping_at(exec::address_of(address)).backing;
    output(handle) = exec::address_of(backing);
    ++Backings::all()[backing].holders;
  });
}

CUresult cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp* properties,
                                                CUmemGenericAllocationHandle handle) {
  return locked([=](Call&) { output(properties) = held(handle).properties; });
}

CUresult cuMemExportToShareableHandle(void* shareable, CUmemGenericAllocationHandle handle,
                                      CUmemAllocationHandleType type, unsigned long long flags) {
  return locked([=](Call& call) {
    require(shareable != nullptr && flags == 0 && held(handle).file >= 0);
    require_file_handle(type);
    call.system.memory().note_other_processes();
    const int file = *static_cast<int*>(shareable) = dup(held(handle).file);
    require(file >= 0, CUDA_ERROR_OPERATING_SYSTEM);
  });
}

// The importer takes the memory to be on its current device.
CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle* handle, void* shareable,
                                        CUmemAllocationHandleType type) {
  return locked([=](Call& call) {
    require_file_handle(type);
    const int file = static_cast<int>(exec::address_of(shareable));
    // Only a file in memory has seals to ask for.
    require(handle != nullptr && fcntl(file, F_GET_SEALS) >= 0);
    const u64 bytes = lseek(file, 0, SEEK_END);
    const CUmemAllocationProp properties{
        CU_MEM_ALLOCATION_TYPE_PINNED,
        type,
        {CU_MEM_LOCATION_TYPE_DEVICE, static_cast<int>(selected_device(call).index())}};
    require_room(call, properties, bytes);
    call.system.memory().note_other_processes();
    *handle = add_backing(call, properties, fcntl(file, F_DUPFD_CLOEXEC, 0), bytes);
  });
}

CUresult cuMemMap(CUdeviceptr address, size_t bytes, size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long flags) {
  return locked([=](Call&) {
    Backing& backing = held(handle);
    require(flags == 0 && bytes != 0 && (address | bytes) % kPage == 0 &&
            is_reserved(address, bytes) && !has_mappings(address, bytes));
    require(offset == 0 && bytes == backing.bytes, CUDA_ERROR_NOT_SUPPORTED);
    // With an old size of 0, this makes a second view of the same pages.
    void* view =
        mremap(backing.pages, 0, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, pointer_to(address));
    require(view != MAP_FAILED && mprotect(view, bytes, PROT_READ | PROT_WRITE) == 0,
            CUDA_ERROR_OUT_OF_MEMORY);
    layout().mappings[address] = {bytes, pointer_to(handle)};
    ++backing.mappings;
  });
}

CUresult cuMemUnmap(CUdeviceptr address, size_t bytes) {
  return locked([=](Call& call) {
    call.system.wait_for_all();
    for (const u64 start : mappings_in(address, bytes)) {
      set_access(call, start, {});
      const Mapping mapping = layout().mappings.extract(start).mapped();
      reserve(start, mapping.bytes, MAP_FIXED);
      --Backings::all()[mapping.backing].mappings;
      free_if_unused(call, mapping.backing);
    }
  });
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t bytes, const CUmemAccessDesc* grants,
                        size_t count) {
  return locked([=](Call& call) {
    require(grants != nullptr && count != 0);
    std::map<int, CUmemAccess_flags> changes;
    for (const auto& [location, flags] : std::span(grants, count)) {
      require(flags <= CU_MEM_ACCESS_FLAGS_PROT_READ ||
              flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
      changes[accessor_of(call, location)] = flags;
    }
    for (const u64 start : mappings_in(address, bytes)) {
      std::map<int, CUmemAccess_flags> access = changes;
      access.insert(mapping_at(start).access.begin(), mapping_at(start).access.end());
      set_access(call, start, std::move(access));
    }
  });
}

CUresult cuMemGetAccess(unsigned long long* flags, const CUmemLocation* location,
                        CUdeviceptr address) {
  return locked([=](Call& call) {
    const auto& access = mapping_at(address).access;
    const auto found = access.find(accessor_of(call, output(location)));
    output(flags) = found == access.end() ? CU_MEM_ACCESS_FLAGS_PROT_NONE : found->second;
  });
}
