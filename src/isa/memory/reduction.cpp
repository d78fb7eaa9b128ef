#include "isa/memory/reduction.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "isa/float/formats.h"
#include "isa/memory/updates.h"

namespace warpsim::isa {
namespace {

using Element = Reduction::Element;
using Operation = Reduction::Operation;

template <class T>
T combine_integers(Operation operation, T old, T value) {
  switch (operation) {
    case Operation::kAdd:
      return static_cast<u64>(old) + static_cast<u64>(value);
    case Operation::kMin:
      return std::min(old, value);
    case Operation::kMax:
      return std::max(old, value);
    case Operation::kInc:
      return old >= value ? 0 : old + 1;
    case Operation::kDec:
      return old == 0 || old > value ? value : old - 1;
    case Operation::kAnd:
      return old & value;
    case Operation::kOr:
      return old | value;
    default:
      return old ^ value;
  }
}

u32 combine_floats(Operation operation, Format format, u32 old, u32 value) {
  const f64 a = format.decode(old);
  const f64 b = format.decode(value);
  if (operation == Operation::kAdd) return format.encode(sticky_sum(a, b));
  if (std::isnan(a) || std::isnan(b))
    return !std::isnan(a) ? old : !std::isnan(b) ? value : format.nan();
  const bool is_less = a < b || (a == b && std::signbit(a));
  return is_less == (operation == Operation::kMin) ? old : value;
}

u64 combine(Reduction reduction, u64 old, u64 value) {
  const Operation operation = reduction.operation;
  switch (reduction.element) {
    case Element::kS32:
      return static_cast<u32>(combine_integers<s32>(operation, old, value));
    case Element::kS64:
      return combine_integers<s64>(operation, old, value);
    case Element::kF16:
      return combine_floats(operation, kHalf, old, value);
    case Element::kBf16:
      return combine_floats(operation, kBrain, old, value);
    case Element::kF32:
    case Element::kTf32:
      return combine_floats(operation, kSingle, old, value);
    case Element::kF32Ftz:
    case Element::kTf32Ftz:
      return kSingle.flushed(
          combine_floats(operation, kSingle, kSingle.flushed(old), kSingle.flushed(value)));
    case Element::kF64:
      return std::bit_cast<u64>(std::bit_cast<f64>(old) + std::bit_cast<f64>(value));
    default:
      return combine_integers(operation, old, value);
  }
}

u32 bytes_of(Element element) { return exec::TensorMap{.element = element}.element_bytes(); }

// The reduction travels in place of a comparand.
template <class T>
void apply_logged(const exec::OrderedUpdate& update) {
  const auto reduction = std::bit_cast<Reduction>(static_cast<u32>(update.comparands[0]));
  for (const u32 lane : SetBits(update.lanes)) {
    update_place<T>(update.is_shared_with_host, update.addresses[lane],
                    [&](T old) -> T { return combine(reduction, old, update.operands[lane]); });
  }
}

}  // namespace

Reduction Reduction::of(const Modifiers& modifiers) {
  constexpr Element kElements[] = {Element::kS32, Element::kU64, Element::kU64,
                                   Element::kS64, Element::kF16, Element::kBf16,
                                   Element::kF32, Element::kF64, Element::kU32};
  return {static_cast<Operation>(
              modifiers.choice({"add", "min", "max", "inc", "dec", "and", "or", "xor"})),
          kElements[modifiers.choice({"s32", "u64", "b64", "s64", "f16", "bf16", "f32", "f64"})]};
}

bool Reduction::exists() const {
  const bool is_integer = element >= Element::kU32 && element <= Element::kS64;
  switch (operation) {
    case Operation::kAdd:
      return element >= Element::kU32;
    case Operation::kMin:
    case Operation::kMax:
      return is_integer || element == Element::kF16 || element == Element::kBf16;
    case Operation::kInc:
    case Operation::kDec:
      return element == Element::kU32;
    default:
      return is_integer || is_copy();
  }
}

void Reduction::apply(std::byte* to, const std::byte* from, u32 bytes) const {
  if (is_copy()) {
    std::memmove(to, from, bytes);
    return;
  }
  const u32 size = bytes_of(element);
  for (u32 done = 0; done < bytes; done += size) {
    u64 old = 0;
    u64 value = 0;
    std::memcpy(&old, to + done, size);
    std::memcpy(&value, from + done, size);
    const u64 combined = combine(*this, old, value);
    std::memcpy(to + done, &combined, size);
  }
}

void Reduction::apply(Context& context, exec::BulkAccess& access, u64 to, const std::byte* from,
                      u32 bytes) const {
  if (is_copy()) return access.write(to, from, bytes);
  access.touch(to, bytes);
  const u32 size = bytes_of(element);
  exec::OrderedUpdate update;
  update.apply = size == 2 ? apply_logged<u16> : size == 4 ? apply_logged<u32> : apply_logged<u64>;
  update.comparands.fill(std::bit_cast<u32>(*this));
  for (u32 done = 0; done < bytes;) {
    update.lanes = 0;
    update.addresses = update.operands = {};
    for (u32 lane = 0; lane < kWarpSize && done < bytes; ++lane, done += size) {
      update.lanes |= kLaneBit[lane];
      update.addresses[lane] = to + done;
      std::memcpy(&update.operands[lane], from + done, size);
    }
    submit_update(context, update);
  }
}

}  // namespace warpsim::isa
