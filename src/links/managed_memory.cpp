#include "links/managed_memory.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "exec/lanes.h"

namespace warpsim::links {
namespace {

using config::Option;

constexpr config::Range kMicroseconds{0, 1e6};

const Option<std::string> kPrefetcher{"managed.prefetcher", "tree",
                                      "What comes to the GPU with a chunk that has faulted",
                                      config::Policy<PagePrefetcher>::names};
const Option<std::string> kEviction{"managed.eviction", "oldest",
                                    "Which page leaves a GPU that is full",
                                    config::Policy<PageEviction>::names};
const Option<double> kWake{"managed.wake_us", "35", kMicroseconds,
                           "What the idle driver takes to start on a fault, or on new memory"};
const Option<double> kHostWake{"managed.unmap_us", "69", kMicroseconds,
                               "More for that, if the fault is on memory that the host holds"};
const Option<double> kStart{"managed.prefetch_us", "162", kMicroseconds,
                            "What it takes to start a prefetch from the host or to it"};
const Option<double> kToGpu{"managed.to_gpu_gb_per_second",
                            "45.9",
                            {0.001, 1e6},
                            "How fast a prefetch takes memory from the host, at most"};
const Option<double> kFault{"managed.fault_us", "23.1", kMicroseconds,
                            "What each fault on memory that nothing has touched takes"};
const Option<double> kMigration{"managed.migration_us", "39.2", kMicroseconds,
                                "The same for memory that is elsewhere, without its copy"};
const Option<double> kPage{"managed.page_us", "16.9", kMicroseconds,
                           "The least that a prefetch takes for each page of 2 MiB"};
const Option<double> kToHost{"managed.to_host_gb_per_second",
                             "14.2",
                             {0.001, 1e6},
                             "How fast it brings memory back, for which the host must find room"};

Time time_of(const config::Config& config, const Option<double>& microseconds) {
  return from_nanoseconds(1000 * config[microseconds]);
}

ChunkMask chunks_of(const ManagedPage& page, u64 address, u64 bytes) {
  const u64 first = (std::max(address, page.address) - page.address) / kChunkBytes;
  const u64 end = divide_up(std::min(address + bytes - page.address, kPageBytes), kChunkBytes);
  return static_cast<ChunkMask>((u64{1} << end) - (u64{1} << first));
}

// A chunk that has copies elsewhere can only be read.
bool is_usable(const ManagedChunk& chunk, Node node, bool writes) {
  return chunk.is_at(node) &&
         (!writes || (chunk.holders == set_of(node) && chunk.is_on_host == (node == kHost)));
}

// By its advice, the GPU reaches it from afar.
bool stays_away(const ManagedChunk& chunk, Node gpu) {
  return !chunk.is_read_mostly && chunk.preferred && *chunk.preferred != gpu &&
         (chunk.is_new() || chunk.is_at(*chunk.preferred));
}

}  // namespace

ManagedMemory::ManagedMemory(const std::vector<config::Config>& devices, Network& network,
                             Homes& homes, std::function<u64(Node)> room)
    : network_(network), homes_(homes), room_(std::move(room)) {
  for (const config::Config& config : devices) gpus_.push_back({config});
  for (Gpu& gpu : gpus_) {
    gpu.prefetcher = {gpu.config[kPrefetcher], {gpu.config}};
    gpu.eviction = {gpu.config[kEviction], {gpu.config}};
  }
}

template <class Visit>
void ManagedMemory::for_each_page(u64 address, u64 bytes, Visit visit) {
  for (auto next = pages_.lower_bound(address / kPageBytes * kPageBytes);
       next != pages_.end() && next->first < address + bytes; ++next)
    visit(next->second, chunks_of(next->second, address, bytes) & next->second.allocated);
}

void ManagedMemory::add(u64 address, u64 bytes, u64 first) {
  host_.watch(address, bytes, first);
  for (u64 i = 0; i < bytes / kPageBytes; ++i) {
    const u64 start = address + i * kPageBytes;
    by_number_[first + i] = &(pages_[start] = {start, first + i});
    homes_.set(first + i, kManaged);
  }
}

void ManagedMemory::remove(u64 address, u64 bytes) {
  host_.release(address);
  const auto first = pages_.lower_bound(address);
  const auto end = pages_.lower_bound(address + bytes);
  for (auto next = first; next != end; ++next) by_number_.erase(next->second.number);
  pages_.erase(first, end);
  for (Gpu& gpu : gpus_)
    std::erase_if(gpu.pages, [=](const PageInfo& page) { return page.address - address < bytes; });
}

// An earlier allocation may have left its advice.
void ManagedMemory::note_allocation(u64 address, u64 bytes) {
  for_each_page(address, bytes, [=](ManagedPage& page, ChunkMask) {
    page.allocated |= chunks_of(page, address, bytes);
  });
  advise(address, bytes, [](ManagedChunk& chunk) { chunk = {chunk.holders, chunk.is_on_host}; });
}

void ManagedMemory::advise(u64 address, u64 bytes,
                           const std::function<void(ManagedChunk&)>& change) {
  for_each_page(address, bytes, [&](ManagedPage& page, ChunkMask chunks) {
    for (const u32 index : exec::SetBits(chunks)) {
      change(page.chunks[index]);
      page.chunks[index].mapped_by = 0;
    }
  });
}

std::optional<Node> ManagedMemory::place_for(Node gpu, u64 physical, bool writes) const {
  const auto page = by_number_.find(physical / kPageBytes);
  if (page == by_number_.end()) return gpu;
  const ManagedChunk& chunk = page->second->chunks[physical / kChunkBytes % kChunksInPage];
  if (is_usable(chunk, gpu, writes)) return gpu;
  const bool is_mapped = ((chunk.mapped_by | chunk.accessed_by) & set_of(gpu)) != 0;
  if (is_mapped && !chunk.is_new() && !chunk.is_read_mostly && !chunk.is_at(gpu))
    return chunk.source();
  return std::nullopt;
}

ManagedMemory::Moved ManagedMemory::move(ManagedPage& page, ChunkMask chunks, Node to, bool writes,
                                         Time now) {
  Moved moved;
  GpuSet losers = 0;
  for (const u32 index : exec::SetBits(chunks)) {
    ManagedChunk& chunk = page.chunks[index];
    if (!chunk.is_new() && !chunk.is_at(to)) moved[chunk.source()] += kChunkBytes;
    if (writes || !chunk.is_read_mostly) {
      losers |= std::exchange(chunk.holders, 0);
      chunk.is_on_host = false;
    }
    losers |= chunk.holders;  // They can no longer write.
    chunk.holders |= set_of(to);
    chunk.is_on_host |= to == kHost;
    chunk.mapped_by = 0;
  }
  losers &= ~set_of(to);
  for (const u32 gpu : exec::SetBits(losers)) list(page, static_cast<Node>(gpu), std::nullopt);
  publish(page, losers);
  if (to != kHost && chunks != 0) list(page, to, now);
  return moved;
}

// Brings the GPU's list up to date. A page that has just been filled goes to its end.
void ManagedMemory::list(const ManagedPage& page, Node gpu, std::optional<Time> filled) {
  std::vector<PageInfo>& pages = gpus_[gpu].pages;
  const ChunkMask resident = page.chunks_at(gpu);
  const auto found =
      std::ranges::find(pages.rbegin(), pages.rend(), page.address, &PageInfo::address);
  if (found != pages.rend() && resident != 0 && !filled) {
    found->resident = resident;
    return;
  }
  if (found != pages.rend()) pages.erase(std::prev(found.base()));
  if (resident != 0)
    pages.push_back({page.address, page.allocated, resident, filled.value_or(Time{})});
}

// A page takes all its 2 MiB of a GPU, however little of it is there.
void ManagedMemory::make_room(Node gpu, const ManagedPage& page, Service& service) {
  Gpu& own = gpus_[gpu];
  if (page.chunks_at(gpu) != 0) return;
  while (!own.pages.empty() && (own.pages.size() + 1) * kPageBytes > room_(gpu)) {
    const std::size_t index = own.eviction->victim(own.pages);
    if (index >= own.pages.size())
      own.eviction.blame(
          fmt::format("chose page {} of {}, which count from 0", index, own.pages.size()));
    ManagedPage& victim = pages_.at(own.pages[index].address);
    u64 bytes = 0;
    for (ManagedChunk& chunk : victim.chunks) {
      if (!chunk.is_at(gpu)) continue;
      chunk.holders &= ~set_of(gpu);
      if (!chunk.is_new()) continue;  // Another place has a copy.
      chunk.is_on_host = true;
      bytes += kChunkBytes;
    }
    list(victim, gpu, std::nullopt);
    publish(victim, set_of(gpu));
    service.evicted_bytes += bytes;
    if (service.end != Time{}) service.end = network_.book_copy(service.end, gpu, kHost, bytes);
  }
}

void ManagedMemory::publish(const ManagedPage& page, GpuSet gpus) {
  for (Node gpu = 0; gpu < std::ssize(gpus_); ++gpu) {
    if ((gpus & set_of(gpu)) == 0) continue;
    const auto far = [&](bool writes) {
      return ~page.chunks_if(
          [=](const ManagedChunk& chunk) { return is_usable(chunk, gpu, writes); });
    };
    homes_.set_far(gpu, page.number, {far(false), far(true)});
  }
}

void ManagedMemory::publish(u64 physical) {
  if (const auto page = by_number_.find(physical / kPageBytes); page != by_number_.end())
    publish(*page->second);
}

ManagedMemory::Service ManagedMemory::serve_fault(Time now, Node gpu, u64 physical, bool writes) {
  Gpu& own = gpus_[gpu];
  ManagedPage& page = *by_number_.at(physical / kPageBytes);
  const u32 index = physical / kChunkBytes % kChunksInPage;
  ManagedChunk& chunk = page.chunks[index];
  const Time wake = time_of(own.config, kWake);
  Service service{std::max(now, own.driver_free) +
                  time_of(own.config, chunk.is_new() ? kFault : kMigration)};
  // The driver stays awake for as long as it takes to wake.
  if (own.driver_free == Time{} || now > own.driver_free + wake)
    service.end += wake + (chunk.is_on_host ? time_of(own.config, kHostWake) : Time{});

  if (stays_away(chunk, gpu)) {
    if (chunk.is_new()) move(page, 1U << index, *chunk.preferred, true, now);
    chunk.mapped_by |= set_of(gpu);
  } else {
    make_room(gpu, page, service);
    const ChunkMask others =
        own.prefetcher->on_fault({page.address, page.allocated, page.chunks_at(gpu), now}, index) &
        page.allocated &
        page.chunks_if([=](const ManagedChunk& other) { return !stays_away(other, gpu); });
    for (const auto& [from, bytes] : move(page, others | 1U << index, gpu, writes, now)) {
      service.end = network_.book_copy(service.end, from, gpu, bytes);
      service.migrated_bytes += bytes;
    }
  }
  own.driver_free = service.end;
  return service;
}

// The driver prepares one page while the link carries the one before.
ManagedMemory::Service ManagedMemory::prefetch(Time now, Node gpu, u64 address, u64 bytes,
                                               Node to) {
  const config::Config& config = gpus_[gpu].config;
  Service service{now + time_of(config, kWake)};
  bool has_work = false;
  bool has_met_host = false;
  for_each_page(address, bytes, [&](ManagedPage& page, ChunkMask chunks) {
    if ((chunks & ~page.chunks_at(to)) == 0) return;
    has_work = true;
    if (to != kHost) make_room(to, page, service);
    Time least = time_of(config, kPage);
    const Moved moved = move(page, chunks, to, false, now);
    if ((to == kHost || moved.contains(kHost)) && !std::exchange(has_met_host, true))
      service.end += std::max(time_of(config, kStart) - time_of(config, kWake), Time{});
    const Time start = service.end;
    for (const auto& [from, count] : moved) {
      service.end = network_.book_copy(service.end, from, to, count);
      service.migrated_bytes += count;
      if (to != kHost && from != kHost) continue;
      const double rate = config[to == kHost ? kToHost : kToGpu];
      least = std::max(least, from_nanoseconds(static_cast<double>(count) / rate));
    }
    service.end = std::max(service.end, start + least);
    publish(page);
  });
  return has_work ? service : Service{now};
}

void ManagedMemory::claim(Node gpu, u64 address, u64 bytes, bool writes) {
  for_each_page(address, bytes, [&](ManagedPage& page, ChunkMask chunks) {
    chunks &= page.chunks_if([=](const ManagedChunk& chunk) {
      return !is_usable(chunk, gpu, writes) && !stays_away(chunk, gpu);
    });
    if (chunks == 0) return;
    Service untimed;
    make_room(gpu, page, untimed);
    move(page, chunks, gpu, writes, gpus_[gpu].driver_free);
    publish(page);
  });
}

// While kernels run, only a touch of new memory can be told from the simulator's own. A touch does
// not show whether it wrote, so memory that is mostly read keeps its copies.
void ManagedMemory::look_at_host() {
  const bool sees_all = std::exchange(is_with_host_, false);
  const auto could_move = [=](const ManagedChunk& chunk) {
    return sees_all ? !chunk.is_on_host : chunk.is_new();
  };
  if (pages_.empty()) return;
  for (auto number = host_.next_used_page(0); number; number = host_.next_used_page(*number + 1)) {
    const auto found = by_number_.find(*number);
    if (found == by_number_.end()) continue;
    ManagedPage& page = *found->second;
    const ChunkMask candidates = page.chunks_if(could_move) & page.allocated;
    const ChunkMask touched = candidates == 0 ? 0 : host_.touches_in(page.address) & candidates;
    if (touched != 0) move(page, touched, kHost, false, {});
  }
}

void ManagedMemory::hand_to_host() {
  if (!std::exchange(is_with_host_, true)) host_.forget();
}

}  // namespace warpsim::links
