// Follows values from uninitialised memory through one warp's registers. Libraries often load such
// values and discard them, so only one that makes a difference is a fault. To know that, each
// micro-op is also run with other garbage in its place.
#pragma once

#include <unordered_map>

#include "observe/sanitizer/reach.h"
#include "observe/sanitizer/verdict.h"

namespace warpsim::observe {

// The read that a value comes from.
struct Origin {
  Site site;
  Reach reach;
  bool may_be_padding = false;  // part of what it read was written, and it has only been copied
};

struct Garbage {
  Origin origin;
  LaneMask lanes = 0;
  Lanes<u64> difference{};  // the bits that other garbage would change
};

class GarbageInRegisters {
 public:
  [[nodiscard]] bool is_empty() const { return registers_.empty(); }
  // Null if none of `lanes` has any.
  [[nodiscard]] const Garbage* find(const Context& context, exec::Operand operand,
                                    LaneMask lanes) const;
  // `bytes` has a bit for each of the register's bytes that is garbage.
  void load(const Context& context, exec::Operand operand, u32 lane, u32 bytes,
            const Origin& origin);
  // Before the micro-op runs.
  void execute(const Context& context, const MicroOp& op, LaneMask lanes);

 private:
  void clean(const Context& context, exec::Operand operand, LaneMask lanes);
  void set(const Context& context, exec::Operand operand, u32 lane, u64 difference,
           const Origin& origin);

  std::unordered_map<u64, Garbage> registers_;
};

}  // namespace warpsim::observe
