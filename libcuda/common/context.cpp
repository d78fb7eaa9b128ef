#include "common/context.h"

#include <algorithm>
#include <deque>

#include "common/capture.h"

namespace warpsim::cuda {
namespace {

std::deque<Context>& contexts() {
  static auto* const all = new std::deque<Context>;
  return *all;
}

template <class Predicate>
Context* find_if(Predicate predicate) {
  const auto found = std::ranges::find_if(contexts(), predicate);
  return found == contexts().end() ? nullptr : &*found;
}

}  // namespace

Context& primary_context(device::Device& device) {
  Context* found = find_if([&](const Context& c) { return c.is_primary && &c.device == &device; });
  return found != nullptr ? *found
                          : contexts().emplace_back(Context{device, contexts().size() + 1, true});
}

Context& create_context(device::Device& device, u32 flags) {
  return contexts().emplace_back(Context{device, contexts().size() + 1, false, true, flags});
}

Context* find_context(const void* handle) {
  return find_if([handle](const Context& context) { return &context == handle; });
}

void destroy_context(Call& call, Context& context) {
  device::Device& device = context.device;
  // Any context may be using its memory.
  call.system.wait_for_all();
  abandon_captures(context);
  context.is_active = context.is_retained_by_runtime = false;
  context.flags = 0;
  context.legacy_stream.reset();
  context.thread_streams.clear();
  // A destructor may start a new table.
  for (HandleTable* table : std::vector(HandleTable::tables())) table->forget(context);
  call.system.memory().release_owned(context.id);
  // The device is reset with its last context, so it must know of all.
  for (Context& other : contexts()) {
    if (other.is_active && &other.device == &device) other.state();
  }
  device.destroy(context.state());
  context.on_device.reset();
  this_thread().ended_context = &context;
}

Context* current_context() {
  const ThreadState& thread = this_thread();
  return thread.context_count == 0 ? nullptr : thread.contexts[thread.context_count - 1];
}

void push_current(Context& context) {
  ThreadState& thread = this_thread();
  if (thread.context_count == thread.contexts.size())
    fail(Status::kNotSimulated, "a thread can stack at most {} contexts", thread.contexts.size());
  thread.contexts[thread.context_count++] = &context;
}

void set_current(Context* context) {
  if (this_thread().context_count != 0) --this_thread().context_count;
  if (context != nullptr) push_current(*context);
}

ContextScope::ContextScope(Context* context) : has_pushed_(context != nullptr) {
  if (has_pushed_) push_current(*context);
}

ContextScope::ContextScope(device::Device& device)
    : stand_in_(Context{.device = device, .is_active = true, .is_stand_in = true}) {
  push_current(*stand_in_);
}

ContextScope::~ContextScope() {
  if (has_pushed_) set_current(nullptr);
}

const std::shared_ptr<device::Context>& Context::state() {
  if (is_stand_in) return primary_context(device).state();
  if (!on_device) {
    on_device = device.create_context();
    this_thread().started_context = this;
  }
  return on_device;
}

device::Device& selected_device(Call& call) {
  const Context* current = current_context();
  return current != nullptr ? current->device : call.system.device(this_thread().device);
}

Context& Call::context() {
  const bool may_create = !this_thread().is_in_driver;
  if (current_context() == nullptr) {
    require(may_create, cudaErrorDeviceUninitialized);
    push_current(primary_context(selected_device(*this)));
  }
  Context& current = *current_context();
  require(current.is_active || (may_create && current.is_primary), cudaErrorContextIsDestroyed);
  current.is_active = true;
  current.is_retained_by_runtime |= may_create;
  return current;
}

}  // namespace warpsim::cuda
