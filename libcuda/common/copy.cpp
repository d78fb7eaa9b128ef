#include "common/copy.h"

#include <algorithm>

#include "common/capture.h"

namespace warpsim::cuda {
namespace {

using device::Allocation;
using device::Extent;
using device::Region;

// An H100's driver returns from a queued copy of so much pageable memory, and waits for more.
constexpr u64 kStagingBytes = 2 * kMiB;

bool fits(u64 start, u64 length, u64 limit) { return start <= limit && length <= limit - start; }

Region region_of(Call& call, const Place& place, Extent extent) {
  Region region{place.address, place.pitch, place.pitch * place.rows};
  if (place.array != nullptr) {
    const ArrayStorage array = storage_of(call, place.array);
    require(fits(place.x, extent.width, array.extent.width) &&
            fits(place.y, extent.height, array.extent.height) &&
            fits(place.z, extent.depth, array.extent.depth));
    region = array.region;
  } else {
    require(place.address != 0);
    if (extent.height > 1 || extent.depth > 1) {
      require(extent.width <= place.pitch, cudaErrorInvalidPitchValue);
      require(fits(place.x, extent.width, place.pitch));
    }
    require(extent.depth == 1 || extent.height <= place.rows, cudaErrorInvalidPitchValue);
    require(extent.depth == 1 || fits(place.y, extent.height, place.rows));
  }
  region.address += place.z * region.slice_pitch + place.y * region.pitch + place.x;
  return region;
}

// Whether a copy or a fill that has no stream waits, if it touches this memory.
bool is_synchronous(Call& call, const Allocation& allocation) {
  return !allocation.is_on_device() || allocation.has_synchronous_copies ||
         (call.context().flags & cudaDeviceSyncMemops) != 0;
}

// Null for the program's own memory.
const Allocation* allocation_of(Call& call, const Place& place) {
  return call.system.memory().find(
      place.array != nullptr ? storage_of(call, place.array).region.address : place.address);
}

}  // namespace

device::Command command_for(Call& call, device::Device& device, const Copy& request,
                            device::Afterwards host) {
  const cudaMemcpyKind kind = request.kind;
  require(static_cast<u32>(kind) <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  if (request.extent.is_empty()) return {};
  const auto says = [kind](cudaMemcpyKind way) {
    return kind == way || kind == cudaMemcpyDeviceToDevice;
  };
  require(kind == cudaMemcpyDefault ||
              ((request.to.array == nullptr || says(cudaMemcpyHostToDevice)) &&
               (request.from.array == nullptr || says(cudaMemcpyDeviceToHost))),
          cudaErrorInvalidMemcpyDirection);
  const auto check = [&](const Place& place, cudaMemcpyKind if_on_device) {
    const Region region = region_of(call, place, request.extent);
    require(!says(if_on_device) || allocation_of(call, place) != nullptr);
    return region;
  };
  const Region to = check(request.to, cudaMemcpyHostToDevice);
  const Region from = check(request.from, cudaMemcpyDeviceToHost);
  return device::copy_command(device, call.system.memory(), to, from, request.extent, host);
}

device::Command command_for(Call& call, device::Device& device, const Fill& request) {
  if (request.extent.is_empty()) return {};
  const u32 unit = request.value_bytes;
  require(unit == 1 || unit == 2 || unit == 4);
  require(call.system.memory().find(request.to.address) != nullptr &&
          request.to.address % unit == 0);
  require((request.extent.height == 1 && request.extent.depth == 1) ||
          (request.extent.width <= request.to.pitch && request.to.pitch % unit == 0));
  return device::fill_command(device, call.system.memory(), request.to,
                              std::as_bytes(std::span(&request.value, 1)).first(unit),
                              request.extent);
}

void copy(Call& call, const Copy& request, Manner manner) {
  const std::shared_ptr<Stream> stream = call.stream(manner.stream);
  require(static_cast<u32>(request.kind) <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  if (request.extent.is_empty() || (manner.is_async && capture(call, *stream, request))) return;
  const Allocation* target = allocation_of(call, request.to);
  const Allocation* source = allocation_of(call, request.from);
  const auto is_on_host = [](const Allocation* each) {
    return each == nullptr || each->is_on_host();
  };
  // The program may use pageable memory again as soon as the call returns. The driver copies
  // between places on the host itself, and can stage only so much.
  const bool is_always_synchronous =
      target == nullptr || (is_on_host(target) && is_on_host(source)) ||
      (source == nullptr &&
       request.extent.width * request.extent.height * request.extent.depth > kStagingBytes);
  const bool waits = is_always_synchronous ||
                     (!manner.is_async && (source == nullptr || is_synchronous(call, *target) ||
                                           is_synchronous(call, *source)));
  using enum device::Afterwards;
  const device::Afterwards host = waits ? kWaits : source == nullptr ? kChangesSource : kGoesOn;
  const auto command = submit(call, stream, command_for(call, stream->device(), request, host));
  if (waits) call.wait(command, stream->device());
}

void copy_between(Call& call, device::Device& to, device::Device& from, const Copy& request,
                  Manner manner) {
  const std::shared_ptr<Stream> stream = call.stream(manner.stream);
  forbid_capture(*stream);
  if (manner.is_async) return copy(call, request, manner);
  const std::array devices{&to, &from, &call.device()};
  device::Command earlier;
  for (device::Device* device : devices)
    earlier.after.push_back(call.system.scheduler().end_of(*device));
  submit(call, stream, std::move(earlier));
  copy(call, request, manner);
  for (device::Device* device : devices) device->gate = stream->queue->last;
}

void fill(Call& call, const Fill& request, Manner manner) {
  const std::shared_ptr<Stream> stream = call.stream(manner.stream);
  if (request.extent.is_empty() || (manner.is_async && capture(call, *stream, request))) return;
  device::Command command = command_for(call, stream->device(), request);
  const bool waits =
      !manner.is_async && is_synchronous(call, *call.system.memory().find(request.to.address));
  const auto submitted = submit(call, stream, std::move(command));
  if (waits) call.wait(submitted, stream->device());
}

}  // namespace warpsim::cuda
