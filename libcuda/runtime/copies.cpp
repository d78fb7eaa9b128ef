// Copies and fills.
#include "common/copy.h"
#include "runtime/registry.h"

namespace warpsim::cudart {
namespace {

using device::Extent;
using exec::address_of;

cudaError_t copy_2d(void* to, size_t to_pitch, const void* from, size_t from_pitch, Extent extent,
                    cudaMemcpyKind kind, Manner manner) {
  return call([=](Call& call) {
    require(extent.is_empty() || extent.width <= std::min(to_pitch, from_pitch),
            cudaErrorInvalidPitchValue);
    copy(call, {{address_of(to), to_pitch}, {address_of(from), from_pitch}, extent, kind}, manner);
  });
}

cudaError_t copy_symbol(const void* symbol, size_t offset, const void* other, size_t bytes,
                        cudaMemcpyKind kind, bool is_target, Manner manner) {
  return call([=](Call& call) {
    const device::Module::Variable variable = find_variable(call, symbol);
    require(offset <= variable.bytes && bytes <= variable.bytes - offset);
    require(kind != cudaMemcpyHostToHost &&
                kind != (is_target ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice),
            cudaErrorInvalidMemcpyDirection);
    const Place own{variable.address + offset, bytes};
    const Place others{address_of(other), bytes};
    copy(call, {is_target ? own : others, is_target ? others : own, {bytes}, kind}, manner);
  });
}

cudaError_t copy_peer(void* to, int to_device, const void* from, int from_device, size_t bytes,
                      Manner manner) {
  return call([=](Call& call) {
    // It follows all earlier work on both.
    for (const int index : {to_device, from_device}) {
      device::Device& device = call.system.device(index);
      if (!manner.is_async) call.synchronise(device);
    }
    copy(call, linear_copy(address_of(to), address_of(from), bytes), manner);
    if (!manner.is_async) call.synchronise(call.device());
  });
}

cudaError_t fill_2d(void* to, size_t pitch, int value, Extent extent, Manner manner) {
  return call([=](Call& call) {
    fill(call, {{address_of(to), pitch}, extent, static_cast<u8>(value)}, manner);
  });
}

}  // namespace
}  // namespace warpsim::cudart

using namespace warpsim::cudart;

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return copy_2d(to, bytes, from, bytes, {bytes}, kind, {});
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return copy_2d(to, bytes, from, bytes, {bytes}, kind, {stream, true});
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                         size_t width, size_t height, cudaMemcpyKind kind) {
  return copy_2d(to, to_pitch, from, from_pitch, {width, height}, kind, {});
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t width, size_t height, cudaMemcpyKind kind,
                              cudaStream_t stream) {
  return copy_2d(to, to_pitch, from, from_pitch, {width, height}, kind, {stream, true});
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                               cudaMemcpyKind kind) {
  return copy_symbol(symbol, offset, from, bytes, kind, true, {});
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes,
                                    size_t offset, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_symbol(symbol, offset, from, bytes, kind, true, {stream, true});
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset,
                                 cudaMemcpyKind kind) {
  return copy_symbol(symbol, offset, to, bytes, kind, false, {});
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_symbol(symbol, offset, to, bytes, kind, false, {stream, true});
}

cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device,
                           size_t bytes) {
  return copy_peer(to, to_device, from, from_device, bytes, {});
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device,
                                size_t bytes, cudaStream_t stream) {
  return copy_peer(to, to_device, from, from_device, bytes, {stream, true});
}

cudaError_t cudaMemset(void* to, int value, size_t bytes) {
  return fill_2d(to, bytes, value, {bytes}, {});
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  return fill_2d(to, bytes, value, {bytes}, {stream, true});
}

cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return fill_2d(to, pitch, value, {width, height}, {});
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream) {
  return fill_2d(to, pitch, value, {width, height}, {stream, true});
}
