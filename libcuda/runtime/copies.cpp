#include "runtime/copies.h"

#include "common/capture.h"
#include "common/registry.h"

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
    copy(call, copy_of(call, SymbolCopy{symbol, other, bytes, offset, kind, is_target}), manner);
  });
}

// 1 for memory, in which positions count bytes.
u64 element_bytes(Call& call, cudaArray_t array) {
  return array == nullptr ? 1 : storage_of(call, array).element_bytes;
}

// An extent counts an array's elements, if there is one.
u64 element_bytes(Call& call, const Place& to, const Place& from) {
  const u64 target = element_bytes(call, to.array);
  const u64 source = element_bytes(call, from.array);
  require(to.array == nullptr || from.array == nullptr || target == source);
  return std::max(target, source);
}

Place place_of(Call& call, cudaArray_t array, cudaPitchedPtr memory, cudaPos at) {
  require((array == nullptr) != (memory.ptr == nullptr));
  return {address_of(memory.ptr),
          memory.pitch,
          memory.ysize,
          array,
          at.x * element_bytes(call, array),
          at.y,
          at.z};
}

Copy batched_copy(Call& call, const cudaMemcpy3DBatchOp& operation) {
  const auto place = [&call](const cudaMemcpy3DOperand& side) {
    if (side.type == cudaMemcpyOperandTypePointer)
      return Place{address_of(side.op.ptr.ptr), side.op.ptr.rowLength, side.op.ptr.layerHeight};
    require(side.type == cudaMemcpyOperandTypeArray);
    const cudaOffset3D at = side.op.array.offset;
    return place_of(call, side.op.array.array, {}, {at.x, at.y, at.z});
  };
  const cudaExtent extent = operation.extent;
  Copy request{
      place(operation.dst), place(operation.src), {extent.width, extent.height, extent.depth}};
  require(!request.extent.is_empty());
  const u64 unit = element_bytes(call, request.to, request.from);
  request.extent.width *= unit;
  // Zeros mean that rows and slices are packed.
  for (Place* side : {&request.to, &request.from}) {
    side->pitch = side->pitch == 0 ? request.extent.width : side->pitch * unit;
    if (side->rows == 0) side->rows = extent.height;
  }
  return request;
}

// Nothing is queued unless all of it is right.
class Batch {
 public:
  Batch(Call& call, cudaStream_t stream) : call_(call), stream_(call.stream(stream)) {
    require(!stream_->is_legacy());
    require(capture_status(*stream_) == cudaStreamCaptureStatusNone,
            cudaErrorStreamCaptureUnsupported);
  }

  void add(const Copy& request, cudaMemcpySrcAccessOrder order) {
    require(order >= cudaMemcpySrcAccessOrderStream && order <= cudaMemcpySrcAccessOrderAny);
    commands_.push_back(command_for(call_, stream_->device(), request,
                                    order == cudaMemcpySrcAccessOrderDuringApiCall
                                        ? device::Afterwards::kChangesSource
                                        : device::Afterwards::kGoesOn));
  }

  void queue() {
    require(!commands_.empty());
    for (device::Command& command : commands_) submit(call_, stream_, std::move(command));
  }

 private:
  Call& call_;
  std::shared_ptr<Stream> stream_;
  std::vector<device::Command> commands_;
};

cudaError_t copy_peer(void* to, int to_device, const void* from, int from_device, size_t bytes,
                      Manner manner) {
  return call([=](Call& call) {
    copy_between(call, call.system.device(to_device), call.system.device(from_device),
                 linear_copy(address_of(to), address_of(from), bytes), manner);
  });
}

cudaError_t copy_3d(const cudaMemcpy3DParms* parameters, Manner manner) {
  return call([=](Call& call) { copy(call, copy_of(call, output(parameters)), manner); });
}

cudaError_t copy_3d_peer(const cudaMemcpy3DPeerParms* parameters, Manner manner) {
  return call([=](Call& call) {
    const cudaMemcpy3DPeerParms& p = output(parameters);
    const cudaMemcpy3DParms plain{p.srcArray, p.srcPos, p.srcPtr, p.dstArray,
                                  p.dstPos,   p.dstPtr, p.extent, cudaMemcpyDeviceToDevice};
    copy_between(call, call.system.device(p.dstDevice), call.system.device(p.srcDevice),
                 copy_of(call, plain), manner);
  });
}

