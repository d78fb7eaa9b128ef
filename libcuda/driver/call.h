// The ways in which an entry point of the driver reaches the code that it shares with the runtime.
#pragma once

#include <cuda.h>

#include "common/context.h"
#include "common/variants.h"

namespace warpsim::driver {

using namespace cuda;
using cuda::require;

inline void require(bool holds, CUresult code) { require(holds, static_cast<cudaError_t>(code)); }

// Throws what another entry point returned, unless that is success.
template <class Code>
void pass_on(Code code) {
  require(code == Code{}, code);
}

// Runs `body()` without the lock, so that it may call other entry points.
template <class Body>
CUresult guarded(Body body) noexcept {
  return static_cast<CUresult>(with_setting<&ThreadState::is_in_driver>([&] {
    try {
      body();
      return cudaSuccess;
    } catch (...) {
      return record_error();
    }
  }));
}

// Runs `body(Call&)`.
template <class Body>
CUresult locked(Body body) noexcept {
  return guarded([&] {
    Call call;
    body(call);
  });
}

// Calls a function of the runtime by the driver's rules.
template <class... Parameters>
CUresult through(cudaError_t (*function)(Parameters...),
                 std::type_identity_t<Parameters>... arguments) {
  return static_cast<CUresult>(
      with_setting<&ThreadState::is_in_driver>([&] { return function(arguments...); }));
}

// The other way round: `action()` calls the driver on behalf of a function of the runtime.
template <class Action>
cudaError_t as_runtime(Action action) {
  auto code = cuda::call([](Call& call) { call.context(); });
  if (code == cudaSuccess) code = static_cast<cudaError_t>(action());
  if (code != cudaSuccess) this_thread().last_error = code;
  return code;
}

// Throws for one that never was a context. Null stands for the current one.
Context& context_of(Call& call, CUcontext handle);
// The context in which the memory was allocated, or null.
Context* owner_of(Call& call, const device::Allocation& allocation);
inline CUcontext handle_of(Context* context) { return reinterpret_cast<CUcontext>(context); }

// Throws also for one that was destroyed.
Context& active_context(Call& call, CUcontext handle);

// Returns what `entry_point()` does in the context, or on the device, that `find(Call&)` gives.
template <class Find, class EntryPoint>
CUresult within(Find find, EntryPoint entry_point) {
  return guarded([&] {
    const ContextScope scope = [&] {
      Call call;
      return ContextScope(find(call));
    }();
    pass_on(entry_point());
  });
}

// For `within`.
inline auto context_named(CUcontext handle) {
  return [=](Call& call) { return handle == nullptr ? nullptr : &active_context(call, handle); };
}

inline auto device_named(CUdevice device) {
  return [=](Call& call) -> device::Device& { return call.system.device(device); };
}

inline void* pointer_to(CUdeviceptr address) { return exec::host_pointer(address); }

}  // namespace warpsim::driver
