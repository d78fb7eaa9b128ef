// What every entry point of the runtime shares: the lock, the calling thread's state, and errors.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <type_traits>

#include "device/system.h"

namespace warpsim::cudart {

// Holds the simulator for one call of the API.
class Call {
 public:
  Call() : system(device::System::of_process()), lock_(system.scheduler()) {}

  // The calling thread's. It throws the device's fault, if it has one.
  device::Device& device();
  // Also for the default streams. Throws for a stale handle, and as device() does.
  std::shared_ptr<device::Stream> stream(cudaStream_t handle);

  // These throw the fault that ended the work, if one did.
  void wait(const std::shared_ptr<const device::Command>& command, device::Device& owner);
  void synchronise(device::Device& owner);

  device::System& system;

 private:
  device::Scheduler::Lock lock_;
};

struct ThreadState {
  int device = 0;
  cudaError_t last_error = cudaSuccess;
  bool has_own_default_stream = false;  // within a call whose name ends in _ptsz or _ptds
};
ThreadState& this_thread();

// An error that only this API knows. It is not printed.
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

void throw_fault(device::Device& device);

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

// Forgets the streams and events of a device that is being reset.
void forget_streams(const device::Device& device);
void forget_events(const device::Device& device);

}  // namespace warpsim::cudart
