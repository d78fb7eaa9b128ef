// The entry points of queues and events.
#include "platform/queue.h"

namespace warpsim::opencl {
namespace {

cl_command_queue make_queue(cl_context context, cl_device_id device,
                            cl_command_queue_properties properties,
                            const cl_queue_properties* list) {
  const auto queue = std::make_shared<Queue>();
  queue->context = get<Context>(context);
  check_among(queue->context->devices, device);
  queue->device = device;
  queue->property_list = property_list(list, CL_INVALID_VALUE);
  for (std::size_t i = 1; i < queue->property_list.size(); i += 2) {
    require(list[i - 1] == CL_QUEUE_PROPERTIES || list[i - 1] == CL_QUEUE_SIZE);
    require(list[i - 1] == CL_QUEUE_PROPERTIES, CL_INVALID_QUEUE_PROPERTIES);
    properties = list[i];
  }
  require(properties < 2 * CL_QUEUE_ON_DEVICE_DEFAULT);
  require((properties & ~kQueueProperties) == 0, CL_INVALID_QUEUE_PROPERTIES);
  queue->properties = properties;
  return queue->hand_out();
}

cl_int enqueue_mark(cl_command_queue queue, cl_command_type type, Order order) {
  return call([&](Call& call) { Enqueuing(call, queue, type, order).finish(); });
}

cl_int status_now(Call& call, const Event& event) {
  if (event.has_ended() || !event.last) return event.status;
  device::Scheduler& scheduler = call.system.scheduler();
  scheduler.poll(event.last);
  retire_events(scheduler.now());
  const bool has_started = event.first->state != device::Command::State::kWaiting &&
                           event.first->earliest <= scheduler.now();
  return has_started ? std::min(event.status, CL_RUNNING) : event.status;
}

Time time_of(const Event& event, cl_profiling_info query) {
  const device::Command& first = *event.first;
  const auto* transfer = std::get_if<device::Transfer>(&first.work);
  switch (query) {
    case CL_PROFILING_COMMAND_QUEUED:
      return event.queued;
    case CL_PROFILING_COMMAND_SUBMIT:
      return event.submitted;
    case CL_PROFILING_COMMAND_START:
      // A transfer may have waited for a copy engine.
      return transfer != nullptr ? first.end - transfer->duration : first.earliest;
    case CL_PROFILING_COMMAND_END:
    case CL_PROFILING_COMMAND_COMPLETE:
      return event.last->end;
    default:
      refuse(CL_INVALID_VALUE);
  }
}

}  // namespace
}  // namespace warpsim::opencl

using namespace warpsim::opencl;

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int* status) {
  return create(status, [&](Call&) { return make_queue(context, device, properties, nullptr); });
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties* list,
                                                    cl_int* status) {
  return create(status, [&](Call&) { return make_queue(context, device, 0, list); });
}

cl_int clRetainCommandQueue(cl_command_queue queue) { return retain<Queue>(queue); }
cl_int clReleaseCommandQueue(cl_command_queue queue) { return release<Queue>(queue); }

cl_int clGetCommandQueueInfo(cl_command_queue handle, cl_command_queue_info query, size_t room,
                             void* out, size_t* size) {
  return call([&](Call&) {
    const auto queue = get<Queue>(handle);
    const Reply reply{room, out, size};
    switch (query) {
      case CL_QUEUE_CONTEXT:
        return reply.handle(queue->context->handle());
      case CL_QUEUE_DEVICE:
        return reply.handle(queue->device);
      case CL_QUEUE_REFERENCE_COUNT:
        return reply.number(queue->references());
      case CL_QUEUE_PROPERTIES:
        return reply.wide(queue->properties);
      case CL_QUEUE_PROPERTIES_ARRAY:
        return reply.list(queue->property_list);
      case CL_QUEUE_DEVICE_DEFAULT:
        return reply.handle(nullptr);
      default:
        refuse(query == CL_QUEUE_SIZE ? CL_INVALID_COMMAND_QUEUE : CL_INVALID_VALUE);
    }
  });
}

// Commands go to the device as soon as they can, so there is nothing to flush.
cl_int clFlush(cl_command_queue queue) {
  return call([queue](Call&) { get<Queue>(queue); });
}

cl_int clFinish(cl_command_queue handle) {
  return call([handle](Call& call) {
    const auto queue = get<Queue>(handle);
    // The newest first: in order, the others are then done.
    for (const auto& event : Events(queue->unfinished.rbegin(), queue->unfinished.rend())) {
      if (!event->has_ended()) wait_for(call, *event);
    }
    // A callback may have ended events ahead of the host's clock, or with their output unprinted.
    for (const auto& stream : std::vector(queue->streams))
      call.system.scheduler().wait(stream->last);
    require(!queue->simulated().fault, CL_OUT_OF_RESOURCES);
  });
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint count, const cl_event* list,
                                   cl_event* event) {
  return enqueue_mark(queue, CL_COMMAND_MARKER, {count, list, event});
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint count, const cl_event* list,
                                    cl_event* event) {
  return enqueue_mark(queue, CL_COMMAND_BARRIER, {count, list, event});
}

