// Contexts. A context owns handles and allocations. Those of one device share its modules, limits,
// default stream and fault, which are cleared when the last of them ends.
#pragma once

#include <map>
#include <thread>

#include "common/call.h"

namespace warpsim::cuda {

// Its address is the driver's handle. It is never freed, so a stale handle is known.
struct Context {
  device::Device& device;
  u64 id = 0;
  bool is_primary = false;
  bool is_active = false;
  u32 flags = 0;
  u32 retains = 0;  // of a primary one, through the driver
  std::shared_ptr<Stream> legacy_stream{};
  std::map<std::thread::id, std::shared_ptr<Stream>> thread_streams{};
};

// It may not be active yet.
Context& primary_context(device::Device& device);
Context& create_context(device::Device& device, u32 flags);
// Null for what never was a context.
Context* find_context(const void* handle);
// Waits for its work, and frees all that it owns. A primary one can become active again.
void destroy_context(Call& call, Context& context);

// The calling thread's stack. `set_current` replaces the top, or with null pops it.
Context* current_context();
void set_current(Context* context);
void push_current(Context& context);

// The device of the current context, else the one that the runtime would take.
device::Device& selected_device(Call& call);

}  // namespace warpsim::cuda
