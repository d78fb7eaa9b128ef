// Hands the blocks of the resident grids to SMs that have room for them, by priority and then
// oldest grid first. Its BlockDispatcher policy says which SM gets each.
#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "exec/occupancy.h"
#include "timing/block_dispatcher.h"
#include "timing/engine/port.h"

namespace warpsim::timing {

class BlockScheduler {
 public:
  // `launch(sm, grid, cycle)` starts the grid's next block.
  using Launch = std::function<void(u32, GridSlot, Cycle)>;

  BlockScheduler(const config::Config& config, std::vector<SmSite*> sms);

  // `cluster` is the number of blocks that must start together in one GPC. A launch that asks for
  // clusters has them dealt out to the GPCs in turn, even if each is one block (calibrate/tma.cu).
  void add(const GridInfo& grid, const exec::Occupancy& occupancy, u32 cluster,
           bool has_clusters = false);
  // The grid has only so many blocks after all, which must be more than have started.
  void cut_short(GridSlot slot, u64 blocks) { info_of(slot).blocks = blocks; }
  // A block has left its SM, which reports the room that it has gained.
  void depart(const BlockEvent& block, const exec::SmResources& freed);

  // Makes the decisions of the cycles before `end`, for which it must know every departure. It
  // stops early at the start of a block that it has launched, and returns the cycle that it has
  // come to.
  Cycle dispatch(Cycle end, const Launch& launch);
  // The next cycle in which it has something to decide.
  [[nodiscard]] Cycle next_event() const;

  [[nodiscard]] bool has_blocks_waiting() const { return !waiting_.empty(); }
  // From a decision to the start of its block.
  [[nodiscard]] Cycles latency() const { return latency_; }
  // Lowers each SM's limit to the first cycle in which a block could start there, if the decisions
  // before `decided` have been made and the SM has no further departure.
  void limit_to_next_starts(Cycle decided, std::span<Cycle> limits) const;
  // Call it when blocks are waiting though the GPU is empty.
  [[noreturn]] void blame_dispatcher() const;

  GpuSite site;

 private:
  struct Waiting {
    GridSlot slot;
    int priority;
    Cycle ready;
    exec::Occupancy occupancy;
    u32 cluster;
    bool has_clusters;
    bool is_passed_over = false;  // It has been refused, and nothing has changed since.
  };

  struct Departure {
    BlockEvent block;
    exec::SmResources resources;
  };

  GridInfo& info_of(GridSlot slot);
  [[nodiscard]] u32 blocks_that_fit(u32 sm, const exec::Occupancy& occupancy) const;
  [[nodiscard]] Cycle first_chance() const;
  void count_places(u32 sm);
  void offer_again();
  // These leave the SMs for the grid's next block or cluster in `chosen_`, or none.
  void choose_sms(Waiting& grid);
  void choose_in_gpc(Waiting& grid);
  // Returns when the block starts.
  Cycle start_block(Cycle now, const Waiting& grid, u32 sm, const Launch& launch);
  void free_room(const Departure& departure);

  const Ticks interval_;
  const Cycles latency_;
  const u32 registers_;     // of an SM
  const u32 shared_bytes_;  // likewise
  config::Chosen<BlockDispatcher> dispatcher_;

  std::deque<Waiting> waiting_;          // the grids with blocks to start
  std::vector<exec::SmResources> room_;  // by SM
  std::optional<Waiting> in_hand_;
  std::vector<u32> places_;  // for the blocks of `in_hand_`, by SM
  u32 all_places_ = 0;
  std::vector<u32> first_sms_;  // of each GPC, and then the number of SMs
  std::vector<u32> chosen_;
  std::vector<Departure> departures_;
  Port port_;
  u32 next_gpc_ = 0;
  bool is_full_ = false;  // for the blocks of the grid whose turn it is
};

}  // namespace warpsim::timing
