#include "common/status.h"

#include "base/log.h"

namespace warpsim::standins {

using Cause = Failure::Cause;

void check(CUresult result) {
  switch (result) {
    case CUDA_SUCCESS:
      return;
    case CUDA_ERROR_OUT_OF_MEMORY:
      throw Failure{Cause::kNoMemory};
    case CUDA_ERROR_NOT_INITIALIZED:
    case CUDA_ERROR_NO_DEVICE:
      throw Failure{Cause::kNoGpu};
    default:
      const char* name = "an unknown error";
      cuGetErrorName(result, &name);
      throw Failure{Cause::kExecution, fmt::format("the driver returned {}", name)};
  }
}

int status_of_exception(const Library& library) noexcept {
  Failure failure{Cause::kNoMemory};
  try {
    throw;
  } catch (const Refusal& refusal) {
    return refusal.status;
  } catch (Failure& thrown) {
    failure = std::move(thrown);
  } catch (const std::bad_alloc&) {
    failure.message = "the host is out of memory";
  } catch (const std::exception& error) {
    failure = {Cause::kInternal, error.what()};
  }
  if (!failure.message.empty())
    log::error_once(fmt::format("{}: {}", library.name, failure.message));
  return library.statuses[static_cast<int>(failure.cause)];
}

}  // namespace warpsim::standins
