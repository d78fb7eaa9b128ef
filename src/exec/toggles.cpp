#include "exec/toggles.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <optional>

#include "exec/context.h"
#include "exec/grid.h"
#include "exec/trace.h"

namespace warpsim::exec {
namespace {

// Linux places memory at random, and a run must repeat exactly. So what looks like a pointer keeps
// only its place within its page.
u64 repeatable(u64 value) {
  constexpr u64 kLowest = 0x5500'0000'0000;
  constexpr u64 kEnd = 0x8000'0000'0000;
  constexpr u64 kTypical = 0x7F55'5540'0000;
  return value >= kLowest && value < kEnd ? kTypical | value % PageTable::kPageBytes : value;
}

std::optional<Toggles> pipe_of(Unit unit) {
  switch (unit) {
    case Unit::kFp32:
      return Toggles::kFp32;
    case Unit::kFp64:
      return Toggles::kFp64;
    case Unit::kFp16:
      return Toggles::kFp16;
    case Unit::kAdd:
    case Unit::kInteger:
    case Unit::kCondition:
      return Toggles::kInteger;
    case Unit::kMultiply:
    case Unit::kMultiplyWide:
      return Toggles::kMultiply;
    case Unit::kSpecial:
      return Toggles::kSpecial;
    default:
      return std::nullopt;
  }
}

// A copy's data passes no register.
std::span<const Operand> data_of(const MicroOp& op, Unit unit) {
  const UnitClass kind = class_of(unit);
  if (kind == UnitClass::kLoad || kind == UnitClass::kShuffle)
    return {op.operands, op.result_count};
  if (kind != UnitClass::kStore || op.source_count == 0) return {};
  return {op.operands + op.result_count + 1, op.source_count - 1U};
}

// Of the values in `lanes`, as the chosen ones show it.
double distinct_share(const Context& context, Operand operand, LaneMask lanes,
                      std::span<const u32> chosen) {
  const auto share_of = [=](const auto* values) {
    double sum = 0;
    for (const u32 one : chosen) {
      u32 equal = 0;
      for (const u32 lane : SetBits(lanes)) equal += values[lane] == values[one] ? 1 : 0;
      sum += 1.0 / equal;
    }
    return sum / static_cast<double>(chosen.size());
  };
  if (operand.width == Width::kPredicate || operand.is_unused) return 1;
  return operand.width == Width::kWide ? share_of(context.lanes<u64>(operand))
                                       : share_of(context.lanes<u32>(operand));
}

// A tensor core works through the elements of its factors one after another.
u32 toggled_along(const u32* words, u32 stride) {
  u32 bits = 0;
  for (u32 pair = 0; pair < ToggleCounts::kFactorWords / 2; ++pair)
    bits += std::popcount(words[9 * pair * stride + pair % stride] ^
                          words[(9 * pair + 1) * stride + pair % stride]);
  return bits;
}

Toggles factors_of(const Cost& cost) {
  return static_cast<Toggles>(static_cast<u8>(Toggles::kHalfFactors) +
                              static_cast<u8>(cost.factors));
}

}  // namespace

double ToggleCounts::mean(Toggles bits, Toggles sample) const {
  const auto size = static_cast<double>((*this)[sample]);
  return size == 0 ? 0 : static_cast<double>((*this)[bits]) / size;
}

void ToggleCounts::add_atomically(const ToggleCounts& more) {
  for (std::size_t i = 0; i < sums_.size(); ++i) {
    if (more.sums_[i] != 0)
      std::atomic_ref(sums_[i]).fetch_add(more.sums_[i], std::memory_order_relaxed);
  }
}

void ToggleCounts::note_sector(const PageTable& pages, u64 address, u64 weight) {
  constexpr u32 kWords = kSectorBytes / sizeof(u64);
  std::array<u64, std::size_t{2} * kWords> pair;
  const u64 start = address / sizeof pair * sizeof pair;
  if (pages.translate(start, sizeof pair) == 0) return;
  std::memcpy(pair.data(), host_pointer(start), sizeof pair);
  for (u32 i = 0; i < kWords; ++i) {
    (*this)[Toggles::kSectorBits] +=
        weight * std::popcount(repeatable(pair[i]) ^ repeatable(pair[kWords + i]));
  }
  (*this)[Toggles::kSectors] += weight;
}

// Before a run's first use of a port, another warp had it. Another lane stands in for that warp.
u32 ToggleMeter::toggled(Toggles pipe, u32 port, const Values& values) {
  Values& last = last_[static_cast<std::size_t>(pipe)][port];
  const u64 bit = u64{1} << (static_cast<u32>(pipe) * kPorts + port);
  if ((used_ports_ & bit) == 0) last = {values[1], values[2], values[3], values[0]};
  used_ports_ |= bit;
  u32 bits = 0;
  for (u32 i = 0; i < kLanes; ++i) bits += std::popcount(last[i] ^ values[i]);
  last = values;
  return bits;
}

void ToggleMeter::note(const Context& context, const MicroOp& op, LaneMask lanes) {
  const Cost& cost = context.grid->kernel().infos[op.index].cost;
  const u32 tensor_work = cost.count_of(Unit::kTensor);
  // One instruction does two units of the tensor core's work.
  counts[Toggles::kInstructions] += cost.instructions() - tensor_work / 2;
  // An atomic's result comes later.
  if (lanes == 0 || cost.is_free() || op.flow >= Flow::kBarrier ||
      cost.count_of(Unit::kAtomic) != 0)
    return;
  if (tensor_work != 0) return note_product(context, op, cost, tensor_work);

  std::array<u32, kLanes> chosen;
  for (u32 i = 0; i < kLanes; ++i) {
    const u32 wanted = 9 * i + 1;
    chosen[i] = (wanted + std::countr_zero(std::rotr(lanes, static_cast<int>(wanted)))) % kWarpSize;
  }
  bool is_wide = false;
  // The bits that toggle in all lanes, where each of the operands has the next of `ports` ports.
  const auto bits_of = [&](Toggles pipe, std::span<const Operand> operands, u32 ports) {
    u32 bits = 0;
    u32 port = 0;
    for (const Operand operand : operands) {
      if (operand.width == Width::kPredicate || operand.is_unused) continue;
      Values values;
      for (u32 i = 0; i < kLanes; ++i) {
        values[i] = operand.width == Width::kWide
                        ? repeatable(context.lanes<u64>(operand)[chosen[i]])
                        : context.lanes<u32>(operand)[chosen[i]];
      }
      is_wide |= operand.width == Width::kWide;
      bits += toggled(pipe, port++ & (ports - 1), values);
    }
    return bits * std::popcount(lanes) / kLanes;
  };

  if (const Unit last = cost.parts().back().unit; !pipe_of(last)) {
    const std::span<const Operand> data = data_of(op, last);
    const u32 bits = bits_of(Toggles::kData, data, 1);
    if (bits == 0) return;
    counts[Toggles::kData] += bits;
    counts[Toggles::kDistinctData] +=
        std::lround(bits * distinct_share(context, data[0], lanes, chosen));
    return;
  }
  // Each instruction of a sequence is taken to toggle as the whole micro-op does.
  std::optional<u32> bits;
  for (const Cost::Part& part : cost.parts()) {
    const std::optional<Toggles> pipe = pipe_of(part.unit);
    if (!pipe) continue;
    if (!bits) {
      bits = bits_of(*pipe, {op.operands, std::min<u32>(op.result_count + op.source_count, kPorts)},
                     kPorts);
    }
    counts[*pipe] += part.count * (is_wide && pipe != Toggles::kFp64 ? *bits / 2 : *bits);
  }
}

void ToggleMeter::note_product(const Context& context, const MicroOp& op, const Cost& cost,
                               u32 work) {
  const u32 stride = op.source().width == Width::kWide ? 2 : 1;
  const u64 bits =
      work * u64{toggled_along(context.lanes<u32>(op.source()), stride) +
                 toggled_along(context.lanes<u32>(op.source(cost.right_factor)), stride)};
  counts[Toggles::kTensorWork] += work;
  counts[factors_of(cost)] += bits;
  counts[Toggles::kRegisterFactors] += bits;
}

void ToggleMeter::note_factors(const Cost& cost, const u32* left, const u32* right) {
  counts[Toggles::kTensorWork] += cost.work();
  counts[factors_of(cost)] += cost.work() * u64{toggled_along(left, 1) + toggled_along(right, 1)};
}

}  // namespace warpsim::exec
