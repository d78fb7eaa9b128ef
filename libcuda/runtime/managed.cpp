// Advice on managed memory, and prefetches. They are remembered here for the program's questions,
// page by page, and passed on to the model of where such memory is.
#include <boost/icl/split_interval_map.hpp>
#include <set>

#include "common/capture.h"
#include "device/transfer_time.h"
#include "links/fabric.h"
#include "runtime/call.h"

namespace warpsim::cudart {
namespace {

constexpr u64 kPage = 4 * kKiB;
static_assert(cudaCpuDeviceId == links::kHost);

struct Location {
  cudaMemLocationType type = cudaMemLocationTypeInvalid;
  int id = cudaInvalidDeviceId;

  bool operator==(const Location&) const = default;
  [[nodiscard]] int device() const {
    return type == cudaMemLocationTypeHostNuma ? cudaCpuDeviceId : id;
  }
};

struct Advice {
  bool is_read_mostly = false;
  Location preferred;
  Location last_prefetch;
  std::set<int> accessed_by;

  bool operator==(const Advice&) const = default;
};

// By offset. Adding a range splits the parts at its ends and fills its gaps, and changes no advice.
using Parts = boost::icl::split_interval_map<u64, Advice, boost::icl::partial_enricher, std::less,
                                             boost::icl::inplace_identity>;

struct History {
  u64 allocation = 0;
  Parts parts{};
};

const device::Allocation& managed_range(Call& call, const void* pointer, size_t bytes) {
  const device::Allocation* allocation = call.system.memory().find(exec::address_of(pointer));
  require(allocation != nullptr && allocation->kind == device::MemoryKind::kManaged &&
          bytes <= call.system.memory().reach(exec::address_of(pointer)));
  return *allocation;
}

// The advice for each part of the pages that a range touches.
std::vector<Advice*> advice_for(Call& call, const void* pointer, size_t bytes) {
  static auto* const by_address = new std::map<u64, History>;
  require(bytes != 0);
  const device::Allocation& allocation = managed_range(call, pointer, bytes);
  History& history = (*by_address)[allocation.address];
  if (history.allocation != allocation.id) history = {allocation.id};
  const u64 offset = exec::address_of(pointer) - allocation.address;
  const auto pages =
      Parts::interval_type::right_open(offset / kPage * kPage, round_up(offset + bytes, kPage));
  history.parts.add({pages, Advice{}});
  std::vector<Advice*> parts;
  for (auto [part, end] = history.parts.equal_range(pages); part != end; ++part)
    parts.push_back(&part->second);
  return parts;
}

Location checked(Call& call, cudaMemLocation location,
                 cudaError_t if_no_device = cudaErrorInvalidValue) {
  switch (location.type) {
    case cudaMemLocationTypeDevice:
      require(static_cast<u32>(location.id) < call.system.device_count(), if_no_device);
      return {location.type, location.id};
    case cudaMemLocationTypeHost:
      return {location.type, cudaCpuDeviceId};
    default:
      require(location.type == cudaMemLocationTypeHostNumaCurrent ||
              (location.type == cudaMemLocationTypeHostNuma && location.id == 0));
      return {cudaMemLocationTypeHostNuma, 0};
  }
}

// What holds for all of the parts.
Advice common_to(const std::vector<Advice*>& parts) {
  Advice all = *parts[0];
  for (const Advice* part : parts) {
    all.is_read_mostly &= part->is_read_mostly;
    if (all.preferred != part->preferred) all.preferred = {};
    if (all.last_prefetch != part->last_prefetch) all.last_prefetch = {};
    std::erase_if(all.accessed_by, [=](int device) { return !part->accessed_by.contains(device); });
  }
  return all;
}

void answer(const Advice& advice, cudaMemRangeAttribute attribute, void* data, size_t bytes) {
  const std::span values = list_of(static_cast<int*>(data), bytes / sizeof(int));
  require(bytes != 0 && bytes % sizeof(int) == 0);
  if (attribute == cudaMemRangeAttributeAccessedBy) {
    auto device = advice.accessed_by.begin();
    for (int& value : values)
      value = device == advice.accessed_by.end() ? cudaInvalidDeviceId : *device++;
    return;
  }
  const std::map<cudaMemRangeAttribute, int> answers{
      {cudaMemRangeAttributeReadMostly, advice.is_read_mostly ? 1 : 0},
      {cudaMemRangeAttributePreferredLocation, advice.preferred.device()},
      {cudaMemRangeAttributePreferredLocationType, advice.preferred.type},
      {cudaMemRangeAttributePreferredLocationId, advice.preferred.id},
      {cudaMemRangeAttributeLastPrefetchLocation, advice.last_prefetch.device()},
      {cudaMemRangeAttributeLastPrefetchLocationType, advice.last_prefetch.type},
      {cudaMemRangeAttributeLastPrefetchLocationId, advice.last_prefetch.id}};
  require(values.size() == 1 && answers.contains(attribute));
  values[0] = answers.at(attribute);
}

void prefetch(Call& call, const std::shared_ptr<Stream>& stream, const void* pointer, size_t bytes,
              cudaMemLocation location) {
  forbid_capture(*stream);
  const Location target = checked(call, location, cudaErrorInvalidDevice);
  for (Advice* advice : advice_for(call, pointer, bytes)) advice->last_prefetch = target;
  submit(call, stream, device::prefetch_command(exec::address_of(pointer), bytes, target.device()));
}

// `device` counts only for the kinds that name one.
void follow(links::ManagedChunk& chunk, cudaMemoryAdvise kind, links::Node device) {
  if (kind == cudaMemAdviseSetReadMostly) chunk.is_read_mostly = true;
  if (kind == cudaMemAdviseUnsetReadMostly) chunk.is_read_mostly = false;
  if (kind == cudaMemAdviseSetPreferredLocation) chunk.preferred = static_cast<s8>(device);
  if (kind == cudaMemAdviseUnsetPreferredLocation) chunk.preferred.reset();
  if (kind == cudaMemAdviseSetAccessedBy) chunk.accessed_by |= links::set_of(device);
  if (kind == cudaMemAdviseUnsetAccessedBy) chunk.accessed_by &= ~links::set_of(device);
}

std::shared_ptr<Stream> stream_for_batch(Call& call, cudaStream_t handle, size_t count, u64 flags) {
  std::shared_ptr<Stream> stream = call.stream(handle);
  require(count != 0 && flags == 0 && !stream->is_legacy());
  return stream;
}

}  // namespace
}  // namespace warpsim::cudart

