#include "timing/memory/crossbar.h"

#include "exec/occupancy.h"

namespace warpsim::timing {
namespace {

using config::Option;

const Option<Cycles> kLatency{
    "interconnect.latency", "90", {1, 10000}, "Cycles between an SM and L2, each way"};
const Option<Cycles> kSpread{
    "interconnect.latency_spread",
    "0",
    {0, 10000},
    "Cycles more for the way to the furthest slice of an SM's partition and back"};
const Option<Bytes> kRequestWidth{
    "interconnect.request_width", "32B", {1, 1024}, "What an SM sends in a cycle"};
const Option<Bytes> kResponseWidth{
    "interconnect.response_width", "100B", {1, 1024}, "What an SM receives in a cycle"};
const Option<Bytes> kReadSize{"interconnect.read_size",
                              "16B",
                              {1, 1024},
                              "What a read takes of a GPC's port; it takes a sector of its SM's"};
const Option<Bytes> kAtomicSize{
    "interconnect.atomic_size",
    "37B",
    {1, 1024},
    "What a reduction of one word takes on the wires, with its operation"};

// An SM's port keeps the pace of the slower of the two clocks.
double port_clock(const config::Config& config) {
  const gpu::Clocks clocks(config);
  return std::max(1.0, clocks.sm / clocks.interconnect);
}

}  // namespace

const Counter CrossbarPort::kRequests{"interconnect.requests", "requests", "Sent by the SMs to L2"};
const Counter CrossbarPort::kWaits{"interconnect.sm_wait_cycles", "request cycles",
                                   "For which requests queued at their SM's port"};

CrossbarPort::CrossbarPort(SmSite& site)
    : site_(site),
      request_width_(site.config[kRequestWidth], port_clock(site.config)),
      response_width_(site.config[kResponseWidth], port_clock(site.config)),
      read_size_(site.config[kReadSize].count),
      atomic_size_(site.config[kAtomicSize].count) {}

Crossbar::Crossbar(const config::Config& config, const AddressMap& map)
    : config_(config), map_(map), latency_(gpu::Clocks(config).of_interconnect(config[kLatency])) {
  const std::vector<u32> sizes = exec::sms_by_group(config);
  for (const u32 size : sizes) {
    for (u32 member = 0; member < size; ++member) {
      // Whole GPCs belong to a partition if they divide evenly, and else the SMs take turns.
      const u32 turn = sizes.size() % map.partitions == 0 ? gpcs_ : attachments_.size();
      attachments_.push_back({static_cast<u16>(gpcs_), static_cast<u16>(turn % map.partitions)});
    }
    ++gpcs_;
  }
  requests_.resize(std::size_t{gpcs_} * map.shards);
  responses_.resize(requests_.size());
  set_clocks(gpu::Clocks(config));
}

// L2 has run ahead of the SMs by the latency of the way there, so only the way back can change.
void Crossbar::set_clocks(const gpu::Clocks& clocks) {
  return_latency_ = std::max(clocks.of_interconnect(config_[kLatency]) * 2 - latency_, Cycles{1});
  spread_ = clocks.of_interconnect(config_[kSpread]);
  // The slices lie evenly between the nearest and the furthest, in another order for each GPC.
  detours_.clear();
  for (u32 gpc = 0; gpc < gpcs_; ++gpc) {
    for (u32 shard = 0; shard < map_.shards; ++shard) {
      const s64 rank = (shard + scatter(gpc, map_.shards)) % map_.shards;
      detours_.push_back({spread_.count * (2 * rank + 1) / (2 * map_.shards)});
    }
  }
}

}  // namespace warpsim::timing
