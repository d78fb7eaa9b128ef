// `--sanitize memory`: accesses out of bounds, after a free, or to memory that nothing has written.
#include "device/observers.h"
#include "observe/sanitizer/uninitialised.h"

namespace warpsim::observe {
namespace {

constexpr std::string_view kOutOfBounds = "out of bounds";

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
      : memory_(setup.memory), uninitialised_(verdict_, allocations_, setup.memory) {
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
    for (const u32 lane : SetBits(lanes)) on_range(context, op, access, lane, addresses[lane]);
  }

  void on_range(const Context& context, const MicroOp& op, const exec::Access& access, u32 lane,
                u64 address) override {
    const Reach reach = Reach::of(context, op, access, lane, address);
    if (reach.bytes == 0) return;
    const Site site = Site::of(context, op, lane);
    Allocations::Entry* entry = nullptr;
    bool is_good = false;
    if (reach.space == Space::kGlobal) {
      entry = allocations_.near(reach.address);
      is_good = check_global(site, reach, entry);
    } else if (reach.space == Space::kShared) {
      is_good = check_shared(site, reach);
    } else if (reach.space == Space::kLocal) {
      is_good = check_local(context, site, reach);
    }
    if (is_good) uninitialised_.access(context, op, lane, reach, entry);
  }

  void on_kernel_end(const exec::Grid& grid, const Queue& /*queue*/) override {
    if (grid.fault && verdict_.is_clean()) verdict_.add_silently();
  }
  bool on_exit() override { return verdict_.conclude("memory"); }

 private:
  bool check_global(const Site& site, const Reach& reach, const Allocations::Entry* entry) {
    const bool is_inside = entry != nullptr && !entry->is_heap && entry->holds(reach.address, 1);
    if (is_inside && !entry->is_freed &&
        (entry->holds(reach.address, reach.bytes) ||
         (entry->allocation.kind == device::MemoryKind::kMapped &&
          memory_.reach(reach.address) >= reach.bytes)))
      return true;
    verdict_.add(is_inside && entry->is_freed ? "use after free" : kOutOfBounds, site, [&] {
      return fmt::format("{}, {}", reach.text(),
                         entry != nullptr ? entry->place_of(reach.address)
                                          : "which is near no allocation; is it the host's?");
    });
    return false;
  }

  bool check_shared(const Site& site, const Reach& reach) {
    const exec::Grid& grid = site.block->grid();
    if (is_in_shared_variable(grid, reach)) return true;
    if (is_in_reserved_shared(grid.kernel(), reach)) return false;
    verdict_.add(kOutOfBounds, site,
                 [&] { return reach.text() + ", " + shared_place(grid, reach.address); });
    return false;
  }

  // With calls or `alloca`, the simulator's own check of the whole stack must do.
  bool check_local(const Context& context, const Site& site, const Reach& reach) {
    const std::vector<exec::Function>& functions = context.grid->kernel().functions;
    const u32 size = functions[0].stack_bytes;
    if (functions.size() > 1 || context.warp->dynamic_stack || reach.address + reach.bytes <= size)
      return true;
    verdict_.add(kOutOfBounds, site, [&] {
      return fmt::format("{}, {} the thread's stack ({} bytes)", reach.text(),
                         position_in(reach.address, 0, size), size);
    });
    return false;
  }

  const device::AddressSpace& memory_;
  Verdict verdict_;
  Allocations allocations_;
  Uninitialised uninitialised_;
};

const Plugin kPlugin{"memory", std::type_identity<MemorySanitizer>{}};

}  // namespace
}  // namespace warpsim::observe
