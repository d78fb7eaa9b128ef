#include "device/transfer.h"

#include <sys/mman.h>

#include <cstring>
#include <utility>

#include "base/log.h"
#include "device/transfer_time.h"

namespace warpsim::device {
namespace {

u128 span_of(Region region, Extent extent) {
  return u128{extent.depth - 1} * region.slice_pitch + u128{extent.height - 1} * region.pitch +
         extent.width;
}

u64 bytes_in(Extent extent) { return extent.width * extent.height * extent.depth; }

// `row` counts through all slices.
std::byte* start_of(Region region, Extent extent, u64 row) {
  return exec::host_pointer(region.address + row / extent.height * region.slice_pitch +
                            row % extent.height * region.pitch);
}

// Returns whether the region lies in a GPU's memory.
bool check(const AddressSpace& memory, Region region, Extent extent) {
  const Allocation* allocation = memory.find(region.address);
  if (region.address == 0) fail(Status::kInvalidValue, "a pointer is null");
  if (allocation != nullptr && span_of(region, extent) > memory.reach(region.address)) {
    fail(Status::kInvalidValue, "the range runs past the end of its allocation");
  }
  return allocation != nullptr && !allocation->is_on_host();
}

bool check_target(const AddressSpace& memory, Region region, Extent extent) {
  const Allocation* allocation = memory.find(region.address);
  if (allocation != nullptr && allocation->is_read_only)
    fail(Status::kInvalidValue, "the target is read-only");
  return check(memory, region, extent);
}

// A queued transfer's memory may be freed in another stream before it runs. On hardware that is a
// fault, and here it must not harm the host.
class Operand {
 public:
  Operand(const AddressSpace& memory, u64 address)
      : memory_(&memory), address_(address), id_(id_now()) {}

  [[nodiscard]] bool is_still_there(Device& device) const {
    if (id_ == 0 || id_ == id_now()) return true;
    device.fault = Error(Status::kIllegalAddress,
                         fmt::format("a copy or a fill uses {:#x}, which was freed", address_));
    log::error(device.fault->what());
    return false;
  }

 private:
  [[nodiscard]] u64 id_now() const {
    const Allocation* allocation = memory_->find(address_);
    return allocation == nullptr ? 0 : allocation->id;
  }

  const AddressSpace* memory_;
  u64 address_;
  u64 id_;
};

void copy_rows(Region to, Region from, Extent extent) {
  for (u64 row = 0; row < extent.height * extent.depth; ++row)
    std::memmove(start_of(to, extent, row), start_of(from, extent, row), extent.width);
}

void tell_observer(const AddressSpace& memory, Region to, Region from, Extent extent) {
  if (memory.observer == nullptr) return;
  for (u64 row = 0; row < extent.height * extent.depth; ++row) {
    memory.observer->on_write({exec::address_of(start_of(to, extent, row)),
                               exec::address_of(start_of(from, extent, row)), extent.width, true});
  }
}

// Whole pages go back to the host, which zeroes them again only if they are touched.
void zero_lazily(std::byte* start, u64 bytes) {
  constexpr u64 kPage = exec::PageTable::kPageBytes;
  const u64 head =
      std::min(round_up(exec::address_of(start), kPage) - exec::address_of(start), bytes);
  u64 pages = (bytes - head) / kPage * kPage;
  if (pages != 0 && madvise(start + head, pages, MADV_DONTNEED) != 0) pages = 0;
  std::memset(start, 0, head);
  std::memset(start + head + pages, 0, bytes - head - pages);
}

void repeat(std::span<const std::byte> pattern, std::byte* start, u64 bytes) {
  u64 filled = std::min<u64>(pattern.size(), bytes);
  std::memcpy(start, pattern.data(), filled);
  for (; filled < bytes; filled *= 2)
    std::memcpy(start + filled, start, std::min(filled, bytes - filled));
}

}  // namespace

Command copy_command(Device& device, const AddressSpace& memory, Region to, Region from,
                     Extent extent, Afterwards host) {
  const bool to_device = check_target(memory, to, extent);
  check(memory, from, extent);
  const u64 bytes = bytes_in(extent);
  Transfer transfer{.traffic = {to.address, from.address, bytes}};
  plan_transfer(transfer, device, host == Afterwards::kWaits);
  std::shared_ptr<std::vector<std::byte>> staged;
  if (host == Afterwards::kChangesSource) {
    staged = std::make_shared<std::vector<std::byte>>(bytes);
    const Region packed{exec::address_of(staged->data()), extent.width,
                        extent.width * extent.height};
    copy_rows(packed, std::exchange(from, packed), extent);
  }
  transfer.writes_to_host = !to_device;
  const Operand target(memory, to.address);
  const Operand source(memory, from.address);
  transfer.perform = [=, &device, &memory, keep = std::move(staged)] {
    if (!target.is_still_there(device) || !source.is_still_there(device)) return;
    copy_rows(to, from, extent);
    tell_observer(memory, to, from, extent);
    if (to_device) device.note_write(to.address, span_of(to, extent));
  };
  return {.work = std::move(transfer)};
}

Command fill_command(Device& device, const AddressSpace& memory, Region to,
                     std::span<const std::byte> pattern, Extent extent) {
  const bool on_device = check_target(memory, to, extent);

  const bool is_zero = on_device && std::ranges::count(pattern, std::byte{}) == std::ssize(pattern);
  Transfer transfer{.traffic = {to.address, 0, bytes_in(extent)}};
  std::memcpy(&transfer.traffic.pattern, pattern.data(), std::min(pattern.size(), sizeof(u32)));
  plan_transfer(transfer, device, false);
  const Operand target(memory, to.address);
  transfer.perform = [=, &device, &memory, kept = std::vector(pattern.begin(), pattern.end())] {
    if (!target.is_still_there(device)) return;
    // Pages that have other views keep their contents when they go back to the host.
    const bool is_lazy = is_zero && memory.is_private(to.address);
    for (u64 row = 0; row < extent.height * extent.depth; ++row) {
      if (is_lazy) {
        zero_lazily(start_of(to, extent, row), extent.width);
      } else {
        repeat(kept, start_of(to, extent, row), extent.width);
      }
    }
    tell_observer(memory, to, {}, extent);
    if (on_device) device.note_write(to.address, span_of(to, extent));
  };
  return {.work = std::move(transfer)};
}

}  // namespace warpsim::device