using namespace warpsim;
using namespace warpsim::cudart;

cudaError_t cudaMemAdvise(const void* pointer, size_t bytes, cudaMemoryAdvise kind,
                          cudaMemLocation location) {
  return call([=](Call& call) {
    for (Advice* advice : advice_for(call, pointer, bytes)) {
      if (kind == cudaMemAdviseSetReadMostly || kind == cudaMemAdviseUnsetReadMostly) {
        advice->is_read_mostly = kind == cudaMemAdviseSetReadMostly;
      } else if (kind == cudaMemAdviseSetPreferredLocation) {
        advice->preferred = checked(call, location);
      } else if (kind == cudaMemAdviseUnsetPreferredLocation) {
        advice->preferred = {};
      } else if (kind == cudaMemAdviseSetAccessedBy) {
        advice->accessed_by.insert(checked(call, location).device());
      } else {
        require(kind == cudaMemAdviseUnsetAccessedBy);
        advice->accessed_by.erase(checked(call, location).device());
      }
    }
    const links::Node device =
        location.type == cudaMemLocationTypeDevice ? location.id : links::kHost;
    call.system.memory().fabric->managed.advise(
        exec::address_of(pointer), bytes,
        [=](links::ManagedChunk& chunk) { follow(chunk, kind, device); });
  });
}

cudaError_t cudaMemRangeGetAttributes(void** data, size_t* sizes, cudaMemRangeAttribute* attributes,
                                      size_t count, const void* pointer, size_t bytes) {
  return call([=](Call& call) {
    require(data != nullptr && sizes != nullptr && attributes != nullptr && count != 0);
    const Advice advice = common_to(advice_for(call, pointer, bytes));
    for (size_t i = 0; i < count; ++i) answer(advice, attributes[i], data[i], sizes[i]);
  });
}

cudaError_t cudaMemRangeGetAttribute(void* data, size_t size, cudaMemRangeAttribute attribute,
                                     const void* pointer, size_t bytes) {
  return cudaMemRangeGetAttributes(&data, &size, &attribute, 1, pointer, bytes);
}

cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t bytes, cudaMemLocation location,
                                 unsigned flags, cudaStream_t handle) {
  return call([=](Call& call) {
    const std::shared_ptr<Stream> stream = call.stream(handle);
    require(flags == 0);
    prefetch(call, stream, pointer, bytes, location);
  });
}

// `starts` holds the index of the first range that each location is for.
cudaError_t cudaMemPrefetchBatchAsync(void** pointers, size_t* sizes, size_t count,
                                      cudaMemLocation* locations, size_t* starts,
                                      size_t location_count, unsigned long long flags,
                                      cudaStream_t handle) {
  return call([=](Call& call) {
    const std::shared_ptr<Stream> stream = stream_for_batch(call, handle, count, flags);
    require(location_count != 0 && location_count <= count &&
            list_of(starts, location_count)[0] == 0);
    for (size_t i = 0, place = 0; i < count; ++i) {
      if (place + 1 < location_count && starts[place + 1] == i) ++place;
      prefetch(call, stream, list_of(pointers, count)[i], list_of(sizes, count)[i],
               list_of(locations, location_count)[place]);
    }
  });
}

// Discarded memory may hold anything, and so also what it held before.
cudaError_t cudaMemDiscardBatchAsync(void** pointers, size_t* sizes, size_t count,
                                     unsigned long long flags, cudaStream_t handle) {
  return call([=](Call& call) {
    const std::shared_ptr<Stream> stream = stream_for_batch(call, handle, count, flags);
    for (size_t i = 0; i < count; ++i)
      managed_range(call, list_of(pointers, count)[i], list_of(sizes, count)[i]);
    submit(call, stream, {});
  });
}

cudaError_t cudaMemDiscardAndPrefetchBatchAsync(void** pointers, size_t* sizes, size_t count,
                                                cudaMemLocation* locations, size_t* starts,
                                                size_t location_count, unsigned long long flags,
                                                cudaStream_t stream) {
  return cudaMemPrefetchBatchAsync(pointers, sizes, count, locations, starts, location_count, flags,
                                   stream);
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t handle, void* pointer, size_t bytes,
                                     unsigned flags) {
  return call([=](Call& call) {
    const std::shared_ptr<Stream> stream = call.stream(handle);
    const device::Allocation& allocation = managed_range(call, pointer, bytes);
    require(bytes == 0 || bytes == allocation.bytes);
    require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost ||
            (flags == cudaMemAttachSingle && !stream->is_legacy()));
    submit(call, stream, {});
  });
}
