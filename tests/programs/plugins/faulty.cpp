// Policies that answer what they must not, and a probe that sees every kind of event.
#include <stdexcept>

#include "warpsim/plugin.h"

namespace warpsim::timing {
namespace {

struct IdleWarp : WarpScheduler {
  explicit IdleWarp(const Setup& /*setup*/) {}
  u32 pick(SlotMask /*eligible*/) override { return 63; }
};

struct NoWarp : WarpScheduler {
  explicit NoWarp(const Setup& /*setup*/) {}
  u32 pick(SlotMask /*eligible*/) override { return kNoWarp; }
};

struct Throwing : WarpScheduler {
  explicit Throwing(const Setup& /*setup*/) {}
  u32 pick(SlotMask /*eligible*/) override { throw std::logic_error("out of ideas"); }
};

struct Unwilling : NoWarp {
  explicit Unwilling(const Setup& setup) : NoWarp(setup) { throw std::logic_error("not today"); }
};

struct FarWay : Replacement {
  explicit FarWay(const Setup& /*setup*/) {}
  void on_hit(u32 /*set*/, u32 /*way*/) override {}
  void on_fill(u32 /*set*/, u32 /*way*/) override {}
  u32 victim(u32 /*set*/) override { return 1000; }
};

template <u32 kSm>
struct OneSm : BlockDispatcher {
  explicit OneSm(const Setup& /*setup*/) {}
  u32 choose(u64 /*block*/, std::span<const u32> /*places*/) override { return kSm; }
};

struct PastTheEnd : DramScheduler {
  explicit PastTheEnd(const Setup& /*setup*/) {}
  u32 pick(std::span<const DramAccess> waiting, std::span<const DramBank> /*banks*/,
           Ticks /*deadline*/) override {
    return waiting.size();
  }
};

struct FarUnit : AddressHash {
  explicit FarUnit(const Setup& /*setup*/) {}
  [[nodiscard]] u32 first_unit(u32 /*stripe*/, u32 units) const override { return units; }
};

struct NoSectors : Prefetcher {
  explicit NoSectors(const Setup& /*setup*/) {}
  void on_demand(const exec::LineAccess& access, std::vector<exec::LineAccess>& wanted) override {
    wanted.push_back({access.line + 1, 0});
  }
};

const config::Policy<WarpScheduler> kIdleWarp{"idle_warp", std::type_identity<IdleWarp>()};
const config::Policy<WarpScheduler> kNever{"no_warp", std::type_identity<NoWarp>()};
const config::Policy<WarpScheduler> kThrowing{"throwing", std::type_identity<Throwing>()};
const config::Policy<WarpScheduler> kUnwilling{"unwilling", std::type_identity<Unwilling>()};
const config::Policy<Replacement> kFarWay{"far_way", std::type_identity<FarWay>()};
const config::Policy<BlockDispatcher> kFirstSm{"first_sm", std::type_identity<OneSm<0>>()};
const config::Policy<BlockDispatcher> kFarSm{"far_sm", std::type_identity<OneSm<5000>>()};
const config::Policy<BlockDispatcher> kRefusing{"no_sm", std::type_identity<OneSm<kNoSm>>()};

class NoPage : public links::PageEviction {
 public:
  explicit NoPage(const Setup& /*setup*/) {}
  std::size_t victim(std::span<const links::PageInfo> pages) override { return pages.size(); }
};
const config::Policy<links::PageEviction> kNoPage{"no_page", std::type_identity<NoPage>()};
const config::Policy<DramScheduler> kPastTheEnd{"past_the_end", std::type_identity<PastTheEnd>()};
const config::Policy<AddressHash> kFarUnit{"far_unit", std::type_identity<FarUnit>()};
const config::Policy<Prefetcher> kNoSectors{"no_sectors", std::type_identity<NoSectors>()};

const Counter kWarps{"heard.warps", "warps", "Ended"};
const Counter kIssues{"heard.issues", "warp instructions", "Issued"};
const Counter kEvictions{"heard.evictions", "lines", "Evicted from L2"};
const Counter kRequests{"heard.requests", "requests", "Passed a GPC's port"};
const Counter kActivates{"heard.activates", "rows", "Opened"};
const Counter kBlocks{"heard.blocks", "blocks", "Ended"};
const Counter kAnonymous{"heard.anonymous_reads", "requests",
                         "Reached L2 without a PC, or with an address that fits no line"};

const Probe kSmProbe{[](SmSite& sm) {
  sm.warp_ended.listen([&sm](const WarpEvent& event) { sm.count(kWarps, event.warp.grid); });
  sm.issued.listen([&sm](const IssueEvent& event) { sm.count(kIssues, event.warp.grid); });
}};
const Probe kGpcProbe{[](GpcSite& gpc) {
  gpc.request_passed.listen(
      [&gpc](const TimedRequest& timed) { gpc.count(kRequests, timed.request.grid); });
}};
const Probe kSliceProbe{[](SliceSite& slice) {
  slice.cache_evicted.listen(
      [&slice](const Eviction& eviction) { slice.count(kEvictions, eviction.cause.grid); });
  slice.cache_accessed.listen([&slice](const CacheAccess& access) {
    const Request& request = access.request;
    // Pages keep the low bits of an address.
    const u64 line = request.access.virtual_address() / exec::kLineBytes;
    const bool is_known = request.pc != 0 && line != 0 && line % 32 == request.access.line % 32;
    if (request.kind == RequestKind::kRead && !is_known) slice.count(kAnonymous, request.grid);
  });
}};
const Probe kDramProbe{[](DramSite& channel) {
  channel.commanded.listen([&channel](const DramCommand& command) {
    if (command.kind == DramCommand::Kind::kActivate)
      channel.count(kActivates, command.access.grid);
  });
}};
const Probe kGpuProbe{[](GpuSite& gpu) {
  gpu.block_ended.listen([&gpu](const BlockEvent& block) { gpu.count(kBlocks, block.grid); });
}};

}  // namespace
}  // namespace warpsim::timing
