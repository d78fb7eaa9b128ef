#include "timing/system/far_accesses.h"

#include "links/fabric.h"
#include "timing/memory/sectors.h"

namespace warpsim::timing {
namespace {

using links::kChunkBytes;
using links::kPageBytes;
using links::Network;

struct LinkCounters {
  Counter in_bytes;
  Counter out_bytes;
  Counter in_time;
  Counter out_time;
};

const LinkCounters kPcie{
    {"link.in_bytes", "bytes", "Brought by loads and atomics over the link to the host"},
    {"link.out_bytes", "bytes", "Sent by stores and atomics over the link to the host"},
    {"link.in_ps", "picoseconds", "For which the former took that link"},
    {"link.out_ps", "picoseconds", "For which the latter took that link"}};
const LinkCounters kNvlink{
    {"nvlink.in_bytes", "bytes", "Brought from peers by loads and atomics"},
    {"nvlink.out_bytes", "bytes", "Sent to peers by stores and atomics"},
    {"nvlink.in_ps", "picoseconds", "For which the former took the GPU's NVLink"},
    {"nvlink.out_ps", "picoseconds", "For which the latter and the loads' requests took it"}};

const Counter kFarCycles{"memory.far_cycles", "request cycles",
                         "For which requests were under way on either link"};
const Counter kFaults{"managed.faults", "faults", "That the driver served, each for a chunk"};
const Counter kFaultCycles{"managed.fault_cycles", "cycles", "For which it was busy with them"};
const Counter kMigrated{"managed.migrated_bytes", "bytes", "That those brought to the GPU"};
const Counter kEvicted{"managed.evicted_bytes", "bytes", "That went to the host to make room"};
const Counter kHostSectors{"uncertain.host_sectors", "sectors",
                           "Accessed in the host's memory, or after a page fault"};

bool writes(const Request& request) { return request.kind != RequestKind::kRead; }

}  // namespace

// A request has only the low bits of its physical address.
u64 FarAccesses::physical_of(const Request& request) const {
  const u64 whole = pages_.translate_page(request.access.virtual_address());
  return static_cast<u32>(whole / exec::kLineBytes) == request.access.line
             ? whole
             : u64{request.access.line} * exec::kLineBytes;
}

void FarAccesses::take(std::span<const TimedRequest> requests, Cycle end, Cycles l2_trip) {
  window_end_ = end;
  l2_trip_ = l2_trip;
  for (const auto& [at, request, bytes, is_translated] : requests) {
    const u64 physical = physical_of(request);
    std::optional<links::Node> home = fabric_->homes.of(physical / kPageBytes);
    if (home == links::kManaged) {
      const bool is_on_its_way = service_ && service_->chunk / kPageBytes == physical / kPageBytes;
      home = fabric_->managed.place_for(gpu_, physical, writes(request));
      if (is_on_its_way && home == gpu_) home.reset();
    }
    if (home) {
      send(at, request, *home);
      continue;
    }
    site.count(kHostSectors, request.grid, count_of(request.access.sectors));
    faulted_[physical / kChunkBytes * kChunkBytes].push_back(request);
    if (!service_) start_service(at);
  }
}

void FarAccesses::send(Cycle now, const Request& request, links::Node home) {
  if (home == gpu_)
    return outcomes_.push({std::max(now, window_end_), outcomes_made_++, request, false});
  const Network::Packet packet = request.kind == RequestKind::kRead     ? Network::Packet::kRead
                                 : request.kind == RequestKind::kAtomic ? Network::Packet::kAtomic
                                                                        : Network::Packet::kWrite;
  const u32 sectors = count_of(request.access.sectors);
  const u32 bytes = sectors * exec::kSectorBytes;
  const Network::Answer answer =
      fabric_->network.book_access(frequency_.time_at(now), gpu_, home, packet, bytes);
  const Cycle arrived = std::max(now, frequency_.cycle_at(answer.at));
  outcomes_.push({std::max(arrived + l2_trip_, window_end_), outcomes_made_++, request, true});

  Counts& counts = site.counts(request.grid);
  const LinkCounters& link = answer.is_by_nvlink ? kNvlink : kPcie;
  counts[link.in_bytes] += packet == Network::Packet::kWrite ? 0 : bytes;
  counts[link.out_bytes] += packet == Network::Packet::kRead ? 0 : bytes;
  counts[link.in_time] += answer.inward.count();
  counts[link.out_time] += answer.outward.count();
  counts[kFarCycles] += (arrived - now).count;
  counts[kHostSectors] += home == links::kHost ? sectors : 0;
}

// The driver sorts the faults by address. So many are for one place that a batch has one chunk's.
void FarAccesses::start_service(Cycle now) {
  const auto& [chunk, requests] = *faulted_.begin();
  const bool any_writes = std::ranges::any_of(requests, writes);
  // Another GPU's fault or a prefetch may have done the work meanwhile.
  if (fabric_->managed.place_for(gpu_, chunk, any_writes)) {
    service_ = {chunk, now};
    return;
  }
  const auto [end, migrated, evicted] =
      fabric_->managed.serve_fault(frequency_.time_at(now), gpu_, chunk, any_writes);
  service_ = {chunk, std::max(now, frequency_.cycle_at(end))};
  Counts& counts = site.counts(requests[0].grid);
  ++counts[kFaults];
  counts[kFaultCycles] += (service_->end - now).count;
  counts[kMigrated] += migrated;
  counts[kEvicted] += evicted;
}

// The requests of the fault itself go on even if their chunk has been taken away again, so that
// kernels which thrash still end.
void FarAccesses::finish_service() {
  const auto [served, now] = *std::exchange(service_, std::nullopt);
  const u64 page = served / kPageBytes * kPageBytes;
  fabric_->managed.publish(page);
  for (auto next = faulted_.lower_bound(page);
       next != faulted_.end() && next->first < page + kPageBytes;) {
    auto& [chunk, requests] = *next;
    std::erase_if(requests, [&, chunk = chunk, served = served, now = now](const Request& request) {
      const std::optional<links::Node> home =
          fabric_->managed.place_for(gpu_, chunk, writes(request));
      if (!home && chunk != served) return false;
      send(now, request, home.value_or(gpu_));
      return true;
    });
    next = requests.empty() ? faulted_.erase(next) : std::next(next);
  }
  if (!faulted_.empty()) start_service(now);
}

}  // namespace warpsim::timing
