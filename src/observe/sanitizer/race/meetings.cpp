#include "observe/sanitizer/race/meetings.h"

#include "base/text.h"

namespace warpsim::observe {
namespace {

using exec::Flow;
using exec::kWarpSize;

constexpr std::string_view kBarrier = "divergent barrier";
constexpr std::string_view kWarpOperation = "divergent warp operation";

// The micro-ops of the same function that can follow this one.
std::vector<bool> reachable_from(const exec::Kernel& kernel, u32 first) {
  std::vector<bool> reached(kernel.ops.size());
  for (std::vector<u32> open{first}; !open.empty();) {
    const MicroOp& op = kernel.ops[open.back()];
    open.pop_back();
    if (reached[op.index]) continue;
    reached[op.index] = true;
    if (op.flow == Flow::kBranch) open.push_back(op.immediate);
    if (op.flow == Flow::kTableBranch)
      std::ranges::copy(kernel.jump_tables[op.immediate], std::back_inserter(open));
    const bool leaves = op.flow >= Flow::kBranch && op.flow != Flow::kCall &&
                        op.flow != Flow::kIndirectCall &&
                        op.guard.bank == exec::Operand::kConstants;
    if (!leaves && op.index + 1 < kernel.ops.size()) open.push_back(op.index + 1);
  }
  return reached;
}

}  // namespace

Meetings::Meetings(Verdict& verdict, const exec::Block& block)
    : verdict_(verdict),
      block_(block),
      last_accesses_(block.grid().occupancy.per_block.warps),
      arrivals_(block.grid().occupancy.per_block.warps) {}

void Meetings::note_access(const Context& context, const MicroOp& op, LaneMask lanes) {
  set_last_access(context.warp->index(), lanes, op.index);
}

void Meetings::set_last_access(u32 warp, LaneMask lanes, u32 op) {
  LastAccesses& last = last_accesses_[warp];
  if (lanes == exec::kAllLanes) {
    last.of_all = op;
    last.apart = 0;
    return;
  }
  last.apart |= lanes;
  for (const u32 lane : SetBits(lanes)) last.by_lane[lane] = op;
}

void Meetings::meet(const Context& context, const MicroOp& op, LaneMask lanes) {
  if (op.flow == Flow::kBarrier) return check_barrier(context, op, lanes);
  LaneMask named = exec::kAllLanes;
  if (op.flow == Flow::kCollective) {
    named = 0;
    for (const u32 lane : SetBits(lanes & context.warp->groups().running().lanes)) {
      const u32 members = value_of(context, op.source(op.source_count - 1), lane);
      named |= members;
      if ((members >> lane) % 2 != 0) continue;
      verdict_.add(kWarpOperation, Site::of(context, op, lane), [members] {
        return fmt::format("its mask, {:#010x}, leaves out the thread itself", members);
      });
    }
  }
  check_absent(kWarpOperation, Site::of(context, op, std::countr_zero(lanes)),
               context.warp->index(), named & ~lanes);
}

void Meetings::check_barrier(const Context& context, const MicroOp& op, LaneMask lanes) {
  const u32 warp = context.warp->index();
  const u32 lane = std::countr_zero(lanes & context.warp->groups().running().lanes);
  const Site site = Site::of(context, op, lane);
  const bool is_for_cluster = op.source_count == 0;
  const bool has_count = op.source_count > 1 && op.source(1).width != exec::Width::kPredicate &&
                         value_of(context, op.source(1), lane) != 0;
  arrivals_[warp] = {site, !is_for_cluster && !has_count};
  for (const exec::LaneGroup& other : context.warp->groups().parked()) {
    if ((other.lanes & lanes) != 0 && arrivals_[warp].is_for_block)
      check_same(site, {&block_, warp * kWarpSize + std::countr_zero(other.lanes), other.op});
  }
  check_absent(kBarrier, site, warp, ~lanes);
  set_last_access(warp, lanes, 0);
}

void Meetings::complete(u32 arrived) {
  if (arrived == 0) return;
  const Arrival& first = arrivals_[std::countr_zero(arrived)];
  for (u32 warp = 0; first.is_for_block && warp < arrivals_.size(); ++warp) {
    if ((arrived >> warp) % 2 == 0) {
      check_absent(kBarrier, first.site, warp, exec::kAllLanes);
    } else if (arrivals_[warp].is_for_block) {
      check_same(first.site, arrivals_[warp].site);
    }
  }
}

void Meetings::check_absent(std::string_view kind, const Site& site, u32 warp, LaneMask absent) {
  const exec::Launch& launch = block_.grid().launch;
  // In OpenCL, a work-item may not even return before a barrier.
  const bool is_strict = kind == kBarrier && !launch.compiler.empty();
  for (const u32 lane : SetBits(absent)) {
    const LastAccesses& last = last_accesses_[warp];
    const Site other{&block_, warp * kWarpSize + lane,
                     (last.apart >> lane) % 2 != 0 ? last.by_lane[lane] : last.of_all};
    if (other.thread >= launch.block.volume()) return;
    const bool went_on = comes_after(other.op, site.op);
    if (!went_on && !is_strict) continue;
    return verdict_.add(kind, site, [&] {
      return fmt::format("thread {} should come here too, but {}",
                         text_of(launch.block.point(other.thread)),
                         went_on ? "went on to " + launch.kernel->place(other.op) : "has returned");
    });
  }
}

// The compiler may have copied one barrier of the source.
void Meetings::check_same(const Site& site, const Site& other) {
  if (site.op == other.op) return;
  const exec::MicroOpInfo& mine = block_.grid().kernel().infos[site.op];
  const exec::MicroOpInfo& theirs = block_.grid().kernel().infos[other.op];
  if (mine.ptx_line == theirs.ptx_line ||
      (mine.source_line != 0 && mine.source_line == theirs.source_line))
    return;
  verdict_.add(kBarrier, site.op < other.op ? site : other, [&] {
    return "it is paired with another barrier: " + (site.op < other.op ? other : site).text();
  });
}

bool Meetings::comes_after(u32 op, u32 meeting) {
  if (op <= meeting) return false;
  std::vector<bool>& reachable = reachable_[meeting];
  if (reachable.empty()) reachable = reachable_from(block_.grid().kernel(), meeting);
  return reachable[op];
}

}  // namespace warpsim::observe
