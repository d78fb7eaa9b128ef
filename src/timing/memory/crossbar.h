// The crossbar between the GPCs and L2, and each SM's port into it. It has a latency and limited
// ports, but no contention inside: requests wait at their SM, their GPC and their slice.
#pragma once

#include <vector>

#include "base/append_list.h"
#include "base/host_prefetch.h"
#include "config/clocks.h"
#include "timing/engine/port.h"
#include "timing/memory/address_map.h"
#include "timing/memory/sectors.h"
#include "timing/site.h"

namespace warpsim::timing {

class CrossbarPort {
 public:
  explicit CrossbarPort(SmSite& site);

  // Puts the request in the outbox, with the cycle in which it leaves the SM.
  void send(Cycle now, const Request& request) {
    send(now, request, request.ticket, request.access.sectors);
  }
  // The same with another ticket and other sectors. To change the request just before it is copied
  // would stall the host.
  void send(Cycle now, const Request& request, u32 ticket, u8 sectors);
  // The bytes of a store have merged into the last request.
  void add_to_last(const exec::LineAccess& store) {
    if (outbox.empty() || outbox.back().request.access.line != store.line) return;
    u8& bytes = outbox.back().request.access.bytes;
    bytes = std::min<u32>(bytes + store.bytes, exec::kLineBytes);
  }
  // Returns the cycle in which the response's data starts to enter the SM.
  Cycle receive(const Response& response) {
    --in_flight_;
    if (response.sectors == 0) return response.at;
    return in_.reserve(response.at, response_width_.time_of(response.sectors * exec::kSectorBytes));
  }

  [[nodiscard]] Ticks time_to_receive(u32 bytes) const { return response_width_.time_of(bytes); }
  [[nodiscard]] Cycle free_at() const { return out_.free_at(); }
  [[nodiscard]] u32 in_flight() const { return in_flight_; }

  AppendList<TimedRequest> outbox;  // The engine empties it after each window.

 private:
  // An atomic says where its old value is to go (one_sm.atomic_4B against one_sm.reduce_4B).
  static constexpr u32 kReturnTagBytes = 8;
  static const Counter kRequests;
  static const Counter kWaits;

  SmSite& site_;
  const Bandwidth request_width_;
  const Bandwidth response_width_;
  const u32 read_size_;
  const u32 atomic_size_;

  Port out_;
  Port in_;
  u32 in_flight_ = 0;
};

inline void CrossbarPort::send(Cycle now, const Request& request, u32 ticket, u8 sectors) {
  // A read is its address alone. A store to part of a sector also carries a mask of its bytes.
  const u32 count = count_of(sectors);
  const u16 bytes = request.kind == RequestKind::kRead ? read_size_
                    : request.kind == RequestKind::kWrite
                        ? (count + (request.access.partial != 0 ? 1 : 0)) * exec::kSectorBytes
                        : atomic_size_ + std::max<u32>(request.access.bytes, 4 * count) - 4 +
                              (request.kind == RequestKind::kAtomic ? kReturnTagBytes : 0);
  TimedRequest& sent = outbox.append();
  sent.at = out_.reserve(now, request_width_.time_of(std::max<u32>(bytes, exec::kSectorBytes)));
  sent.request = request;
  sent.request.ticket = ticket;
  sent.request.access.sectors = sectors;
  sent.bytes = bytes;
  sent.is_translated = false;
  host_prefetch_end(outbox);
  ++in_flight_;
  Counts& counts = site_.counts(request.grid);
  ++counts[kRequests];
  counts[kWaits] += (sent.at - now).count;
  if (site_.request_sent.is_heard()) site_.request_sent.tell(sent);
}

// Fills in all but its cycle.
inline void describe_answer(const Request& request, Response& response) {
  const bool has_data = (request.kind == RequestKind::kRead && !request.stays_in_l2) ||
                        request.kind == RequestKind::kAtomic;
  response.line = request.access.line;
  response.shareable = has_data && request.kind == RequestKind::kRead ? request.access.sectors : 0;
  response.ticket = request.ticket;
  response.sectors = has_data ? std::popcount(request.access.sectors) : 0;
  response.grid = request.grid;
  response.sm = request.sender;
}

// It has a queue for each pair of a GPC and a shard in each direction, so that host threads can
// work on different GPCs, or on different shards, at once.
class Crossbar {
 public:
  struct Packet {
    Cycle arrival;
    Request request;
    u32 line;  // counts the lines of its shard alone
  };

  struct Attachment {
    u16 gpc;
    u16 partition;  // of L2, the one that the SM reaches directly
  };

  Crossbar(const config::Config& config, const AddressMap& map);

  void set_clocks(const gpu::Clocks& clocks);

  // On the way to L2, and on the way back.
  [[nodiscard]] Cycles latency() const { return latency_; }
  [[nodiscard]] Cycles return_latency() const { return return_latency_; }
  [[nodiscard]] Cycles spread() const { return spread_; }
  [[nodiscard]] u32 gpcs() const { return gpcs_; }
  [[nodiscard]] Attachment attachment_of(u32 sm) const { return attachments_[sm]; }

  // The request leaves its GPC at `now`.
  void send(Cycle now, u32 gpc, const Request& request) {
    const auto [shard, line] = map_.shard_of(request.access.line);
    AppendList<Packet>& queue = requests(gpc, shard);
    Packet& packet = queue.append();
    packet.arrival = now + latency_;
    packet.request = request;
    packet.line = line;
    host_prefetch_end(queue);
  }
  // The response to a request leaves its slice at `now`. Returns when it reaches the GPC.
  Cycle answer(u32 shard, Cycle now, const Request& request) {
    const u32 gpc = attachments_[request.sender].gpc;
    AppendList<Response>& queue = responses(shard, gpc);
    Response& response = queue.append();
    const Cycle arrival = now + return_latency_ + detours_[gpc * map_.shards + shard];
    response.at = arrival;
    describe_answer(request, response);
    host_prefetch_end(queue);
    return arrival;
  }

  // The receiver empties these.
  AppendList<Packet>& requests(u32 gpc, u32 shard) { return requests_[gpc * map_.shards + shard]; }
  AppendList<Response>& responses(u32 shard, u32 gpc) { return responses_[shard * gpcs_ + gpc]; }

 private:
  const config::Config& config_;
  const AddressMap& map_;
  const Cycles latency_;
  Cycles return_latency_;
  Cycles spread_;
  u32 gpcs_ = 0;
  std::vector<Attachment> attachments_;  // by SM
  std::vector<Cycles> detours_;          // there and back, by GPC and shard
  std::vector<AppendList<Packet>> requests_;
  std::vector<AppendList<Response>> responses_;
};

}  // namespace warpsim::timing
