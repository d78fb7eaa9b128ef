// What every entry point shares: the lock, the calling thread's state, and errors. The runtime's
// types and error numbers serve both APIs, since the driver's are the same under other names.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <memory>
#include <span>
#include <type_traits>

#include "device/system.h"

namespace warpsim::cuda {

struct Context;
struct Stream;

// It has no destructor, since static destructors may still call the API.
struct ThreadState {
  std::array<Context*, 64> contexts{};  // a stack, whose top is current
  u32 context_count = 0;
  int device = 0;  // what the runtime takes while no context is current
  cudaError_t last_error = cudaSuccess;
  cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;
  bool has_own_default_stream = false;  // within a call whose name ends in _ptsz or _ptds
  bool is_in_driver = false;  // such a call makes no context by itself, and leaves no last error
  bool is_in_older_runtime = false;
  bool is_in_callback = false;
  // What the present call has done, for a profiler.
  Context* started_context = nullptr;
  Context* ended_context = nullptr;
};
ThreadState& this_thread();

// A profiler's, or null. They are called once the simulator is free again, since they may use the
// API.
using ContextListener = std::atomic<void (*)(Context&)>;
extern ContextListener on_context_start;
extern ContextListener on_context_end;

// Until this, or the runtime's first call, the driver's calls fail.
void initialise();

// Holds the simulator for one call of the API.
class Call {
 public:
  Call();

  // The calling thread's. If it has none, a call of the runtime takes the primary one.
  Context& context();
  // That context's. It throws the device's fault, if it has one.
  device::Device& device();
  // That context's modules and limits. It throws likewise.
  device::Context& state();
  // Also for the default streams. Throws for a stale handle, and as device() does.
  std::shared_ptr<Stream> stream(cudaStream_t handle);

  // These throw the fault that ended the work, if one did. Other threads run meanwhile, so
  // references into tables of handles do not outlast them.
  void wait(const std::shared_ptr<const device::Command>& command, device::Device& owner);
  void synchronise();  // with all work of the current context
  void synchronise(device::Device& owner);

  device::System& system;

 private:
  struct Announcer {
    ~Announcer();
  } announcer_;
  device::Scheduler::Lock lock_;
};

// An error that only these APIs know. It is not printed.
struct Refusal {
  cudaError_t code;
};

inline void require(bool holds, cudaError_t code = cudaErrorInvalidValue) {
  if (!holds) throw Refusal{code};
}

template <class T>
T& output(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

template <class T>
void output_if_wanted(T* pointer, std::type_identity_t<T> value) {
  if (pointer != nullptr) *pointer = value;
}

// The program's list, which may be null only if it is empty.
template <class T>
std::span<T> list_of(T* first, size_t count) {
  require(first != nullptr || count == 0);
  return {first, count};
}

cudaError_t fault_of(device::Device& device);
inline void throw_fault(device::Device& device) { require(!device.fault, fault_of(device)); }

// Call it in a catch block.
cudaError_t record_error() noexcept;

// Runs `body(Call&)`, which returns nothing, or a status such as "not ready" that is no error.
template <class Body>
cudaError_t call(Body body) noexcept {
  try {
    Call held;
    if constexpr (std::is_void_v<decltype(body(held))>) {
      body(held);
      return cudaSuccess;
    } else {
      return body(held);
    }
  } catch (...) {
    return record_error();
  }
}

}  // namespace warpsim::cuda
