// A kernel or a transfer, for as long as it can race with another.
#pragma once

#include <deque>
#include <unordered_map>

#include "device/command_order.h"
#include "exec/grid.h"
#include "exec/memory/store_log.h"
#include "observe/sanitizer/race/background.h"

namespace warpsim::observe::race {

// What has been released at each word of global memory, by its number.
using Flags = std::unordered_map<u64, View>;

struct Party {
  [[nodiscard]] bool follows(const Party& other) const { return precedence.knows(other.place); }
  // It has read a flag of another that it does not follow.
  void observe(const Party& other);

  u32 id = 0;
  u32 follows_all_below = 0;  // the parties with lower numbers
  u32 device = 0;
  u64 stream = 0;
  device::Precedence::Place place{};
  device::Precedence before{};      // all that it followed at its start
  device::Precedence precedence{};  // that, itself, and what it has acquired since
  device::Precedence observed{};    // what a fence would add

  // Of a kernel.
  std::shared_ptr<const exec::Kernel> kernel{};
  Dim3 grid{};
  Dim3 block{};
  Dim3 cluster{};
  bool is_cooperative = false;
  bool is_child = false;  // of another kernel
  exec::Scope widest_release = exec::Scope::kWeak;
  bool has_flags = false;  // at any level
  u64 lone_records = 0;    // that share their line with several others

  // Until it ends.
  struct Running {
    device::Precedence* of_command = nullptr;
    Flags flags;
    std::unordered_map<u32, Clock> signalled;  // by block: what came before its last strong store
    std::vector<const exec::StoreLog*> logs;   // by SM
    std::unordered_map<u32, std::shared_ptr<const Background>> backgrounds;  // with bulk stores
  };
  std::unique_ptr<Running> running{};
};

// The scope that holds both.
inline exec::Scope scope_between(const Party& a, const Party& b) {
  return a.device == b.device ? exec::Scope::kGpu : exec::Scope::kSystem;
}

inline void Party::observe(const Party& other) {
  const bool has_released = !other.kernel || other.widest_release >= scope_between(*this, other);
  observed.learn(has_released ? other.precedence : other.before);
}

class Parties {
 public:
  Party& add() { return all_.emplace_back(Party{.id = first_ + static_cast<u32>(all_.size())}); }
  Party& operator[](u32 id) { return all_[id - first_]; }
  Party& newest() { return all_.back(); }
  // Those with lower numbers can race with nothing.
  [[nodiscard]] u32 first() const { return first_; }
  void forget_all() {
    first_ += all_.size();
    all_.clear();
  }

 private:
  std::deque<Party> all_;
  u32 first_ = 1;
};

}  // namespace warpsim::observe::race
