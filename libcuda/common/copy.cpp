#include "common/copy.h"

#include <algorithm>

#include "common/capture.h"

namespace warpsim::cuda {
namespace {

using device::Allocation;
using device::Extent;
using device::Region;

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

// Null for the program's own memory.
const Allocation* allocation_of(Call& call, const Place& place) {
  return call.system.memory().find(
      place.array != nullptr ? storage_of(call, place.array).region.address : place.address);
}

}  // namespace

device::Command command_for(Call& call, device::Device& device, const Copy& request,
                            bool source_may_change) {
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
  return device::copy_command(device, call.system.memory(), to, from, request.extent,
                              source_may_change);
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
  // The program may use pageable memory again as soon as the call returns.
  const bool stays_on_device =
      target != nullptr && source != nullptr && target->is_on_device() && source->is_on_device();
  const bool waits = target == nullptr || (!manner.is_async && !stays_on_device);
  const auto command = submit(
      call, stream, command_for(call, stream->device(), request, source == nullptr && !waits));
  if (waits) call.wait(command, stream->device());
}

void fill(Call& call, const Fill& request, Manner manner) {
  const std::shared_ptr<Stream> stream = call.stream(manner.stream);
  if (request.extent.is_empty() || (manner.is_async && capture(call, *stream, request))) return;
  device::Command command = command_for(call, stream->device(), request);
  const bool waits =
      !manner.is_async && !call.system.memory().find(request.to.address)->is_on_device();
  const auto submitted = submit(call, stream, std::move(command));
  if (waits) call.wait(submitted, stream->device());
}

}  // namespace warpsim::cuda