cudaError_t fill_3d(cudaPitchedPtr to, int value, cudaExtent size, Manner manner) {
  return call([=](Call& call) {
    require(size.depth <= 1 || size.height <= to.ysize);
    fill(call,
         {{address_of(to.ptr), to.pitch, to.pitch * to.ysize},
          {size.width, size.height, size.depth},
          static_cast<u8>(value)},
         manner);
  });
}

cudaError_t fill_2d(void* to, size_t pitch, int value, Extent extent, Manner manner) {
  return call([=](Call& call) {
    fill(call, {{address_of(to), pitch}, extent, static_cast<u8>(value)}, manner);
  });
}

}  // namespace

Copy copy_of(Call& call, const cudaMemcpy3DParms& p) {
  Copy request{place_of(call, p.dstArray, p.dstPtr, p.dstPos),
               place_of(call, p.srcArray, p.srcPtr, p.srcPos),
               {p.extent.width, p.extent.height, p.extent.depth},
               p.kind};
  request.extent.width *= element_bytes(call, request.to, request.from);
  // Unlike the two-dimensional calls, these do not blame the direction for an array on the host.
  const auto puts_on_host = [&p](cudaMemcpyKind kind) {
    return p.kind == kind || p.kind == cudaMemcpyHostToHost;
  };
  require(p.srcArray == nullptr || !puts_on_host(cudaMemcpyHostToDevice));
  require(p.dstArray == nullptr || !puts_on_host(cudaMemcpyDeviceToHost));
  return request;
}

cudaMemcpy3DParms parameters_of(Call& call, const Copy& request) {
  const auto position = [&call](const Place& place) {
    return cudaPos{place.x / element_bytes(call, place.array), place.y, place.z};
  };
  const auto memory = [](const Place& place) {
    return cudaPitchedPtr{exec::host_pointer(place.address), place.pitch, 0, place.rows};
  };
  const auto& [to, from, extent, kind] = request;
  return {from.array,
          position(from),
          memory(from),
          to.array,
          position(to),
          memory(to),
          {extent.width / element_bytes(call, to, from), extent.height, extent.depth},
          kind};
}

Copy copy_of(Call& call, const SymbolCopy& request) {
  const auto& [symbol, other, bytes, offset, kind, is_to_symbol] = request;
  const device::Module::Variable variable = find_variable(call, symbol);
  require(offset <= variable.bytes && bytes <= variable.bytes - offset);
  require(kind != cudaMemcpyHostToHost &&
              kind != (is_to_symbol ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice),
          cudaErrorInvalidMemcpyDirection);
  return is_to_symbol ? linear_copy(variable.address + offset, address_of(other), bytes, kind)
                      : linear_copy(address_of(other), variable.address + offset, bytes, kind);
}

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

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* parameters) { return copy_3d(parameters, {}); }

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* parameters, cudaStream_t stream) {
  return copy_3d(parameters, {stream, true});
}

cudaError_t cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms* parameters) {
  return copy_3d_peer(parameters, {});
}

cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* parameters, cudaStream_t stream) {
  return copy_3d_peer(parameters, {stream, true});
}

// `starts` holds the index of the first copy that each of `attributes` is for.
cudaError_t cudaMemcpyBatchAsync(void* const* to, const void* const* from, const size_t* sizes,
                                 size_t count, cudaMemcpyAttributes* attributes, size_t* starts,
                                 size_t attribute_count, cudaStream_t stream) {
  return call([=](Call& call) {
    require(to != nullptr && from != nullptr && sizes != nullptr && attributes != nullptr &&
            starts != nullptr);
    require(attribute_count != 0 && attribute_count <= count && starts[0] == 0);
    Batch batch(call, stream);
    for (size_t i = 0, place = 0; i < count; ++i) {
      if (place + 1 < attribute_count && starts[place + 1] == i) ++place;
      batch.add(linear_copy(address_of(to[i]), address_of(from[i]), sizes[i]),
                attributes[place].srcAccessOrder);
    }
    batch.queue();
  });
}

cudaError_t cudaMemcpy3DBatchAsync(size_t count, cudaMemcpy3DBatchOp* copies,
                                   unsigned long long flags, cudaStream_t stream) {
  return call([=](Call& call) {
    require(flags == 0);
    Batch batch(call, stream);
    for (const cudaMemcpy3DBatchOp& each : list_of(copies, count))
      batch.add(batched_copy(call, each), each.srcAccessOrder);
    batch.queue();
  });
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

cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent) {
  return fill_3d(to, value, extent, {});
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent,
                              cudaStream_t stream) {
  return fill_3d(to, value, extent, {stream, true});
}
