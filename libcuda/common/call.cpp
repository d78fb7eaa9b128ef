#include "common/call.h"

#include <atomic>
#include <string_view>
#include <utility>

#include "base/entry.h"
#include "base/log.h"
#include "common/context.h"

namespace warpsim::cuda {
namespace {

cudaError_t code_of(Status status) {
  switch (status) {
    case Status::kBadSetting:
      return cudaErrorInitializationError;
    case Status::kNotSimulated:
      return cudaErrorNotSupported;
    case Status::kInvalidValue:
      return cudaErrorInvalidValue;
    case Status::kInvalidDevice:
      return cudaErrorInvalidDevice;
    case Status::kOutOfMemory:
      return cudaErrorMemoryAllocation;
    case Status::kAlreadyRegistered:
      return cudaErrorHostMemoryAlreadyRegistered;
    case Status::kInvalidImage:
      return cudaErrorInvalidKernelImage;
    case Status::kInvalidPtx:
      return cudaErrorInvalidPtx;
    case Status::kUnknownPtxVersion:
      return cudaErrorUnsupportedPtxVersion;
    case Status::kNoPtx:
      return cudaErrorNoKernelImageForDevice;
    case Status::kNotFound:
      return cudaErrorInvalidSymbol;
    case Status::kInvalidLaunch:
      return this_thread().is_in_older_runtime ? cudaErrorInvalidConfiguration
                                               : cudaErrorInvalidValue;
    case Status::kLaunchOutOfResources:
      return cudaErrorLaunchOutOfResources;
    case Status::kCooperativeLaunchTooLarge:
      return cudaErrorCooperativeLaunchTooLarge;
    case Status::kInvalidClusterSize:
      return cudaErrorInvalidClusterSize;
    case Status::kIllegalAddress:
      return cudaErrorIllegalAddress;
    case Status::kMisalignedAddress:
      return cudaErrorMisalignedAddress;
    case Status::kInvalidAddressSpace:
      return cudaErrorInvalidAddressSpace;
    case Status::kIllegalInstruction:
      return cudaErrorIllegalInstruction;
    case Status::kInvalidProgramCounter:
      return cudaErrorInvalidPc;
    case Status::kTrap:
      return cudaErrorLaunchFailure;
    case Status::kAssertion:
      return cudaErrorAssert;
    case Status::kDeadlock:
      return cudaErrorLaunchTimeout;
  }
  return cudaErrorUnknown;
}

// A program can tell its own mistakes from the code; these it could not.
bool needs_explaining(Status status) {
  return status == Status::kBadSetting || status == Status::kNotSimulated ||
         status == Status::kInvalidImage || status == Status::kInvalidPtx ||
         status == Status::kUnknownPtxVersion || status == Status::kNoPtx;
}

// The driver lacks some of the runtime's errors.
cudaError_t for_driver(cudaError_t code) {
  if (code == cudaErrorInvalidDeviceFunction) return cudaErrorInvalidResourceHandle;
  if (code == cudaErrorInvalidSymbol) return cudaErrorSymbolNotFound;
  const bool is_runtime_only =
      code >= cudaErrorInvalidConfiguration && code <= cudaErrorInvalidNormSetting;
  return is_runtime_only ? cudaErrorInvalidValue : code;
}

std::atomic<bool> is_initialised;

device::System& usable_system() {
  if (!this_thread().is_in_driver) initialise();
  require(is_initialised, cudaErrorInitializationError);
  require(!this_thread().is_in_callback, cudaErrorNotPermitted);
  device::System& system = device::System::of_process();
  // As on hardware, the child of a fork cannot go on with its parent's GPU.
  require(device::System::if_started() != nullptr, cudaErrorInitializationError);
  return system;
}

}  // namespace

ThreadState& this_thread() {
  thread_local ThreadState state;
  return state;
}

void initialise() { is_initialised = true; }

cudaError_t fault_of(device::Device& device) {
  const std::optional<Error>& fault = device.fault;
  return fault ? code_of(fault->status()) : cudaSuccess;
}

ContextListener on_context_start;
ContextListener on_context_end;

Call::Announcer::~Announcer() {
  const auto announce = [](Context* context, void (*listener)(Context&)) {
    if (context != nullptr && listener != nullptr) listener(*context);
  };
  announce(std::exchange(this_thread().started_context, nullptr), on_context_start);
  announce(std::exchange(this_thread().ended_context, nullptr), on_context_end);
}

Call::Call() : system(usable_system()), lock_(system.scheduler()) {}

device::Device& Call::device() {
  device::Device& current = context().device;
  throw_fault(current);
  return current;
}

void Call::wait(const std::shared_ptr<const device::Command>& command, device::Device& owner) {
  system.scheduler().wait(command);
  throw_fault(owner);
}

device::Context& Call::state() {
  device();
  return *context().state();
}

void Call::synchronise() { wait(system.scheduler().end_of(device(), &state()), device()); }

void Call::synchronise(device::Device& owner) { wait(system.scheduler().end_of(owner), owner); }

cudaError_t record_error() noexcept {
  cudaError_t code = cudaErrorUnknown;
  try {
    throw;
  } catch (const Refusal& refusal) {
    code = refusal.code;
  } catch (const Error& error) {
    if (needs_explaining(error.status())) log::error_once(error.what());
    code = code_of(error.status());
  } catch (const std::bad_alloc&) {
    log::error("the host is out of memory");
    code = cudaErrorMemoryAllocation;
  } catch (const std::exception& error) {
    log::error(fmt::format("a fault in the simulator: {}", error.what()));
  }
  return this_thread().is_in_driver ? for_driver(code) : this_thread().last_error = code;
}

}  // namespace warpsim::cuda

int warpsim::refuse_unsupported(const char* function) noexcept {
  using cuda::this_thread;
  constexpr int kNvmlNotSupported = 3;
  constexpr int kCuptiNotSupported = 27;
  const std::string_view name = function;
  log::error_once(fmt::format("{} is not supported", name));
  if (name.starts_with("nvml")) return kNvmlNotSupported;
  if (name.starts_with("cupti")) return kCuptiNotSupported;
  const bool is_runtime = name.starts_with("cuda") || name.starts_with("__cuda");
  if (is_runtime && !this_thread().is_in_driver) this_thread().last_error = cudaErrorNotSupported;
  return cudaErrorNotSupported;
}
