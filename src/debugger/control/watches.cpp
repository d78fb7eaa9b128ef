#include "debugger/control/watches.h"

#include "debugger/control/plan.h"
#include "debugger/values/format.h"
#include "observe/sanitizer/reach.h"

namespace warpsim::debugger {
namespace {

using exec::Intent;
using exec::Space;
using Kind = Breakpoint::Kind;

bool overlaps(const Value& value, u64 address, u64 bytes) {
  return value.address && bytes != 0 && address < *value.address + value.type->bytes &&
         *value.address < address + bytes;
}

Value part_within(const Value& value, u64 address, u64 bytes) {
  if (value.type->kind != Type::Kind::kArray) return value;
  const Type& element = *value.type->element;
  const u64 start = value.address.value_or(0);
  const u64 first = (std::max(address, start) - start) / element.bytes;
  const u64 count =
      std::min(divide_up(address + bytes - start, element.bytes), value.type->count) - first;
  return part_of(value, count == 1 ? element : element.array(count), first * element.bytes);
}

std::string change_of(const Type& type, const std::string& before, const std::string& after,
                      View& view) {
  const auto text = [&](const std::string& bytes) {
    return bytes.empty() ? fmt::format("<{}>", NoValue::kNotSet)
                         : formatted(Value{&type, bytes}, view);
  };
  if (before == after) return fmt::format("Value = {}\n", text(after));
  return fmt::format("Old value = {}\nNew value = {}\n", text(before), text(after));
}

}  // namespace

void Watches::add(const Breakpoint& breakpoint, const Expression& expression, View& view) {
  Watch watch{breakpoint.number, breakpoint.kind};
  try {
    watch.value = expression.evaluate(view);
  } catch (const NoValue& absence) {
    if (absence.reason != NoValue::kNotSet || expression.kind != Expression::Kind::kName) throw;
  }
  if (expression.kind == Expression::Kind::kLiteral)
    watch.value = Value::at(builtin("int"), view.integer_of(watch.value));
  if (watch.value.type != nullptr) {
    watch.before = view.contents_of(watch.value);
    if (watch.before.empty()) refuse("that has no size; name some elements, as in a[0]@16");
  }
  if (!watch.value.address) {
    if (watch.kind != Kind::kWatch) refuse("that is not in memory, so only 'watch' can follow it");
    watch.expression = expression;
    watch.function = view.frame().function;
    watch.depth = depth_of(view.frame().call, view.code(), view.frame().op);
  }
  if (!watch.value.address || observe::space_of(*watch.value.address) != Space::kGlobal)
    watch.owner = view.id();
  watches_.push_back(std::move(watch));
}

void Watches::keep(Table& table) {
  std::erase_if(watches_,
                [&table](const Watch& watch) { return table.find(watch.number) == nullptr; });
}

std::vector<u32> Watches::drop_dead() {
  std::vector<u32> numbers;
  std::erase_if(watches_, [&](const Watch& watch) {
    const auto is_mapped = [&](u64 offset) {
      return target_.memory.pages().translate(watch.value.address.value_or(0) + offset, 1) != 0;
    };
    const bool is_dead = watch.owner ? target_.find(*watch.owner) == nullptr
                                     : !is_mapped(0) || !is_mapped(watch.value.type->bytes - 1);
    if (is_dead) numbers.push_back(watch.number);
    return is_dead;
  });
  return numbers;
}

// All threads have the same addresses for their stacks, and all clusters for their shared memory.
bool Watches::can_reach(const Watch& watch, ThreadId thread) const {
  if (!watch.owner) return true;
  if (observe::space_of(watch.value.address.value_or(0)) != Space::kShared)
    return thread == *watch.owner;
  const u64 size = target_.running.resident->launch.grid.launch.cluster.volume();
  return thread.launch == watch.owner->launch && thread.block / size == watch.owner->block / size;
}

void Watches::note(u32 lane, u64 address, u64 bytes, Intent intent) {
  for (Watch& watch : watches_) {
    const bool is_wanted = intent == Intent::kRead
                               ? watch.kind != Kind::kWatch
                               : intent != Intent::kWrite || watch.kind != Kind::kReadWatch;
    if (!is_wanted || !overlaps(watch.value, address, bytes)) continue;
    const ThreadId thread = target_.running.thread(lane);
    if (!can_reach(watch, thread)) continue;
    const Value part = part_within(watch.value, address, bytes);
    watch.accesses.push_back({thread, target_.running.record().op, intent, part,
                              View(target_, thread).contents_of(part)});
  }
}

void Watches::note_copy(u64 address, u64 bytes) {
  for (Watch& watch : watches_)
    watch.was_copied_to |= watch.kind != Kind::kReadWatch && overlaps(watch.value, address, bytes);
}

// A micro-op that has to wait does nothing, and is tried again.
bool Watches::was_made(const Access& access, const exec::MicroOp* next) const {
  const Resident* resident = target_.find(access.thread);
  if (resident == nullptr) return false;
  if (next != nullptr && access.thread.shares_warp_with(target_.running.thread(0)))
    return next != access.op;
  return resident->block.warp(access.thread.warp()).next_op() != access.op->index;
}

void Watches::judge_copy(Watch& watch, std::vector<Hit>& hits) {
  View view(target_);
  const std::string before = std::exchange(watch.before, view.contents_of(watch.value));
  if (before != watch.before || watch.kind != Kind::kWatch)
    hits.push_back({.number = watch.number,
                    .values = change_of(*watch.value.type, before, watch.before, view)});
}

void Watches::judge_access(Watch& watch, const Access& access, std::vector<Hit>& hits) {
  View view(target_, access.thread);
  const std::string after = view.contents_of(access.part);
  const u64 offset = access.part.address.value_or(0) - watch.value.address.value_or(0);
  watch.before.replace(offset, after.size(), after);
  const bool is_logged =
      access.intent >= Intent::kUpdate && !watch.owner && view.resident().launch.model != nullptr;
  if (watch.kind == Kind::kWatch && access.before == after && !is_logged) return;
  std::string values = change_of(*access.part.type, access.before, after, view);
  if (watch.value.type->kind == Type::Kind::kArray)
    values.insert(0, fmt::format("At element {}\n", offset / watch.value.type->element->bytes));
  if (is_logged) values += "The new value is on its way to L2.\n";
  hits.push_back({watch.number, access.thread, access.op->index,
                  access.intent == Intent::kRead ? "Read" : "Written", values});
}

void Watches::judge_register(Watch& watch, const exec::MicroOp& next, std::vector<Hit>& hits) {
  const Target::Running& running = target_.running;
  const ThreadId owner = watch.owner.value_or(ThreadId{});
  if (!watch.expression || !owner.shares_warp_with(running.thread(0)) ||
      (running.record().active >> owner.lane()) % 2 == 0)
    return;
  View view(target_, owner);
  if (depth_of(running.call.get(), view.code(), next.index) != watch.depth ||
      view.frame().function != watch.function)
    return;
  Value now;
  std::string bytes;
  try {
    now = watch.expression->evaluate(view);
    bytes = view.contents_of(now);
  } catch (const Error&) {
    return;  // It is out of scope for now.
  }
  const std::string before = std::exchange(watch.before, bytes);
  if (before != bytes)
    hits.push_back({watch.number, owner, {}, "Changed", change_of(*now.type, before, bytes, view)});
}

std::vector<Watches::Hit> Watches::judge(const exec::MicroOp* next) {
  std::vector<Hit> hits;
  for (Watch& watch : watches_) {
    if (std::exchange(watch.was_copied_to, false)) judge_copy(watch, hits);
    for (const Access& access : std::exchange(watch.accesses, {})) {
      if (was_made(access, next)) judge_access(watch, access, hits);
    }
    if (next != nullptr) judge_register(watch, *next, hits);
  }
  return hits;
}

}  // namespace warpsim::debugger
