#include "device/transfer_time.h"

#include <algorithm>

#include "config/gpu.h"
#include "exec/trace.h"
#include "links/fabric.h"

namespace warpsim::device {
namespace {

using config::Option;
using links::from_nanoseconds;
using links::kHost;
using links::Node;

constexpr config::Range kRates{0.001, 1e6};

const Option<u32> kLatency{"link.latency_ns",
                           "7000",
                           {1, 1e9},
                           "What the smallest copy to or from the host takes with the wait for it"};
const Option<u32> kQueuedLatency{"link.queued_latency_ns",
                                 "3456",
                                 {1, 1e9},
                                 "The same for one that is only queued, or a peer's"};
const Option<double> kStageIn{"host.stage_in_gb_per_second", "11.4", kRates,
                              "How fast the host moves pageable memory to the driver's buffers"};
const Option<double> kStageOut{"host.stage_out_gb_per_second", "10.5", kRates,
                               "How fast it moves from those to pageable memory"};
const Option<double> kLongStageIn{"host.long_stage_in_gb_per_second", "4.8", kRates,
                                  "The former, for what a copy has beyond host.cache_size"};
const Option<double> kLongStageOut{"host.long_stage_out_gb_per_second", "11.3", kRates,
                                   "The latter, likewise"};
const Option<Bytes> kHostCache{
    "host.cache_size", "16MiB", {0, 1e12}, "What of a pageable copy the host's caches can hold"};

// The link carries one of these while the host fills the next.
constexpr u64 kStagingBytes = kMiB;

// Managed memory counts as the GPU's own.
Node place_of(u64 address, const Device& device) {
  const Allocation* allocation = device.memory().find(address);
  if (allocation == nullptr || allocation->is_on_host() || allocation->is_backed_by_host)
    return kHost;
  return static_cast<Node>(allocation->is_tied() ? allocation->device : device.index());
}

Time staging_time(const config::Config& config, u64 bytes, bool is_inward) {
  const u64 cached = std::min(bytes, config[kHostCache].count);
  return from_nanoseconds(static_cast<double>(cached) / config[is_inward ? kStageIn : kStageOut] +
                          static_cast<double>(bytes - cached) /
                              config[is_inward ? kLongStageIn : kLongStageOut]);
}

Time dram_time(const config::Config& config, u64 bytes) {
  const double bytes_per_ns = config[gpu::kDramClock] / 1000 * 2 * config[gpu::kDramBusBits] / 8;
  return from_nanoseconds(static_cast<double>(bytes) / bytes_per_ns);
}

// One engine serves each direction of the host's link, and the others all else.
Time& engine_for(const Transfer& transfer, Device& device) {
  std::span engines(device.copy_engines_free);
  const std::optional<Transfer::Way>& way = transfer.way;
  if (way && (way->from == kHost || way->to == kHost))
    return engines[way->from == kHost ? 0 : 1 % engines.size()];
  return *std::ranges::min_element(engines.size() > 2 ? engines.subspan(2) : engines);
}

void charge_energy(const Transfer& transfer, Time end, Device& device) {
  static const Counter* const kReads[] = {&Counter::named("dram.read_bytes"),
                                          &Counter::named("l2.read_sectors")};
  static const Counter* const kWrites[] = {&Counter::named("dram.write_bytes"),
                                           &Counter::named("l2.write_sectors")};
  constexpr u64 kSamples = 4;
  EnergyMeter* const meter = device.energy_meter();
  if (meter == nullptr || device.fault) return;
  const auto [to, from, bytes, pattern] = transfer.traffic;
  Counts counts;
  exec::ToggleCounts toggles;
  for (const auto& [address, counters] : {std::pair(to, kWrites), std::pair(from, kReads)}) {
    if (place_of(address, device) != static_cast<Node>(device.index())) continue;
    counts[*counters[0]] = bytes;
    counts[*counters[1]] = bytes / exec::kSectorBytes;
    // A fill repeats itself, so nothing toggles.
    for (u64 i = 0; from != 0 && i < kSamples; ++i)
      toggles.note_sector(device.memory().pages(), address + bytes / kSamples * i, 1);
  }
  meter->add(end - transfer.duration, end,
             meter->model.energy_of(counts, toggles, {}).dynamic_joules());
}

}  // namespace

void plan_transfer(Transfer& transfer, const Device& device, bool is_awaited) {
  const config::Config& config = device.config();
  const AddressSpace& memory = device.memory();
  const auto [to, from, bytes, pattern] = transfer.traffic;
  const Node target = place_of(to, device);
  const bool is_fill = from == 0;
  Node source = is_fill ? static_cast<Node>(device.index()) : place_of(from, device);
  if (source == target && target != kHost) {
    transfer.is_within_device = true;
    transfer.duration = dram_time(config, is_fill ? bytes : 2 * bytes);
    return;
  }
  // A copy within the host takes as long as one from the GPU would.
  const bool is_within_host = source == target;
  if (is_within_host) source = static_cast<Node>(device.index());
  const bool via_host = source != kHost && target != kHost && !is_fill &&
                        !memory.may_access(source, *memory.find(to)) &&
                        !memory.may_access(target, *memory.find(from));
  const links::Network& network = memory.fabric->network;
  transfer.duration = network.copy_time(source, target, bytes, via_host);
  if (!is_within_host) transfer.way = {source, target, via_host};
  if (memory.find(to) == nullptr || (!is_fill && memory.find(from) == nullptr)) {
    const Time last_piece = network.copy_time(source, target, std::min(bytes, kStagingBytes));
    transfer.duration =
        std::max(transfer.duration, staging_time(config, bytes, target != kHost) + last_piece);
  }
  transfer.duration += std::chrono::nanoseconds(
      is_awaited || via_host ? config[kLatency]
                             : std::min(config[kLatency], config[kQueuedLatency]));
}

Time run_transfer(Transfer& transfer, Time earliest, Device& device) {
  links::Fabric& fabric = *device.memory().fabric;
  const auto gpu = static_cast<Node>(device.index());
  const auto [to, from, bytes, pattern] = transfer.traffic;
  const bool is_managed = fabric.managed.holds(to) || fabric.managed.holds(from);
  if (is_managed) fabric.managed.look_at_host();
  if (transfer.prefetch_to) {
    const Time end = fabric.managed.prefetch(earliest, gpu, to, bytes, *transfer.prefetch_to).end;
    transfer.duration = end - earliest;
    return end;
  }
  Time end = earliest;
  if (transfer.duration != Time{}) {
    Time& engine_free = engine_for(transfer, device);
    const Time start = std::max(engine_free, earliest);
    if (const std::optional<Transfer::Way> way = transfer.way) {
      links::Network& network = fabric.network;
      transfer.duration += network.book_copy(start, way->from, way->to, bytes, way->via_host) -
                           start - network.copy_time(way->from, way->to, bytes, way->via_host);
    }
    end = engine_free = start + transfer.duration;
  }
  // What it holds goes now, since events may keep the command for long.
  std::exchange(transfer.perform, nullptr)();
  if (is_managed) fabric.managed.claim(gpu, to, bytes, true);
  if (bytes != 0) charge_energy(transfer, end, device);
  return end;
}

Command prefetch_command(u64 address, u64 bytes, Node to) {
  return {.work = Transfer{.traffic = {address, 0, bytes}, .prefetch_to = to}};
}

}  // namespace warpsim::device
