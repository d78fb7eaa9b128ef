// `--sanitize race`: accesses to shared memory that nothing puts in order, and barriers and warp
// operations that not all their threads reach.
#include "device/observers.h"
#include "observe/sanitizer/meetings.h"
#include "observe/sanitizer/order.h"

namespace warpsim::observe {
namespace {

using exec::kWarpSize;

constexpr u32 kWordBytes = 4;
constexpr u64 kClusterBarrier = ~u64{0};

// A thread's access to one word.
struct Touch {
  u32 time = 0;
  u32 op = 0;
  u32 value = 0;  // that a write left in its bytes
  u16 thread = 0;
  u8 bytes = 0;  // a bit for each; none in an empty slot
  bool writes : 1 = false;
  bool is_strong : 1 = false;  // atomic or volatile
  bool has_value : 1 = false;

  [[nodiscard]] bool conflicts_with(const Touch& other) const {
    if ((bytes & other.bytes) == 0 || (is_strong && other.is_strong)) return false;
    // Writes that agree leave the same in any order.
    if (has_value && other.has_value && bytes == other.bytes) return value != other.value;
    return writes || other.writes;
  }
  [[nodiscard]] bool supersedes(const Touch& other) const {
    return (other.bytes & ~bytes) == 0 && (writes || !other.writes) &&
           (!is_strong || other.is_strong);
  }
};

// A word remembers a few of its accesses, which bounds the memory and misses few races.
using History = std::array<Touch, 4>;

// What a store leaves in the word at `offset` of its lane's access.
u32 stored_word(const Context& context, const MicroOp& op, u32 lane, u32 bytes, u32 offset) {
  const u32 size = bytes / (op.source_count - 1);
  if (size == kWordBytes) return value_of(context, op.source(1 + offset / size), lane);
  u32 word = 0;
  for (u32 byte = offset; byte < std::min(bytes, offset + kWordBytes); ++byte) {
    const u64 value = value_of(context, op.source(1 + byte / size), lane) >> byte % size * 8;
    word |= u32{static_cast<u8>(value)} << (byte - offset) * 8;
  }
  return word;
}

// Those within a run of lanes at one address. Where the whole run reads, any race with one of them
// is also a race with its first or its last.
LaneMask repeating_lanes(LaneMask lanes, const Lanes<u64>& addresses) {
  LaneMask as_before = 0;
  for (u32 lane = 1; lane < kWarpSize; ++lane)
    as_before |= LaneMask{addresses[lane] == addresses[lane - 1]} << lane;
  as_before &= lanes & lanes << 1;
  return as_before & as_before >> 1;
}

class RaceSanitizer : public Observer {
 public:
  explicit RaceSanitizer(const Setup& /*setup*/) { watches_execution = true; }

  void on_block_start(const exec::Block& block) override {
    blocks_.erase(&block);
    blocks_.emplace(&block, BlockState{Order(block.grid().occupancy.per_block.warps),
                                       Meetings(verdict_, block)});
  }
  void on_block_end(const exec::Block& block) override { blocks_.erase(&block); }

  void on_access(const Context& context, const MicroOp& op, const exec::Access& access,
                 LaneMask lanes, const Lanes<u64>& addresses) override {
    BlockState& state = blocks_.at(context.block);
    const u32 warp = context.warp->index();
    state.meetings.note_access(context, op, lanes);
    if (access.space != Space::kShared && access.space != Space::kGeneric) return;
    const std::optional<WarpReach> alike = WarpReach::of(context, op, access, lanes, addresses);
    LaneMask telling = alike && alike->whole.space != Space::kShared ? 0 : lanes;
    if (access.intent == exec::Intent::kRead && state.order.is_undivided(warp))
      telling &= ~repeating_lanes(lanes, addresses);
    if (telling != 0) state.words.resize(divide_up(context.shared_bytes, kWordBytes));
    std::vector<u64> flags;
    for (const u32 lane : SetBits(telling)) {
      const Reach reach = alike ? alike->at(addresses[lane])
                                : Reach::of(context, op, access, lane, addresses[lane]);
      if (reach.space != Space::kShared || reach.is_in_other_block ||
          reach.address + reach.bytes > context.shared_bytes)
        continue;
      touch(state, context, op, lane, reach);
      if ((is_ordered(op.flow) || reach.action == Action::kUpdate) &&
          (flags.empty() || flags.back() != reach.address))
        flags.push_back(reach.address);
    }
    for (const u64 flag : flags) {
      if (access.intent != exec::Intent::kRead) state.order.release(warp, flag);
      if (op.result_count != 0) state.order.acquire(warp, flag);
    }
    // Its lanes read for each other, and all are done before any goes on.
    if (op.flow == exec::Flow::kAligned) state.order.join_lanes(warp, lanes, true);
  }

