#include "runtime/call.h"

#include "base/log.h"
#include "runtime/unsupported.h"

namespace warpsim::cudart {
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
    case Status::kNoPtx:
      return cudaErrorNoKernelImageForDevice;
    case Status::kNotFound:
      return cudaErrorInvalidSymbol;
    case Status::kInvalidLaunch:
      return cudaErrorInvalidValue;
    case Status::kLaunchOutOfResources:
      return cudaErrorLaunchOutOfResources;
    case Status::kCooperativeLaunchTooLarge:
      return cudaErrorCooperativeLaunchTooLarge;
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
         status == Status::kNoPtx;
}

}  // namespace

ThreadState& this_thread() {
  thread_local ThreadState state;
  return state;
}

void throw_fault(device::Device& device) {
  if (const std::optional<Error>& fault = device.context().fault)
    throw Refusal{code_of(fault->status())};
}

device::Device& Call::device() {
  device::Device& current = system.device(this_thread().device);
  throw_fault(current);
  return current;
}

void Call::wait(const std::shared_ptr<const device::Command>& command, device::Device& owner) {
  system.scheduler().wait(command);
  throw_fault(owner);
}

void Call::synchronise(device::Device& owner) {
  system.scheduler().wait_for(owner);
  throw_fault(owner);
}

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
  return this_thread().last_error = code;
}

int refuse_unsupported(const char* function) noexcept {
  return call([function](Call&) { fail(Status::kNotSimulated, "{} is not supported", function); });
}

}  // namespace warpsim::cudart
