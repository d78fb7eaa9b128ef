#include "common/stream.h"

#include <algorithm>

namespace warpsim::cuda {

std::shared_ptr<Stream> create_stream(Call& call, bool waits_for_default, int priority) {
  return std::make_shared<Stream>(
      Stream{call.context(), call.system.scheduler().create_stream(
                                 call.device(), waits_for_default,
                                 std::clamp(priority, kGreatestPriority, kLeastPriority))});
}

std::shared_ptr<Stream> Call::stream(cudaStream_t handle) {
  if (handle == nullptr)
    handle = this_thread().has_own_default_stream ? cudaStreamPerThread : cudaStreamLegacy;
  std::shared_ptr<Stream>* found = nullptr;
  if (handle == cudaStreamPerThread) {
    found = &context().thread_streams[std::this_thread::get_id()];
    if (!*found) *found = create_stream(*this, true, kLeastPriority);
  } else if (handle == cudaStreamLegacy) {
    found = &context().legacy_stream;
    if (!*found) *found = std::make_shared<Stream>(Stream{context(), device().default_stream});
  } else {
    found = &Streams::all()[handle];
  }
  throw_fault((*found)->device());
  return *found;
}

std::shared_ptr<const device::Command> submit(Call& call, const std::shared_ptr<Stream>& stream,
                                              device::Command command) {
  return call.system.scheduler().submit(stream->queue, std::move(command));
}

}  // namespace warpsim::cuda
