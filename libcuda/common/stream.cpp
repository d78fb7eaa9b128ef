#include "common/stream.h"

#include "common/capture.h"
#include "common/sharing.h"

namespace warpsim::cuda {

std::shared_ptr<Stream> create_stream(Call& call, bool waits_for_default, int priority) {
  auto stream = std::make_shared<Stream>(Stream{
      call.context(), call.system.scheduler().create_stream(call.state(), waits_for_default, 0)});
  stream->set(cudaLaunchAttributePriority, {.priority = priority});
  return stream;
}

void Stream::set(cudaLaunchAttributeID id, const cudaLaunchAttributeValue& value) {
  set_attribute(attributes, id, value, AttributeOwner::kStream, device());
  if (id == cudaLaunchAttributePriority) queue->priority = attributes.at(id).priority;
}

void Event::record(device::Scheduler& scheduler, std::shared_ptr<const device::Command> command) {
  mark = std::move(command);
  captured = {};
  if (!shared) return;
  const auto announce = [event = shared, number = ++shared->counts().recorded] {
    event->counts().happened = std::max<u64>(event->counts().happened, number);
  };
  mark = scheduler.spawn(std::make_shared<device::Stream>(device::Stream{device, owner}),
                         {.after = {mark}, .work = device::Transfer{announce}});
}

std::shared_ptr<const device::Command> Event::latest(device::Scheduler& scheduler) const {
  if (!shared || shared->counts().happened >= shared->counts().recorded) return mark;
  const auto has_happened = [event = shared, number = shared->counts().recorded.load()] {
    return event->counts().happened >= number;
  };
  return scheduler.spawn(std::make_shared<device::Stream>(device::Stream{device}),
                         {.work = device::Condition{has_happened}});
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
    if (!*found) *found = std::make_shared<Stream>(Stream{context(), state().default_stream});
  } else {
    found = &Streams::all()[handle];
  }
  throw_fault((*found)->device());
  return *found;
}

std::shared_ptr<const device::Command> submit(Call& call, const std::shared_ptr<Stream>& stream,
                                              device::Command command) {
  forbid_capture(*stream);
  return call.system.scheduler().submit(stream->queue, std::move(command));
}

}  // namespace warpsim::cuda
