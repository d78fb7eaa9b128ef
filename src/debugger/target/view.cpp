#include "debugger/target/view.h"

#include "base/text.h"

namespace warpsim::debugger {

View::View(Target& target) : target_(target) {}

View::View(Target& target, ThreadId id, u32 level)
    : target_(target), resident_(target.find(id)), id_(id), level_(level) {
  if (resident_ == nullptr) refuse("the thread's block has finished");
}

void View::need_thread(std::string_view what) const {
  if (!has_thread()) refuse("only a thread has {}, and none is in focus", what);
}

CodeMap& View::code() const {
  if (has_thread()) return target_.code_of(resident_->launch);
  if (!target_.last_kernel) refuse("no kernel has run yet");
  return target_.code_of(target_.last_kernel);
}

const exec::LaneGroup* View::group() const {
  const exec::LaneGroups& groups = warp().groups();
  const auto has_lane = [this](const exec::LaneGroup& group) {
    return (group.lanes >> id_.lane()) % 2 != 0;
  };
  if ((groups.live() >> id_.lane()) % 2 == 0) return nullptr;
  if (has_lane(groups.running())) return &groups.running();
  const auto parked = std::ranges::find_if(groups.parked(), has_lane);
  return parked == groups.parked().end() ? nullptr : &*parked;
}

LaneMask View::companions() const { return group() == nullptr ? 0 : group()->lanes; }

bool View::is_running() const {
  const Target::Running& running = target_.running;
  return running.resident == resident_ && running.warp == id_.warp() &&
         group() == &warp().groups().running();
}

u32 View::position() const {
  // The interpreter moves a group on only after a straight run.
  if (is_running()) return target_.running.record().op->index;
  if (group() == nullptr) {
    const auto timing = resident_->timing_of(id_.warp());
    if (!timing) refuse("the thread has finished");
    return std::min<u32>(timing->op, code().places.size() - 1);
  }
  const bool is_blocked = (resident_->block.blocked() >> id_.warp()) % 2 != 0;
  return is_blocked && group() == &warp().groups().running()
             ? resident_->block.waiting_of(warp()).op
             : group()->op;
}

const std::vector<StackFrame>& View::frames() {
  need_thread("a place in the code");
  if (!frames_.empty()) return frames_;
  const CodeMap& map = code();
  const exec::Frame* call = group() == nullptr ? nullptr : group()->frame.get();
  for (u32 op = position();; op = call->return_op - 1, call = call->caller.get()) {
    const CodeMap::Place& place = map.places[op];
    StackFrame frame{call, op, place.scope, {}, place.file, place.line};
    for (const Scope* scope = place.scope; scope != nullptr && scope->inline_depth != 0;
         scope = scope->parent) {
      if (scope->function.empty()) continue;
      frame.function = scope->function;
      frames_.push_back(frame);
      frame = {call, op, scope->parent, {}, &scope->call_file, scope->call_line};
    }
    frame.function = map.entries[place.function].routine.name;
    frames_.push_back(frame);
    if (call == nullptr) return frames_;
  }
}

u32 View::own_level() {
  const auto own = std::ranges::find_if(
      frames(), [this](const StackFrame& frame) { return !code().is_library(frame.file); });
  return own == frames_.end() ? 0 : own - frames_.begin();
}

Cycles View::cycle() const {
  need_thread("a cycle");
  const Launch& launch = resident_->launch;
  if (launch.model == nullptr)
    refuse("this launch has no cycles; start with 'warpsim debug --timing'");
  return launch.model->cycle_of(resident_->block.sm()) - launch.grid.start;
}

std::string View::name() const {
  return fmt::format("launch {}, block {}, thread {}", id_.launch, text_of(resident_->block.id()),
                     text_of(resident_->launch.grid.launch.block.point(id_.thread)));
}

}  // namespace warpsim::debugger
