// Compares one instruction's accesses with the earlier ones to the same bytes, and records them.
#pragma once

#include "observe/sanitizer/race/block_state.h"
#include "observe/sanitizer/race/records.h"

namespace warpsim::observe::race {

class Checker {
 public:
  // `owner` is the block whose shared memory it is, and null for global memory.
  Checker(Records& records, const Context& context, BlockState& state, BlockState* owner,
          const Maker& maker);

  // Whether a whole warp's plain read of global memory needs no checker, as most do where many
  // blocks read the same.
  static bool is_settled_read(Records& records, const BlockState& state, u32 warp,
                              const Lanes<u64>& addresses);

  // Each lane has `size` bytes.
  void add(const MicroOp& op, LaneMask lanes, const Lanes<u64>& addresses, u32 size);
  void add_range(u32 lane, u64 address, u32 bytes);
  // A read that is not recorded.
  void look(LaneMask lanes, const Lanes<u64>& addresses, u32 size);

 private:
  void add_runs(LaneMask lanes, const Lanes<u64>& addresses, u32 size);
  // Those that this access could race with, at these offsets of shared memory.
  void add_deferred(u64 lowest, u64 highest);
  void prefetch(LaneMask lanes, const Lanes<u64>& addresses);
  void add_to_line(u64 address, Run run, ByteMask bytes);
  // Leaves in `touch` the bytes that are worth recording.
  void compare(Line& line, u64 address, Touch& touch);
  void compare_with_copies(u64 address, u64 bytes, LaneMask lanes);

  [[nodiscard]] bool precedes(const Touch& earlier, const Touch& touch, ByteMask both) const;
  [[nodiscard]] bool precedes_in_grid(const Touch& earlier, u32 time, const Touch& touch,
                                      ByteMask both) const;
  [[nodiscard]] const Background* background_of(const Touch& earlier) const;
  [[nodiscard]] bool has_phase_passed(const Touch& earlier) const;

  // One of them writes, and they are in no order. Returns whether that is a race.
  bool meet(const Touch& earlier, const Touch& touch, u64 address, ByteMask both);
  void compare_own_lanes(const Touch& touch, u64 address);
  [[nodiscard]] Race race_of(const Touch& earlier, const Touch& touch, u64 address, u32 byte) const;
  [[nodiscard]] std::optional<u8> stored_byte(u32 lane, u32 byte) const;
  [[nodiscard]] bool repeats(const Touch& earlier, const Touch& touch, u64 address,
                             ByteMask both) const;

  Records& records_;
  const Context& context_;
  BlockState& state_;
  BlockState* const owner_;
  Party& party_;
  const Knowledge& knows_;
  const Maker maker_;
  u32 tag_ = 0;  // see Line::settled

  // Of add().
  const MicroOp* op_ = nullptr;
  const Lanes<u64>* addresses_ = nullptr;
  LaneMask lanes_ = 0;
  u32 size_ = 0;
  bool may_join_crowd_ = false;
};

}  // namespace warpsim::observe::race
