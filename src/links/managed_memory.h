// Where each chunk of managed memory is, and how it moves: on a fault, by a prefetch, because its
// GPU is full, or because the host touches it. The data itself never moves.
#pragma once

#include <functional>
#include <map>
#include <unordered_map>

#include "links/host_touches.h"
#include "links/managed_page.h"
#include "links/network.h"
#include "links/page_policies.h"

namespace warpsim::links {

class ManagedMemory {
 public:
  // What the driver has done for a fault or a prefetch.
  struct Service {
    Time end{};
    u64 migrated_bytes = 0;
    u64 evicted_bytes = 0;
  };

  // `room(gpu)` gives the bytes of a GPU that no other memory takes.
  ManagedMemory(const std::vector<config::Config>& devices, Network& network, Homes& homes,
                std::function<u64(Node)> room);

  [[nodiscard]] bool holds(u64 address) const {
    return pages_.contains(address / kPageBytes * kPageBytes);
  }
  // Whole pages that hold nothing yet, with physical numbers from `first` on. Throws.
  void add(u64 address, u64 bytes, u64 first);
  void remove(u64 address, u64 bytes);
  // A range within such pages now is an allocation.
  void note_allocation(u64 address, u64 bytes);
  void advise(u64 address, u64 bytes, const std::function<void(ManagedChunk&)>& change);

  // Where a kernel's access finds the memory; nothing if it faults.
  [[nodiscard]] std::optional<Node> place_for(Node gpu, u64 physical, bool writes) const;
  // The GPU sees the new chunks only once `publish` is called, when the service has ended.
  Service serve_fault(Time now, Node gpu, u64 physical, bool writes);
  void publish(u64 physical);

  // These ignore what is not managed. `gpu` is the one whose stream has the prefetch.
  Service prefetch(Time now, Node gpu, u64 address, u64 bytes, Node to);
  // A copy, a fill or a kernel that is not timed has used the range. That takes no time.
  void claim(Node gpu, u64 address, u64 bytes, bool writes);

  // Call it before the simulator itself touches managed memory. What the host has touched since
  // then moves there.
  void look_at_host();
  // Call it when the simulator is done with it for now.
  void hand_to_host();

 private:
  struct Gpu {
    config::Config config;
    config::Chosen<PagePrefetcher> prefetcher{};
    config::Chosen<PageEviction> eviction{};
    std::vector<PageInfo> pages{};  // that it holds some of, in the order of filling
    Time driver_free{};
  };

  // The bytes that a move has taken from each place.
  using Moved = std::map<Node, u64>;

  template <class Visit>
  void for_each_page(u64 address, u64 bytes, Visit visit);
  Moved move(ManagedPage& page, ChunkMask chunks, Node to, bool writes, Time now);
  void list(const ManagedPage& page, Node gpu, std::optional<Time> filled);
  void make_room(Node gpu, const ManagedPage& page, Service& service);
  void publish(const ManagedPage& page, GpuSet gpus = ~GpuSet{0});

  Network& network_;
  Homes& homes_;
  const std::function<u64(Node)> room_;
  std::vector<Gpu> gpus_;
  std::map<u64, ManagedPage> pages_;  // by address
  std::unordered_map<u64, ManagedPage*> by_number_;
  HostTouches host_;
  bool is_with_host_ = true;
};

}  // namespace warpsim::links
