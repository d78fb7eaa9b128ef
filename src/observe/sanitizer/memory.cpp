// `--sanitize memory`: accesses out of bounds, after a free, or to memory that nothing has written.
#include "device/observers.h"
#include "observe/sanitizer/uninitialised.h"

namespace warpsim::observe {
namespace {

bool is_within(const Allocations::Entry* entry, u64 address) {
  return entry != nullptr && !entry->is_heap && entry->holds(address, 1);
}

std::string place_of(const exec::Grid& grid, const Reach& reach, const Allocations::Entry* entry) {
  if (reach.space == Space::kShared) return shared_place(grid, reach.address);
  if (reach.space == Space::kLocal) {
    const u32 size = grid.kernel().functions[0].stack_bytes;
    return fmt::format("{} the thread's stack ({} bytes)", position_in(reach.address, 0, size),
                       size);
  }
  return entry != nullptr ? entry->place_of(reach.address)
                          : "which is near no allocation; is it the host's?";
}

bool is_in_shared_variable(const exec::Grid& grid, const Reach& reach) {
  const exec::Kernel& kernel = grid.kernel();
  const u64 end = reach.address + reach.bytes;
  if (reach.address >= kernel.dynamic_shared_start) return end <= grid.shared_bytes;
  for (const exec::SharedVariable& variable : kernel.shared_variables) {
    if (reach.address >= variable.offset && end <= variable.offset + variable.bytes) return true;
  }
  return false;
}

// Cooperative groups keep their state in the part that the driver reserves.
bool is_in_reserved_shared(const exec::Kernel& kernel, const Reach& reach) {
  const u32 reserved =
      kernel.dynamic_shared_start - kernel.static_shared_bytes - kernel.shared_gaps;
  return reach.address + reach.bytes <= reserved && kernel.ptx &&
         kernel.ptx->find("%reserved_smem_offset") != std::string::npos;
}

class MemorySanitizer : public Observer {
 public:
  explicit MemorySanitizer(const Setup& setup)
      : memory_(setup.memory),
        verdict_(setup),
        uninitialised_(verdict_, allocations_, setup.memory) {
    watches_execution = true;
  }

  void on_allocate(const device::Allocation& allocation) override { allocations_.add(allocation); }
  void on_release(const device::Allocation& allocation) override {
    allocations_.release(allocation);
  }
  void on_write(const Write& write) override { allocations_.write(write); }
  void on_block_start(const exec::Block& block) override { uninitialised_.start(block); }
  void on_block_end(const exec::Block& block) override { uninitialised_.end(block); }
  void on_execute(const Context& context, const MicroOp& op, LaneMask lanes) override {
    uninitialised_.execute(context, op, lanes);
  }

  void on_access(const Context& context, const MicroOp& op, const exec::Access& access,
                 LaneMask lanes, const Lanes<u64>& addresses) override {
    if (const auto reach = WarpReach::of(context, op, access, lanes, addresses)) {
      const Reach& whole = reach->whole;
      Allocations::Entry* entry =
          whole.space == Space::kGlobal ? allocations_.near(whole.address) : nullptr;
      if (is_in_bounds(context, whole, entry) &&
          uninitialised_.access_cleanly(context, *reach, lanes, addresses, entry))
        return;
    }
    for (const u32 lane : SetBits(lanes)) on_range(context, op, access, lane, addresses[lane]);
  }

  void on_range(const Context& context, const MicroOp& op, const exec::Access& access, u32 lane,
                u64 address) override {
    const Reach reach = Reach::of(context, op, access, lane, address);
    if (reach.bytes == 0 || reach.space == Space::kParameter) return;
    Allocations::Entry* entry =
        reach.space == Space::kGlobal ? allocations_.near(reach.address) : nullptr;
    if (is_in_bounds(context, reach, entry)) {
      uninitialised_.access(context, op, lane, reach, entry);
    } else {
      report(Site::of(context, op, lane), reach, entry);
    }
  }

  void on_kernel_end(const exec::Grid& grid, const Queue& /*queue*/) override {
    if (grid.fault && verdict_.is_clean()) verdict_.add_silently();
  }
  bool on_exit() override { return verdict_.conclude("memory"); }

 private:
  [[nodiscard]] bool is_in_bounds(const Context& context, const Reach& reach,
                                  const Allocations::Entry* entry) const {
    if (reach.space == Space::kShared) return is_in_shared_variable(*context.grid, reach);
    if (reach.space == Space::kGlobal) {
      return is_within(entry, reach.address) && !entry->is_freed &&
             (entry->holds(reach.address, reach.bytes) ||
              (entry->allocation.kind == device::MemoryKind::kMapped &&
               memory_.reach(reach.address) >= reach.bytes));
    }
    // With calls or `alloca`, the simulator's own check of the whole stack must do.
    const std::vector<exec::Function>& functions = context.grid->kernel().functions;
    return reach.space == Space::kParameter || functions.size() > 1 ||
           context.warp->dynamic_stack || reach.address + reach.bytes <= functions[0].stack_bytes;
  }

  void report(const Site& site, const Reach& reach, const Allocations::Entry* entry) {
    const exec::Grid& grid = site.block->grid();
    if (reach.space == Space::kShared && is_in_reserved_shared(grid.kernel(), reach)) return;
    const bool was_freed = is_within(entry, reach.address) && entry->is_freed;
    verdict_.add(was_freed ? "use after free" : "out of bounds", site,
                 [&] { return fmt::format("{}, {}", reach.text(), place_of(grid, reach, entry)); });
  }

  const device::AddressSpace& memory_;
  Verdict verdict_;
  Allocations allocations_;
  Uninitialised uninitialised_;
};

const Plugin kPlugin{"memory", std::type_identity<MemorySanitizer>{}};

}  // namespace
}  // namespace warpsim::observe