cl_int clEnqueueMarker(cl_command_queue queue, cl_event* event) {
  if (event == nullptr) return CL_INVALID_VALUE;
  return enqueue_mark(queue, CL_COMMAND_MARKER, {.out = event});
}

cl_int clEnqueueBarrier(cl_command_queue queue) {
  return enqueue_mark(queue, CL_COMMAND_BARRIER, {});
}

cl_int clEnqueueWaitForEvents(cl_command_queue queue, cl_uint count, const cl_event* list) {
  if (count == 0 || list == nullptr) return CL_INVALID_VALUE;
  const cl_int status = enqueue_mark(queue, CL_COMMAND_BARRIER, {count, list});
  return status == CL_INVALID_EVENT_WAIT_LIST ? CL_INVALID_EVENT : status;
}

cl_event clCreateUserEvent(cl_context context, cl_int* status) {
  return create(status, [context](Call&) {
    const auto event = std::make_shared<Event>();
    event->context = get<Context>(context);
    event->status = CL_SUBMITTED;
    return event->hand_out();
  });
}

cl_int clSetUserEventStatus(cl_event handle, cl_int status) {
  return call([&](Call& call) {
    const auto event = get<Event>(handle);
    require(!event->queue, CL_INVALID_EVENT);
    require(status <= CL_COMPLETE);
    require(!event->has_ended(), CL_INVALID_OPERATION);
    end_event(*event, status);
    release_held_commands(call);
  });
}

cl_int clRetainEvent(cl_event event) { return retain<Event>(event); }
cl_int clReleaseEvent(cl_event event) { return release<Event>(event); }

cl_int clWaitForEvents(cl_uint count, const cl_event* list) {
  return call([&](Call& call) {
    require(count != 0 && list != nullptr);
    Events events;
    for (cl_event handle : std::span(list, count)) {
      events.push_back(get<Event>(handle));
      require(events.back()->context == events[0]->context, CL_INVALID_CONTEXT);
    }
    for (const auto& event : events) wait_for(call, *event);
    for (const auto& event : events)
      require(event->status == CL_COMPLETE, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  });
}

cl_int clSetEventCallback(cl_event handle, cl_int when,
                          void(CL_CALLBACK* notify)(cl_event, cl_int, void*), void* data) {
  return call([&](Call& call) {
    const auto event = get<Event>(handle);
    require(notify != nullptr && when >= CL_COMPLETE && when <= CL_SUBMITTED);
    const auto callback = [=] { notify(handle, event->status < 0 ? event->status : when, data); };
    if (event->status <= when) return call_back(callback);
    // Those of the earlier states go first.
    event->callbacks.insert(when == CL_COMPLETE ? event->callbacks.end() : event->callbacks.begin(),
                            callback);
    if (event->last && event->callbacks.size() == 1) watch(call, *event);
  });
}

cl_int clGetEventInfo(cl_event handle, cl_event_info query, size_t room, void* out, size_t* size) {
  return call([&](Call& call) {
    const auto event = get<Event>(handle);
    const Reply reply{room, out, size};
    switch (query) {
      case CL_EVENT_COMMAND_QUEUE:
        return reply.handle(event->queue ? event->queue->handle() : nullptr);
      case CL_EVENT_CONTEXT:
        return reply.handle(event->context->handle());
      case CL_EVENT_COMMAND_TYPE:
        return reply.number(event->type);
      case CL_EVENT_REFERENCE_COUNT:
        return reply.number(event->references());
      case CL_EVENT_COMMAND_EXECUTION_STATUS:
        return reply.number(status_now(call, *event));
      default:
        refuse(CL_INVALID_VALUE);
    }
  });
}

cl_int clGetEventProfilingInfo(cl_event handle, cl_profiling_info query, size_t room, void* out,
                               size_t* size) {
  return call([&](Call& call) {
    const auto event = get<Event>(handle);
    require(event->queue && (event->queue->properties & CL_QUEUE_PROFILING_ENABLE) != 0 &&
                status_now(call, *event) == CL_COMPLETE,
            CL_PROFILING_INFO_NOT_AVAILABLE);
    const auto time = std::chrono::duration_cast<std::chrono::nanoseconds>(time_of(*event, query));
    Reply{room, out, size}.wide(time.count());
  });
}
