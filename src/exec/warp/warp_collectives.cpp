// Shuffles, votes and barriers wait for the lanes that they name. Since Volta, those may arrive at
// different instructions of the same kind.
#include <algorithm>

#include "exec/block.h"

namespace warpsim::exec {
namespace {

using State = LaneGroup::State;

void copy_lanes(std::byte* to, const std::byte* from, Width width, LaneMask lanes) {
  if (width == Width::kWord) {
    blend(reinterpret_cast<u32*>(to), reinterpret_cast<const u32*>(from), lanes);
  } else if (width == Width::kWide) {
    blend(reinterpret_cast<u64*>(to), reinterpret_cast<const u64*>(from), lanes);
  } else {
    auto& bits = *reinterpret_cast<LaneMask*>(to);
    bits ^= (bits ^ *reinterpret_cast<const LaneMask*>(from)) & lanes;
  }
}

bool are_alike(const MicroOp& a, const MicroOp& b) {
  return a.handler == b.handler && a.mode == b.mode;
}

}  // namespace

// Returns whether the micro-op ran.
bool Warp::meet(Context& context, const MicroOp& op, LaneMask mask) {
  LaneGroup& group = groups_.running();
  LaneMask missing = groups_.live() & ~group.lanes;
  if (missing != 0 && op.flow == Flow::kCollective) {
    const u32* members = context.lanes<u32>(op.source(op.source_count - 1));
    LaneMask named = 0;
    for (const u32 lane : SetBits(mask)) named |= members[lane];
    missing &= named;
  }
  if (missing == 0) {
    if (context.observer != nullptr) context.observer->on_meet(context, op, mask);
    op.handler(context, op, mask);
    return true;
  }

  const std::vector<MicroOp>& ops = context.grid->kernel().ops;
  LaneMask partners = 0;
  for (const LaneGroup& other : groups_.parked()) {
    if (other.state == State::kWaiting && (other.lanes & missing) != 0 &&
        are_alike(ops[other.op], op)) {
      partners |= other.lanes;
    }
  }
  if ((missing & ~partners) == 0) {
    if (context.observer != nullptr) context.observer->on_meet(context, op, mask | partners);
    run_together(context, op, mask, partners);
    return true;
  }
  --group.op;
  group.state = State::kWaiting;
  // It will be counted when it comes here again, or with its partners.
  count(op, group.lanes, mask, -1);
  return false;
}

// Gathers every group's sources, runs the micro-op once on the copies, and hands back the results.
void Warp::run_together(Context& context, const MicroOp& op, LaneMask mask, LaneMask partners) {
  struct Member {
    const MicroOp* op;
    LaneMask lanes;
    decltype(context.banks) banks;
  };
  std::vector<Member> members{{&op, mask, context.banks}};
  for (const LaneGroup& other : groups_.parked()) {
    if ((other.lanes & partners) == 0) continue;
    members.push_back(
        {&context.grid->kernel().ops[other.op], other.lanes, banks_of(other.frame.get())});
  }

  const u32 total = op.result_count + op.source_count;
  std::vector<Lanes<u64>> copies(total);
  std::vector<Operand> operands;
  operands.reserve(total);
  for (u32 i = 0; i < total; ++i) {
    operands.push_back({static_cast<u32>(i * sizeof copies[0]), 0, op.operands[i].width});
  }
  const auto exchange = [&](u32 first, u32 end) {
    for (const Member& member : members) {
      for (u32 i = first; i < end; ++i) {
        const Operand operand = member.op->operands[i];
        std::byte* own = member.banks[operand.bank] + operand.offset;
        auto* copy = reinterpret_cast<std::byte*>(&copies[i]);
        const bool is_result = i < op.result_count;
        copy_lanes(is_result ? own : copy, is_result ? copy : own, operand.width, member.lanes);
      }
    }
  };

  exchange(op.result_count, total);
  MicroOp joint = op;
  joint.operands = operands.data();
  context.banks[0] = reinterpret_cast<std::byte*>(copies.data());
  op.handler(context, joint, mask | partners);
  context.banks = members[0].banks;
  if (context.request == Request::kRetryAfterWindow || block_->is_suspended(*this)) return;
  exchange(0, op.result_count);

  for (LaneGroup& other : groups_.parked()) {
    if ((other.lanes & partners) == 0) continue;
    executed_.add(context.grid->kernel().ops[other.op].ptx_count, other.lanes);
    ++other.op;
    other.state = State::kReady;
  }
}

}  // namespace warpsim::exec
