// Contexts. A context owns handles, allocations, modules, limits and a default stream. Those of one
// device share its fault, which is cleared when the last of them ends.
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
  bool is_retained_by_runtime = false;
  std::shared_ptr<Stream> legacy_stream{};
  std::map<std::thread::id, std::shared_ptr<Stream>> thread_streams{};
  std::shared_ptr<device::Context> on_device{};  // from its first use

  bool is_stand_in = false;  // it has the primary one's modules

  const std::shared_ptr<device::Context>& state();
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

// Makes a context current while it lasts. Null leaves the current one, if there is any.
class ContextScope {
 public:
  explicit ContextScope(Context* context);
  // For a call that names a device and needs no context.
  explicit ContextScope(device::Device& device);
  ContextScope(const ContextScope&) = delete;
  ~ContextScope();

 private:
  std::optional<Context> stand_in_;
  bool has_pushed_ = true;
};

// The device of the current context, else the one that the runtime would take.
device::Device& selected_device(Call& call);

}  // namespace warpsim::cuda
