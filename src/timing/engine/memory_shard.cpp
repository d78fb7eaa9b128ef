#include "timing/engine/memory_shard.h"

namespace warpsim::timing {

MemoryShard::MemoryShard(const config::Config& config, const AddressMap& map, Crossbar& crossbar,
                         u32 index)
    : map_(map), crossbar_(crossbar), index_(index), has_decision_planned_(map.channels) {
  Links& links = *this;
  for (u32 i = 0; i < map.slices; ++i)
    slices_.push_back(std::make_unique<L2Slice>(config, i, index * map.slices + i, links));
  for (u32 i = 0; i < map.channels; ++i)
    controllers_.push_back(std::make_unique<DramController>(config, index * map.channels + i));
  for (const auto& slice : slices_) {
    for (const auto& controller : controllers_) {
      slice->site.channels.push_back(&controller->site);
      controller->site.slices.push_back(&slice->site);
    }
  }
  for (const auto& controller : controllers_) controller->start();
  for (const auto& slice : slices_) slice->start();
}

Cycles MemoryShard::miss_penalty() const {
  if (slices_[0]->is_perfect()) return {};
  const s64 far_partitions = map_.partitions - 1;
  return controllers_[0]->latency() +
         Cycles{2 * slices_[0]->partition_latency().count * far_partitions / map_.partitions};
}

void MemoryShard::set_clocks(const gpu::Clocks& clocks) {
  for (const auto& slice : slices_) slice->set_clocks(clocks);
  for (const auto& controller : controllers_) controller->set_clocks(clocks);
}

void MemoryShard::flush(Cycle start) {
  for (const auto& slice : slices_) slice->flush();
  for (const auto& controller : controllers_) controller->reset(start);
}

void MemoryShard::set_aside(const exec::Persistence& persistence) {
  for (const auto& slice : slices_) slice->set_aside(persistence);
}

void MemoryShard::warm(u32 line, u32 own_line, Warmth warmth) {
  const Place place = map_.place_of(own_line, 0, slices_[0]->sets());
  bool has_copies = false;
  for (u32 partition = 0; partition < map_.partitions; ++partition) {
    const u32 slice = map_.slice_in(partition, place.home);
    if (slice == place.home) continue;
    if ((warmth.sides >> partition % 2 & 1) != 0) {
      slices_[slice]->preload(line, place);
      has_copies = true;
    } else if (warmth.is_dirty) {
      slices_[slice]->forget(line, place);
    }
  }
  slices_[place.home]->preload(line, place, has_copies, warmth.is_dirty);
}

void MemoryShard::advance(Cycle start, Cycle end) {
  events_.skip_to(start + crossbar_.latency());
  for (u32 gpc = 0; gpc < crossbar_.gpcs(); ++gpc) {
    const AppendList<Crossbar::Packet>& packets = crossbar_.requests(gpc, index_);
    if (!packets.empty()) host_prefetch(packets.data(), std::min<std::size_t>(packets.size(), 8));
  }
  for (u32 gpc = 0; gpc < crossbar_.gpcs(); ++gpc) take(crossbar_.requests(gpc, index_));
  host_prefetch_fills();
  events_.drain(end + crossbar_.latency(), [this](Cycle now, const Arrival& arrival) {
    now_ = now;
    handle(arrival);
  });
}

// The place is copied field by field, since to read at once what was just written in parts stalls
// the host.
[[gnu::always_inline]] inline void MemoryShard::schedule(Cycle at, const Request& request,
                                                         Stage stage, const Place& place) {
  Arrival& arrival = events_.add(at);
  arrival.request = request;
  arrival.place.line = place.line;
  arrival.place.set = place.set;
  arrival.place.slice = place.slice;
  arrival.place.home = place.home;
  arrival.stage = stage;
}

void MemoryShard::take(AppendList<Crossbar::Packet>& packets) {
  for (const auto& [at, request, line] : packets) {
    const Place place =
        map_.place_of(line, crossbar_.attachment_of(request.sender).partition, slices_[0]->sets());
    slices_[place.slice]->host_prefetch_set(place.set);
    schedule(at, request, Stage::kAtSlice, place);
  }
  packets.clear();
}

inline void MemoryShard::handle(const Arrival& arrival) {
  const auto& [request, place, stage] = arrival;
  switch (stage) {
    case Stage::kAtSlice:
      return slices_[place.slice]->receive(now_, request, place,
                                           crossbar_.attachment_of(request.sender).gpc);
    case Stage::kAtHome:
      return slices_[place.home]->receive_at_home(now_, request, place);
    case Stage::kAtController: {
      const auto [channel, line] = channel_of(request);
      controllers_[channel]->read(now_, request, line, place.slice);
      return run_controller(channel);
    }
    case Stage::kDecision:
      has_decision_planned_[place.slice] = false;
      return run_controller(place.slice);
    case Stage::kMshrFree:
      return slices_[place.slice]->vacate_mshr(now_);
  }
}

void MemoryShard::respond(Cycle at, const Request& request) {
  first_response = std::min(first_response, crossbar_.answer(index_, at, request));
}

void MemoryShard::send_home(Cycle at, const Request& request, const Place& place) {
  slices_[place.home]->host_prefetch_set(place.set);
  schedule(at, request, Stage::kAtHome, place);
}

void MemoryShard::fill_copy(Cycle at, const Request& request, u32 home) {
  const u32 partition = crossbar_.attachment_of(request.sender).partition;
  slices_[map_.slice_in(partition, home)]->fill(at, request.ticket);
}

L2Slice::Copies MemoryShard::drop_copies(const Request& request, const Place& place) {
  L2Slice::Copies all;
  for (u32 partition = 0; partition < map_.partitions; ++partition) {
    const u32 slice = map_.slice_in(partition, place.home);
    if (slice == place.home) continue;
    const L2Slice::Copies own = slices_[slice]->drop_copy(now_, request, place);
    all = {all.was_any_dropped || own.was_any_dropped, all.is_any_left || own.is_any_left,
           static_cast<u8>(all.to_update | own.to_update)};
  }
  return all;
}

void MemoryShard::read_dram(Cycle at, const Request& request, u32 slice) {
  schedule(at, request, Stage::kAtController, {.slice = static_cast<u16>(slice)});
  if (request.fetch == exec::FetchSize::k256) [[unlikely]]
    fetch_neighbour(at, request);
}

// The other line of the 256 bytes comes only as far as its home (calibrate/hints.cu).
void MemoryShard::fetch_neighbour(Cycle at, const Request& miss) {
  Request request = miss;
  request.access = {miss.access.line ^ 1, exec::kAllSectors};
  request.access.set_virtual_address(miss.access.virtual_address() ^ exec::kLineBytes);
  request.fetch = exec::FetchSize::k128;
  request.is_prefetch = request.stays_in_l2 = true;
  const auto [shard, line] = map_.shard_of(request.access.line);
  if (shard == index_) send_home(at, request, map_.place_of(line, 0, slices_[0]->sets()));
}

Cycle MemoryShard::write_dram(const Request& request) {
  const auto [channel, line] = channel_of(request);
  const Cycle has_room = controllers_[channel]->write(now_, request, line);
  plan_decision(channel);
  return has_room;
}

void MemoryShard::remind_of_mshr(Cycle at, u32 slice) {
  schedule(std::max(at, now_ + Cycles{1}), {}, Stage::kMshrFree,
           {.slice = static_cast<u16>(slice)});
}

Interleave::Place MemoryShard::channel_of(const Request& request) const {
  return map_.channel_of(map_.line_in_shard(request.access.line));
}

void MemoryShard::plan_decision(u32 channel) {
  if (has_decision_planned_[channel]) return;
  const Cycle due = controllers_[channel]->next_decision();
  if (due == kNever) return;
  has_decision_planned_[channel] = true;
  schedule(std::max(now_ + Cycles{1}, due), {}, Stage::kDecision,
           {.slice = static_cast<u16>(channel)});
}

void MemoryShard::run_controller(u32 channel) {
  DramController& controller = *controllers_[channel];
  while (controller.next_decision() <= now_) {
    const auto [done, ticket, slice] = controller.serve(now_);
    if (ticket != kNoEntry) slices_[slice]->fill_from_dram(now_, done, ticket);
  }
  plan_decision(channel);
}

// The second pass reads what the first asks for.
void MemoryShard::host_prefetch_fills() {
  const auto for_each_read = [this](void (L2Slice::*prefetch)(u32)) {
    for (const auto& controller : controllers_) {
      for (const DramAccess& read : controller->next_reads()) {
        if (read.ticket != kNoEntry) (*slices_[read.slice].*prefetch)(read.ticket);
      }
    }
  };
  for_each_read(&L2Slice::host_prefetch_entry);
  for_each_read(&L2Slice::host_prefetch_line);
}

}  // namespace warpsim::timing
