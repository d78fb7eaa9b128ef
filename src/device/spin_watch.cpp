// At any sign of progress the watch leaves its warp. That may destroy it, so it is the last step.
#include "device/spin_watch.h"

#include <cstring>

#include "exec/access.h"
#include "exec/grid.h"

namespace warpsim::device {
namespace {

using exec::MicroOp;
using exec::Space;

// More than a warp takes before it lets its other lanes run.
constexpr u32 kEnoughTurns = 32;

u64 digest_of(const exec::Warp& warp) {
  const auto registers = warp.registers().all();
  return std::hash<std::string_view>{}(
      {reinterpret_cast<const char*>(registers.data()), registers.size_bytes()});
}

// A plain store may keep a count that the registers do not show.
bool may_hide_progress(const exec::Kernel& kernel, const MicroOp& branch) {
  for (u32 op = branch.immediate; op < branch.index; ++op) {
    for (const exec::Cost::Part& part : kernel.infos[op].cost.parts()) {
      const bool writes = part.unit == exec::Unit::kStore || part.unit == exec::Unit::kAtomic;
      if (writes && kernel.ops[op].flow == exec::Flow::kNext) return true;
    }
  }
  return false;
}

}  // namespace

bool SpinWatch::spins() const { return turns_ >= kEnoughTurns; }

void SpinWatch::on_ordered(const exec::Context& context, const MicroOp& op, exec::LaneMask lanes) {
  if (op.flow == exec::Flow::kBarrier) return;
  if (op.space == Space::kNone || op.source_count == 0) {
    // It reads the clock, or calls a service such as printf.
    if (op.result_count != 0) context.warp->watch.reset();
    return;
  }
  exec::Lanes<u64> addresses;
  exec::load_addresses(context, op, addresses);
  const u32 lane = std::countr_zero(lanes);
  const u64 address = addresses[lane] / 4 * 4;
  const bool is_shared =
      op.space == Space::kShared || exec::window_of(address) == exec::kSharedWindow;
  Poll poll{is_shared ? (op.space == Space::kShared ? static_cast<u32>(address)
                                                    : shared_of_generic(*context.block, address)) -
                            context.shared_base
                      : address,
            0, is_shared, op.result_count != 0};
  if (is_shared ? poll.address >= context.shared_bytes : context.pages->translate(address, 4) == 0)
    return;
  std::memcpy(&poll.value, is_shared ? context.shared + poll.address : exec::host_pointer(address),
              sizeof poll.value);
  const Poll& first = polls.try_emplace({op.index, lane}, poll).first->second;
  if (first.address != poll.address || first.value != poll.value) context.warp->watch.reset();
}

void SpinWatch::on_turn(const exec::Context& context, const MicroOp& branch) {
  if (verdict) {
    const u32 lane = std::countr_zero(context.warp->groups().running().lanes);
    throw context.block->announce(context.warp->index() * exec::kWarpSize + lane,
                                  {Status::kDeadlock, *verdict});
  }
  // A prime, so that a short cycle of states does not escape it.
  constexpr u64 kStride = 257;
  ++turns_;
  if (turns_ > kEnoughTurns && turns_ % kStride != 0) return;
  const u64 digest = digest_of(*context.warp);
  if (turns_ == 1) digest_ = digest;
  const bool is_new = std::exchange(branch_, branch.index) != branch.index;
  if (digest != digest_ || (is_new && may_hide_progress(context.grid->kernel(), branch)))
    context.warp->watch.reset();
}

std::string SpinWatch::describe(const exec::Kernel& kernel) const {
  if (!spins()) return "";
  for (const auto& [where, poll] : polls) {
    if (!poll.is_read) continue;
    return fmt::format("{} on {} address {:#x}, which stays {}", kernel.place(where.first),
                       poll.is_shared ? "shared" : "global", poll.address, poll.value);
  }
  return kernel.place(branch_) +
         " in a loop that changes nothing; if it waits for a flag, that must be volatile";
}

}  // namespace warpsim::device
