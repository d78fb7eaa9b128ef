// Folding a range of values into memory, as asynchronous reductions do.
#pragma once

#include "exec/memory/bulk_access.h"
#include "exec/memory/tensor_map.h"
#include "isa/control/ordering.h"

namespace warpsim::isa {

// It fits a micro-op's mode.
struct Reduction {
  using Element = exec::TensorMap::Element;
  enum class Operation : u8 { kAdd, kMin, kMax, kInc, kDec, kAnd, kOr, kXor, kReplace };
  static constexpr std::string_view kOperations = "(.add|.min|.max|.inc|.dec|.and|.or|.xor)";

  // Without an operation it is a plain copy, and without a type it has kU32.
  static Reduction of(const Modifiers& modifiers);

  [[nodiscard]] bool is_copy() const { return operation == Operation::kReplace; }
  // Whether the hardware has this operation for this type.
  [[nodiscard]] bool exists() const;

  void apply(std::byte* to, const std::byte* from, u32 bytes) const;
  // The same in global memory, where a reduction keeps its place among the atomics.
  void apply(Context& context, exec::BulkAccess& access, u64 to, const std::byte* from,
             u32 bytes) const;

  Operation operation = Operation::kReplace;
  Element element = Element::kU32;
  u16 flags = 0;  // the instruction's own
};

}  // namespace warpsim::isa
