// How a call fails. Each library turns these into its own status codes.
#pragma once

#include <cuda.h>
#include <fmt/format.h>

#include <string>

namespace warpsim::standins {

// The library's own code for a mistake of the caller's. It is not printed.
struct Refusal {
  int status;
};

inline void require(bool holds, int status) {
  if (!holds) throw Refusal{status};
}

struct Failure {
  enum class Cause { kNotSupported, kNoGpu, kNoMemory, kExecution, kInternal };

  Cause cause;
  std::string message{};  // printed once, unless it is empty
};

// For what NVIDIA's library can do and ours cannot.
template <class... Arguments>
void require_support(bool holds, fmt::format_string<Arguments...> what, Arguments&&... arguments) {
  if (!holds) {
    throw Failure{Failure::Cause::kNotSupported,
                  fmt::format(what, std::forward<Arguments>(arguments)...) + " is not supported"};
  }
}

// Throws unless the driver's call succeeded.
void check(CUresult result);

struct Library {
  const char* name;  // as in `kernel.library`
  int statuses[5];   // for each Failure::Cause
};

// Call it in a catch block.
int status_of_exception(const Library& library) noexcept;

// Every library's code for success is 0.
template <class Status, class Body>
Status guarded(const Library& library, Body body) noexcept {
  try {
    body();
    return Status{};
  } catch (...) {
    return static_cast<Status>(status_of_exception(library));
  }
}

}  // namespace warpsim::standins
