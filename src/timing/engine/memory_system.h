// Drives all that lies beyond the SMs: the GPCs' ports, the crossbar, L2 and DRAM. A window has
// three steps here, and the tasks of each step can run on several host threads.
#pragma once

#include <deque>

#include "base/workers.h"
#include "timing/engine/memory_shard.h"
#include "timing/inspector.h"
#include "timing/memory/gpc.h"
#include "timing/system/far_accesses.h"

namespace warpsim::timing {

class MemorySystem {
 public:
  // An SM's side of the interconnect.
  struct Terminal {
    AppendList<TimedRequest>* outbox;
    AppendList<Response>* inbox;
  };

  // Tasks of the caller's that can run at the same time as a step's own: `work(task)`.
  struct ExtraTasks {
    u32 count = 0;
    std::function<void(u32)> work{};
  };

  // What lies beyond the GPU's own memory.
  struct Outside {
    links::Attachment attachment;
    const exec::PageTable& pages;
    const exec::Frequency& frequency;
  };

  MemorySystem(const config::Config& config, const std::vector<Terminal>& sms, Workers& workers,
               const Outside& outside);

  // The round trip of a hit in L2. No request can be answered sooner.
  [[nodiscard]] Cycles round_trip() const { return round_trip_; }
  // The same to a slice at the mean distance, and to the furthest of another partition.
  [[nodiscard]] Cycles mean_round_trip() const {
    return round_trip_ + Cycles{crossbar_.spread().count / 2};
  }
  [[nodiscard]] Cycles far_round_trip() const {
    return round_trip_ + crossbar_.spread() + shards_[0]->far_penalty();
  }
  // The round trip of a read from DRAM, when nothing else is under way.
  [[nodiscard]] Cycles miss_latency() const {
    return mean_round_trip() + shards_[0]->miss_penalty();
  }
  [[nodiscard]] u32 partition_of(u32 sm) const { return crossbar_.attachment_of(sm).partition; }
  // The start of the next window in which it has work.
  [[nodiscard]] Cycle next_event() const;

  // Fills the inboxes with what arrives in the window.
  void deliver(Cycle start);
  // Empties the outboxes of `senders`, which are in rising order.
  void send(Cycle start, std::span<const u32> senders, const ExtraTasks& extra);
  // Does all that follows from the window's requests.
  void serve(Cycle start, const ExtraTasks& extra);

  // For a launch on an idle GPU.
  void restart_tlbs();
  void open_account(GridSlot grid);
  // When the grid's last request was answered; kNever while one is under way.
  [[nodiscard]] Cycle last_answer(GridSlot grid) const;

  // Between windows, when the SM clock has changed.
  void set_clocks(const gpu::Clocks& clocks);
  void flush(Cycle start);
  void set_aside(const exec::Persistence& persistence);
  // Leaves the lines in L2, as a copy from the host does.
  void preload(u64 physical, u64 bytes);
  void warm(u64 line, Warmth warmth);

  [[nodiscard]] std::vector<Inspector::Queue> queues() const;

  Site& link_site() { return far_.site; }

  std::vector<GpcSite*> gpc_sites;
  std::vector<SliceSite*> slice_sites;
  std::vector<DramSite*> channel_sites;

 private:
  void find_round_trip();
  void pass_on_far_requests(Cycle end);

  const AddressMap map_;
  const u64 capacity_;
  Workers& workers_;
  Cycles round_trip_;

  std::vector<AppendList<TimedRequest>*> outboxes_;  // by SM
  std::vector<AppendList<Response>*> inboxes_;
  std::vector<u32> first_sms_;  // of each GPC, and then the number of SMs
  Crossbar crossbar_;
  std::vector<std::unique_ptr<Gpc>> gpcs_;
  std::vector<std::unique_ptr<MemoryShard>> shards_;
  std::vector<u32> busy_;              // the shards that take part in the step at hand
  const links::Fabric* const fabric_;  // or null
  FarAccesses far_;
  std::vector<TimedRequest> far_requests_;

  // What each step took the last time, to judge whether it is worth waking threads for.
  Workers::Seconds delivering_{};
  Workers::Seconds sending_{};
  Workers::Seconds serving_{};
};

}  // namespace warpsim::timing
