#include "debugger/target/target.h"

namespace warpsim::debugger {

ThreadId Resident::first_of(u32 warp) const {
  return thread(warp, std::countr_zero(block.warp(warp).groups().live()) % kWarpSize);
}

bool Resident::has(u32 warp) const {
  return warp < warps.size() && ((block.live() >> warp) % 2 != 0 || timing_of(warp));
}

std::optional<timing::Inspector::WarpState> Resident::timing_of(u32 warp) const {
  return launch.model == nullptr ? std::nullopt
                                 : launch.model->state_of(block.sm(), block.warp(warp));
}

Launch& Target::add(const exec::Grid& grid) {
  last_kernel = grid.launch.kernel;
  return launches.try_emplace(grid.launch.id, Launch{grid}).first->second;
}

void Target::remove(const exec::Grid& grid) {
  running = {};
  launches.erase(grid.launch.id);
}

void Target::add(const exec::Block& block) {
  Launch& launch = add(block.grid());
  // An observer only looks, but the user may change a value.
  launch.blocks.try_emplace(
      block.index(), Resident{launch, const_cast<exec::Block&>(block),
                              std::vector<WarpRecord>(block.grid().occupancy.per_block.warps)});
}

void Target::remove(const exec::Block& block) { add(block.grid()).blocks.erase(block.index()); }

bool Target::begin(const exec::Context& context, const exec::MicroOp& op, LaneMask enabled) {
  note_results();
  if (running.resident == nullptr || &running.resident->block != context.block)
    running.resident = find({context.grid->launch.id, context.block->index()});
  const exec::LaneGroup& group = context.warp->groups().running();
  running.warp = context.warp->index();
  running.enabled = enabled;
  if (running.call != group.frame) running.call = group.frame;
  WarpRecord& record = running.record();
  const bool is_retry =
      record.op == &op && record.active == group.lanes && op.flow != exec::Flow::kBranch;
  record.op = &op;
  record.active = group.lanes;
  return !is_retry;
}

void Target::note_results() {
  if (running.resident == nullptr) return;
  WarpRecord& record = running.record();
  const exec::MicroOp& op = *record.op;
  const exec::Frame* call = running.call.get();
  for (u32 index = 0; index < op.result_count; ++index)
    record.written(call, op.result(index)) |= running.enabled;
  if (op.flow != exec::Flow::kCall && op.flow != exec::Flow::kIndirectCall) return;
  // The callee's registers hold what an earlier call has left there.
  const exec::Function& caller =
      running.resident->launch.grid.kernel().functions[call == nullptr ? 0 : call->function];
  for (u32 bank = 0; bank < exec::kWidthCount; ++bank) {
    std::vector<LaneMask>& masks = record.written_by_slot[bank];
    for (u32 slot = (call == nullptr ? 0 : call->first_register[bank]) + caller.registers[bank];
         slot < masks.size(); ++slot)
      masks[slot] &= ~running.enabled;
  }
}

void Target::settle() {
  note_results();
  running = {};
}

Resident* Target::find(ThreadId id) {
  const auto launch = launches.find(id.launch);
  if (launch == launches.end()) return nullptr;
  const auto block = launch->second.blocks.find(id.block);
  return block == launch->second.blocks.end() ? nullptr : &block->second;
}

std::optional<ThreadId> Target::first_thread(const Launch& launch) {
  for (const auto& [index, resident] : launch.blocks) {
    for (u32 warp = 0; warp < resident.warps.size(); ++warp) {
      if (resident.has(warp)) return resident.first_of(warp);
    }
  }
  return std::nullopt;
}

CodeMap& Target::code_of(const std::shared_ptr<const exec::Kernel>& kernel) {
  if (const auto found = maps_.find(kernel.get()); found != maps_.end()) return found->second;
  PtxText& text = texts_.try_emplace(kernel->ptx.get(), kernel->ptx).first->second;
  return maps_.try_emplace(kernel.get(), kernel, text).first->second;
}

}  // namespace warpsim::debugger
