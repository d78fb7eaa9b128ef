// All memory that kernels can reach. It is the host's own, so a pointer works on both sides, and it
// is reserved rather than committed, so a GPU costs only what the program touches.
#pragma once

#include <deque>
#include <map>
#include <vector>

#include "device/peer_views.h"
#include "device/range_allocator.h"
#include "exec/memory/page_table.h"
#include "exec/observer.h"
#include "links/node.h"

namespace warpsim::device {

enum class MemoryKind : u8 {
  kDevice,
  kMapped,    // whole pages that the caller has mapped, and has paid for with `charge`
  kInternal,  // a module's variables, or the heap
  kManaged,
  kPinned,
  kRegistered,  // the program's own
  kHeapBlock,   // from a kernel's `malloc`; only observers see these
};

// Which other GPUs can reach a GPU's memory.
enum class Access : u8 {
  kAsTheirOwn,  // The API moves it to where it is used, as OpenCL does.
  kIfPeer,      // those that have enabled peer access
  kIfListed,    // those among its `accessors`
};

struct Allocation {
  u64 address = 0;
  u64 bytes = 0;
  MemoryKind kind = MemoryKind::kDevice;
  u32 device = 0;
  u32 flags = 0;  // the API's
  bool survives_reset = false;
  u64 owner = 0;  // the API's context
  u64 id = 0;     // never used twice
  bool is_read_only = false;
  bool has_synchronous_copies = false;  // the API's
  bool is_paid_by_owner = false;   // of whole pages: with `charge`, for as long as it is in use
  bool is_backed_by_host = false;  // of kMapped
  Access access = Access::kAsTheirOwn;
  links::GpuSet accessors = 0;

  // It stays in its device's memory, whichever GPU uses it.
  [[nodiscard]] bool is_tied() const { return is_on_device() && access != Access::kAsTheirOwn; }
  [[nodiscard]] bool is_on_device() const { return kind <= MemoryKind::kInternal; }
  [[nodiscard]] bool is_charged() const { return is_on_device() && !is_paid_by_owner; }
  [[nodiscard]] bool is_on_host() const { return kind >= MemoryKind::kPinned; }
};

class AddressSpace {
 public:
  // The memory of each device.
  explicit AddressSpace(std::vector<u64> capacities, links::Fabric* fabric = nullptr)
      : fabric(fabric),
        views_(pages_, capacities.size()),
        peers_(capacities.size()),
        free_bytes_(std::move(capacities)) {}
  AddressSpace(const AddressSpace&) = delete;
  ~AddressSpace();

  // `request.address` is ignored, unless the memory is kMapped or kRegistered. Throws.
  u64 allocate(Allocation request);
  void release(u64 address);
  // All of this device's, as a reset does.
  void release_all(u32 device);
  void release_owned(u64 owner);
  // Takes from a device's free memory, or if negative gives back. Throws.
  void charge(u32 device, s64 bytes);

  // The whole pages around an allocation, as a file that another process can map.
  struct SharedPages {
    int file;
    u64 address;
    u64 bytes;
  };
  SharedPages share(u64 address);
  // Maps such a file as one kMapped allocation, and takes it over. Both throw.
  u64 adopt(int file, u64 bytes, u32 device);
  // Some memory is, or may become, another process's too.
  void note_other_processes();
  // Whether only this range reaches these bytes.
  [[nodiscard]] bool is_private(u64 address) const;

  // For a replay, which has no other memory: pages that the caller has reserved, and then the
  // allocations in them.
  void restore_pages(u64 address, u64 bytes, u64 physical, bool is_host);
  void restore(const Allocation& allocation);
  void forget_restored();
  [[nodiscard]] bool is_restored() const { return !restored_.empty(); }

  void set_synchronous_copies(u64 address, bool is_set) {
    allocations_.at(address).has_synchronous_copies = is_set;
  }
  void set_read_only(u64 address, bool is_read_only);
  void set_accessors(u64 address, links::GpuSet accessors);
  // Whether `device` can reach what `peer` has allocated with Access::kIfPeer.
  void set_peer_access(u32 device, u32 peer, bool is_enabled);
  [[nodiscard]] bool may_access(u32 device, const Allocation& allocation) const {
    return (accessors_of(allocation) >> device & 1) != 0;
  }

  // The allocation that holds this byte, or null.
  [[nodiscard]] const Allocation* find(u64 address) const;
  // Those that hold any byte of the range.
  [[nodiscard]] std::vector<const Allocation*> overlapping(u64 address, u64 bytes) const;
  // The bytes from here to the end of the allocation, or of kMapped ones that adjoin.
  [[nodiscard]] u64 reach(u64 address) const;
  // Whether there is any that both the host and the devices can reach.
  [[nodiscard]] bool has_host_memory() const { return host_allocations_ != 0; }
  [[nodiscard]] u64 free_bytes(u32 device) const { return free_bytes_[device]; }
  [[nodiscard]] const exec::PageTable& pages() const { return pages_; }
  // What one GPU can reach of them.
  [[nodiscard]] const exec::PageTable& pages_of(u32 device) const { return views_.of(device); }

  // For the sanitizer: each allocation lies far from all others, between pages that are nobody's,
  // and a freed one's addresses are not soon used again.
  bool keeps_apart = false;
  observe::Observer* observer = nullptr;
  links::Fabric* const fabric;   // or null
  bool follows_managed = false;  // The fabric keeps track of where such memory is.
  bool hides_faults = false;     // It does not, though launches are timed.

 private:
  // Whole pages from the host.
  struct Mapping {
    void* reservation;
    u64 bytes;
    int file = -1;  // once they are shared
  };

  u64 reserve(u64 bytes);
  void unreserve(u64 address);
  void back_with(u64 address, int file);
  u64 map_pages(u64 bytes, const Allocation& purpose);
  void unmap_pages(u64 address, const Allocation& purpose);
  void map(u64 address, u64 bytes, MemoryKind kind);
  void unmap(u64 address, u64 bytes);
  void refresh_views(u64 address, u64 bytes);
  void tell_fabric(const Allocation& allocation);
  [[nodiscard]] links::GpuSet accessors_of(const Allocation& allocation) const;
  void register_host(const Allocation& request);
  [[nodiscard]] u64 slack() const;
  u64 place_apart(const Allocation& request);
  void release_apart(const Allocation& allocation);

  exec::PageTable pages_;
  PeerViews views_;
  std::vector<links::GpuSet> peers_;  // by device: those that have enabled access to it
  std::vector<u64> free_bytes_;
  std::map<u64, Allocation> allocations_;
  u64 allocations_made_ = 0;
  u64 host_allocations_ = 0;
  std::map<u64, Mapping> mappings_;
  // Small allocations share pages, as on hardware. By device and kind.
  std::map<std::pair<u32, MemoryKind>, RangeAllocator> shared_pages_;
  std::map<u64, u64> restored_;  // the sizes of ranges of pages
  std::deque<u64> quarantine_;   // mappings that were kept apart, oldest first
};

}  // namespace warpsim::device
