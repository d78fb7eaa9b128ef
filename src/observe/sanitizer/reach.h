// What a lane's access reaches, in the terms that the sanitizers share.
#pragma once

#include <optional>

#include "exec/access.h"
#include "exec/block.h"

namespace warpsim::observe {

using exec::Context;
using exec::LaneMask;
using exec::Lanes;
using exec::MicroOp;
using exec::SetBits;
using exec::Space;

enum class Action : u8 { kRead, kWrite, kUpdate };

// Of a generic address.
inline Space space_of(u64 address) {
  const u64 window = exec::window_of(address);
  return window == exec::kSharedWindow      ? Space::kShared
         : window == exec::kLocalWindow     ? Space::kLocal
         : window == exec::kParameterWindow ? Space::kParameter
                                            : Space::kGlobal;
}

struct Reach {
  u64 address = 0;  // outside global memory, an offset
  u32 bytes = 0;
  Space space = Space::kGlobal;  // or shared, local or parameter
  Action action = Action::kRead;
  bool is_in_other_block = false;

  static Reach of(const Context& context, const MicroOp& op, const exec::Access& access, u32 lane,
                  u64 address);

  // "write of 4 bytes at shared address 0x400"
  [[nodiscard]] std::string text() const;
};

// An access whose lanes differ only in their addresses, which all lie in one space and block.
struct WarpReach {
  static std::optional<WarpReach> of(const Context& context, const MicroOp& op,
                                     const exec::Access& access, LaneMask lanes,
                                     const Lanes<u64>& addresses);

  [[nodiscard]] Reach at(u64 address) const {
    Reach reach = whole;
    reach.address = address + displacement;
    reach.bytes = lane_bytes;
    return reach;
  }

  Reach whole;  // from the lowest byte to the highest
  u32 lane_bytes;
  u64 displacement;  // from an address as the program has it
};

// Of its machine instructions, the one that reaches memory or else the first; an add if none.
exec::Unit unit_of(const Context& context, const MicroOp& op);
// A load, a store or an atomic whose operands, after the address, are the elements in memory.
bool moves_elements(const Context& context, const MicroOp& op);
u64 value_of(const Context& context, exec::Operand operand, u32 lane);

// Where an offset lies with respect to the nearest shared variable, in words.
std::string shared_place(const exec::Grid& grid, u64 offset);
// "byte 8 of", "4 bytes before" or "0 bytes past the end of".
std::string position_in(u64 address, u64 start, u64 bytes);

}  // namespace warpsim::observe
