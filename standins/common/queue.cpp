#include "common/queue.h"

#include <climits>

namespace warpsim::standins {
namespace {

constexpr Index kAlignment = 256;

}  // namespace

Queue::Queue(const Library& library, CUstream stream, Workspace workspace, Mode mode)
    : gpu(Gpu::current()), library_(library), stream_(stream), workspace_(workspace), mode_(mode) {}

Queue::~Queue() {
  for (const CUdeviceptr memory : borrowed_) cuMemFreeAsync(memory, stream_);
}

void* Queue::temporary(Index bytes) {
  const Index start =
      round_up(address_of(workspace_.data) + used_, kAlignment) - address_of(workspace_.data);
  used_ = start + bytes;
  if (!runs()) return nullptr;
  if (workspace_.data != nullptr && used_ <= workspace_.bytes) return moved(workspace_.data, start);
  CUdeviceptr memory = 0;
  check(cuMemAllocAsync(&memory, std::max<Index>(bytes, 1), stream_));
  borrowed_.push_back(memory);
  return reinterpret_cast<void*>(memory);  // NOLINT(performance-no-int-to-ptr)
}

Index Queue::bytes_needed() const { return used_ == 0 ? 0 : used_ + kAlignment; }

void Queue::clear(void* data, Index bytes) {
  if (runs()) check(cuMemsetD8Async(address_of(data), 0, bytes, stream_));
}

void Queue::fetch(void* host, const void* device, Index bytes) {
  check(cuMemcpyDtoHAsync(host, address_of(device), bytes, stream_));
  check(cuStreamSynchronize(stream_));
}

void Queue::launch_with(const Kernel& kernel, Index blocks, const void* arguments) {
  require_support(blocks <= INT_MAX, "a problem of 2^31 tiles or more");
  if (!runs() || blocks == 0) return;
  std::vector<CUlaunchAttribute> attributes;
  if (gpu.architecture >= 90) {
    attributes.push_back({.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                          .value = {.programmaticStreamSerializationAllowed = 1}});
  }
  if (kernel.cluster != 1) {
    attributes.push_back({.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                          .value = {.clusterDim = {static_cast<unsigned>(kernel.cluster), 1, 1}}});
  }
  const CUlaunchConfig config{static_cast<unsigned>(blocks),
                              1,
                              1,
                              static_cast<unsigned>(kernel.threads),
                              1,
                              1,
                              static_cast<unsigned>(kernel.shared_bytes),
                              stream_,
                              attributes.data(),
                              static_cast<unsigned>(attributes.size())};
  void* parameters[] = {const_cast<void*>(arguments)};
  check(cuLaunchKernelEx(&config, reinterpret_cast<CUfunction>(kernel.load(library_.name, gpu)),
                         parameters, nullptr));
}

}  // namespace warpsim::standins