  void on_range(const Context& context, const MicroOp& op, const exec::Access& access, u32 lane,
                u64 address) override {
    if (unit_of(context, op) != exec::Unit::kMbarrier) return;
    Order& order = blocks_.at(context.block).order;
    const u64 mbarrier = Reach::of(context, op, access, lane, address).address;
    if (op.flow == exec::Flow::kSignal) {
      order.release(context.warp->index(), mbarrier);
    } else {
      order.acquire(context.warp->index(), mbarrier);
    }
  }

  void on_meet(const Context& context, const MicroOp& op, LaneMask lanes) override {
    BlockState& state = blocks_.at(context.block);
    const u32 warp = context.warp->index();
    state.meetings.meet(context, op, lanes);
    state.order.join_lanes(warp, lanes, lanes == context.warp->groups().live());
    if (op.flow == exec::Flow::kBarrier && op.source_count == 0) {
      state.order.release(warp, kClusterBarrier);
      state.order.acquire(warp, kClusterBarrier);
    }
  }

  void on_barrier(const exec::Block& block, u32 arrived, u32 waiting) override {
    const auto found = blocks_.find(&block);
    if (found == blocks_.end() || arrived == 0) return;
    found->second.meetings.complete(arrived);
    found->second.order.pass_barrier(arrived | ~block.live(), waiting);
  }

  bool on_exit() override { return verdict_.conclude("race"); }

 private:
  struct BlockState {
    Order order;
    Meetings meetings;
    std::vector<History> words{};
  };

  void touch(BlockState& state, const Context& context, const MicroOp& op, u32 lane,
             const Reach& reach) {
    const Site site = Site::of(context, op, lane);
    Touch touch{.time = state.order.now(context.warp->index()),
                .op = op.index,
                .thread = static_cast<u16>(site.thread),
                .bytes = static_cast<u8>(((1U << std::min(reach.bytes, kWordBytes)) - 1)
                                         << reach.address % kWordBytes),
                .writes = reach.action != Action::kRead,
                .is_strong = is_ordered(op.flow) || reach.action == Action::kUpdate,
                .has_value = reach.action == Action::kWrite && moves_elements(context, op)};
    for (u32 done = 0; done < reach.bytes; done += kWordBytes) {
      if (touch.has_value) touch.value = stored_word(context, op, lane, reach.bytes, done);
      History& history = state.words[(reach.address + done) / kWordBytes];
      Touch* slot = nullptr;
      for (Touch& earlier : history) {
        const bool is_before =
            earlier.bytes == 0 || state.order.precedes(earlier.thread, earlier.time, site.thread);
        if (!is_before && touch.conflicts_with(earlier)) report(site, reach, earlier);
        if (earlier.bytes == 0 || (is_before && touch.supersedes(earlier))) {
          earlier = {};
          slot = &earlier;
        }
      }
      *(slot != nullptr ? slot : least_telling(history)) = touch;
    }
  }

  // A read or an atomic before a plain write, and in turn among those.
  Touch* least_telling(History& history) {
    ++turn_;
    for (u32 i = 0; i < history.size(); ++i) {
      Touch& each = history[(turn_ + i) % history.size()];
      if (!each.writes || each.is_strong) return &each;
    }
    return &history[turn_ % history.size()];
  }

  void report(const Site& site, const Reach& reach, const Touch& earlier) {
    // Whichever of the two comes first, it is one race.
    const std::pair<u32, u32> pair = std::minmax(site.op, earlier.op);
    const std::string& symbol = site.block->grid().kernel().symbol;
    if (pairs_.contains(std::tie(symbol, pair))) return;
    pairs_.emplace(symbol, pair);
    verdict_.add("race", site, [&] {
      const bool is_same_warp = earlier.thread / kWarpSize == site.thread / kWarpSize;
      return fmt::format("{}, {}\n  no barrier{} stands between it and the {} by {}", reach.text(),
                         shared_place(site.block->grid(), reach.address),
                         is_same_warp ? " or __syncwarp" : "", earlier.writes ? "write" : "read",
                         Site{site.block, earlier.thread, earlier.op}.text());
    });
  }

  Verdict verdict_;
  std::unordered_map<const exec::Block*, BlockState> blocks_;
  std::set<std::tuple<std::string, std::pair<u32, u32>>, std::less<>> pairs_;
  u32 turn_ = 0;
};

const Plugin kPlugin{"race", std::type_identity<RaceSanitizer>{}};

}  // namespace
}  // namespace warpsim::observe
