// Tells whether one warp's loop is the same at every turn: its registers, and the memory that it
// polls. Such a warp stays there until someone else writes.
#pragma once

#include <map>

#include "exec/warp/warp.h"

namespace warpsim::device {

class SpinWatch : public exec::LoopWatch {
 public:
  struct Poll {
    u64 address;  // of a word
    u32 value;
    bool is_shared;
    bool is_read;
  };

  void on_ordered(const exec::Context& context, const exec::MicroOp& op,
                  exec::LaneMask lanes) override;
  void on_turn(const exec::Context& context, const exec::MicroOp& branch) override;
  [[nodiscard]] std::string describe(const exec::Kernel& kernel) const override;

  [[nodiscard]] u64 turns() const { return turns_; }
  [[nodiscard]] bool spins() const;

  std::map<std::pair<u32, u32>, Poll> polls;  // by micro-op and first lane
  // With this, the warp ends its kernel at its next turn.
  std::shared_ptr<const std::string> verdict;

 private:
  u32 branch_ = ~0U;
  u64 digest_ = 0;
  u64 turns_ = 0;
};

}  // namespace warpsim::device
