// Hands the blocks of the resident grids to SMs that have room for them, by priority and then
// oldest grid first.
#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "timing/block_dispatcher.h"
#include "timing/sm.h"

namespace warpsim::timing {

class Dispatcher {
 public:
  // `launch(sm, grid, cycle)` starts the grid's next block.
  using Launch = std::function<void(u32, ResidentGrid&, Cycle)>;

  explicit Dispatcher(const config::Config& config);

  void add(ResidentGrid& grid);
  void depart(const Sm::Departure& departure) { departures_.push_back(departure); }

  // Makes the decisions of the cycles before `end`. A block's way to its SM hides that this is
  // late.
  void dispatch(Cycle end, const Launch& launch);
  // The start of the next window in which it has work.
  [[nodiscard]] Cycle next_event() const;

 private:
  [[nodiscard]] u32 blocks_that_fit(u32 sm, const exec::Occupancy& occupancy) const;
  [[nodiscard]] Cycle first_chance() const;
  void count_places(u32 sm);
  // These leave the SMs for the grid's next block or cluster in `chosen_`, or none.
  void choose_sms(const exec::Grid& grid);
  void choose_in_group(u32 blocks);
  void free_room(const Sm::Departure& departure);

  const Ticks interval_;
  const Cycles latency_;
  const u32 registers_;     // of an SM
  const u32 shared_bytes_;  // likewise
  const std::unique_ptr<BlockDispatcher> policy_;

  std::vector<exec::SmResources> room_;  // by SM
  const exec::Grid* in_hand_ = nullptr;
  std::vector<u32> places_;  // for its blocks, by SM
  u32 all_places_ = 0;
  std::vector<u32> group_starts_;  // and the end of the last
  std::vector<u32> chosen_;
  std::deque<ResidentGrid*> waiting_;
  std::vector<Sm::Departure> departures_;
  Port port_;
  u32 next_group_ = 0;
  bool is_full_ = false;  // for the first grid's blocks
};

}  // namespace warpsim::timing
