#include "device/transfer.h"

#include <sys/mman.h>

#include <cstring>
#include <utility>

#include "config/gpu.h"

namespace warpsim::device {
namespace {

const config::Option<u32> kLatency{
    "link.latency_ns", "7000", {1, 1e9}, "What the smallest copy to or from the host takes, in ns"};
const config::Option<double> kBandwidth{
    "link.gb_per_second", "43", {0.001, 1e6}, "Between the host and the GPU, each way"};

u64 span_of(Region region, Extent extent) {
  return (extent.height - 1) * region.pitch + extent.width;
}

// Returns whether the region lies in a GPU's memory.
bool check(const AddressSpace& memory, Region region, Extent extent) {
  const Allocation* allocation = memory.find(region.address);
  if (region.address == 0) fail(Status::kInvalidValue, "a pointer is null");
  const u128 span = u128{extent.height - 1} * region.pitch + extent.width;
  if (allocation != nullptr && span > allocation->address + allocation->bytes - region.address) {
    fail(Status::kInvalidValue, "the range runs past the end of its allocation");
  }
  return allocation != nullptr && !allocation->is_on_host();
}

Time duration_of(const Device& device, u64 bytes, bool crosses_link) {
  const config::Config& config = device.config();
  const double dram_per_ns = config[gpu::kDramClock] / 1000 * 2 * config[gpu::kDramBusBits] / 8;
  const std::chrono::duration<double, std::nano> moving(
      static_cast<double>(bytes) / (crosses_link ? config[kBandwidth] : dram_per_ns));
  // Within the GPU, a kernel does the work.
  const Time latency = crosses_link
                           ? std::chrono::nanoseconds(config[kLatency])
                           : device.frequency().time_at(Cycle{} + config[exec::kLaunchCycles]);
  return latency + std::chrono::duration_cast<Time>(moving);
}

void copy_rows(Region to, Region from, Extent extent) {
  for (u64 row = 0; row < extent.height; ++row) {
    std::memmove(exec::host_pointer(to.address + row * to.pitch),
                 exec::host_pointer(from.address + row * from.pitch), extent.width);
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

}  // namespace

Command copy_command(Device& device, const AddressSpace& memory, Region to, Region from,
                     Extent extent, bool source_may_change) {
  const bool to_device = check(memory, to, extent);
  const bool within_device = check(memory, from, extent) && to_device;
  const u64 bytes = extent.width * extent.height;
  std::shared_ptr<std::vector<std::byte>> staged;
  if (source_may_change) {
    staged = std::make_shared<std::vector<std::byte>>(bytes);
    const Region packed{exec::address_of(staged->data()), extent.width};
    copy_rows(packed, std::exchange(from, packed), extent);
  }
  Command command;
  command.transfer_time = duration_of(device, within_device ? 2 * bytes : bytes, !within_device);
  command.transfer = [=, &device, keep = std::move(staged)] {
    copy_rows(to, from, extent);
    if (to_device) device.note_write(to.address, span_of(to, extent));
  };
  return command;
}

Command fill_command(Device& device, const AddressSpace& memory, Region to, u8 value,
                     Extent extent) {
  const bool on_device = check(memory, to, extent);
  Command command;
  command.transfer_time = duration_of(device, extent.width * extent.height, !on_device);
  command.transfer = [=, &device] {
    for (u64 row = 0; row < extent.height; ++row) {
      std::byte* start = exec::host_pointer(to.address + row * to.pitch);
      if (value != 0 || !on_device) {
        std::memset(start, value, extent.width);
      } else {
        zero_lazily(start, extent.width);
      }
    }
    if (on_device) device.note_write(to.address, span_of(to, extent));
  };
  return command;
}

}  // namespace warpsim::device
