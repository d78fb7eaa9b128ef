#include "observe/sanitizer/garbage.h"

#include <cstring>

namespace warpsim::observe {
namespace {

using exec::Flow;
using exec::Operand;
using exec::Unit;
using exec::Width;

// In place of zeros, this gives a large and finite number of any type.
constexpr u64 kOtherGarbage = 0x4B;

u64 key_of(const Context& context, Operand operand) {
  const exec::Frame* frame = context.warp->groups().running().frame.get();
  const u32 first = frame == nullptr || operand.bank == Operand::kConstants
                        ? 0
                        : frame->first_register[operand.bank];
  return u64{operand.bank} << 32 | (first * exec::register_bytes(operand.width) + operand.offset);
}

bool has_only_results(const Context& context, const MicroOp& op) {
  const Unit unit = unit_of(context, op);
  return op.space == Space::kNone && op.flow <= Flow::kAligned && op.handler != nullptr &&
         (unit <= Unit::kUniform || unit == Unit::kShuffle);
}

// A micro-op on copies of its operands.
class Trial {
 public:
  Trial(const Context& context, const MicroOp& op)
      : op_(op), copies_(op.result_count + op.source_count) {
    for (u32 i = 0; i < copies_.size(); ++i) {
      const Operand operand = op.operands[i];
      std::memcpy(&copies_[i], context.lanes<std::byte>(operand),
                  exec::register_bytes(operand.width));
      operands_.push_back({static_cast<u32>(i * sizeof copies_[0]), 0, operand.width});
    }
    op_.operands = operands_.data();
    context_.banks[0] = reinterpret_cast<std::byte*>(copies_.data());
    context_.grid = context.grid;
    context_.block = context.block;
    context_.warp = context.warp;
  }

  void change(u32 source, const Garbage& garbage) {
    const Operand operand = op_.source(source);
    for (const u32 lane : SetBits(garbage.lanes)) {
      if (operand.width == Width::kPredicate) {
        context_.predicate(operand) ^= exec::kLaneBit[lane];
      } else if (operand.width == Width::kWide) {
        context_.lanes<u64>(operand)[lane] ^= garbage.difference[lane];
      } else {
        context_.lanes<u32>(operand)[lane] ^= garbage.difference[lane];
      }
    }
  }

  void run(LaneMask lanes) { op_.handler(context_, op_, lanes); }
  [[nodiscard]] u64 result(u32 index, u32 lane) const {
    return value_of(context_, op_.result(index), lane);
  }

 private:
  MicroOp op_;
  std::vector<Lanes<u64>> copies_;
  std::vector<Operand> operands_;
  Context context_;
};

}  // namespace

const Garbage* GarbageInRegisters::find(const Context& context, Operand operand,
                                        LaneMask lanes) const {
  if (registers_.empty()) return nullptr;
  const auto found = registers_.find(key_of(context, operand));
  return found != registers_.end() && (found->second.lanes & lanes) != 0 ? &found->second : nullptr;
}

void GarbageInRegisters::clean(const Context& context, Operand operand, LaneMask lanes) {
  const auto found = registers_.find(key_of(context, operand));
  if (found == registers_.end()) return;
  found->second.lanes &= ~lanes;
  if (found->second.lanes == 0) registers_.erase(found);
}

void GarbageInRegisters::set(const Context& context, Operand operand, u32 lane, u64 difference,
                             const Origin& origin) {
  if (difference == 0) return;
  Garbage& garbage = registers_[key_of(context, operand)];
  if (garbage.lanes == 0) garbage.origin = origin;
  garbage.lanes |= exec::kLaneBit[lane];
  garbage.difference[lane] = difference;
}

void GarbageInRegisters::load(const Context& context, Operand operand, u32 lane, u32 bytes,
                              const Origin& origin) {
  u64 difference = 0;
  for (const u32 byte : SetBits(bytes)) difference |= kOtherGarbage << 8 * byte;
  set(context, operand, lane, difference, origin);
}

void GarbageInRegisters::execute(const Context& context, const MicroOp& op, LaneMask lanes) {
  const Garbage* first = nullptr;
  for (u32 i = 0; i < op.source_count && first == nullptr; ++i)
    first = find(context, op.source(i), lanes);
  if (first == nullptr || op.result_count == 0 || !has_only_results(context, op)) {
    for (u32 i = 0; i < op.result_count; ++i) clean(context, op.result(i), lanes);
    return;
  }

  Trial real(context, op);
  Trial other(context, op);
  LaneMask compared = 0;  // lanes that compare garbage, which could go either way
  for (u32 i = 0; i < op.source_count; ++i) {
    const Garbage* garbage = find(context, op.source(i), lanes);
    if (garbage == nullptr) continue;
    other.change(i, *garbage);
    if (op.flow == Flow::kNext && op.result().width == Width::kPredicate &&
        op.source(i).width != Width::kPredicate)
      compared |= garbage->lanes;
  }
  real.run(lanes);
  other.run(lanes);

  Origin origin = first->origin;
  const Unit unit = unit_of(context, op);
  const bool is_free = context.grid->kernel().infos[op.index].cost.is_free();
  if (op.source_count > 1 && !is_free && unit != Unit::kInteger && unit != Unit::kShuffle)
    origin.may_be_padding = false;
  for (u32 i = 0; i < op.result_count; ++i) {
    clean(context, op.result(i), lanes);
    for (const u32 lane : SetBits(lanes)) {
      const u64 difference = real.result(i, lane) ^ other.result(i, lane);
      set(context, op.result(i), lane, difference | (compared >> lane) % 2, origin);
    }
  }
}

}  // namespace warpsim::observe
