// The API that a kernel calls to launch others. `exec` only carries the calls and their answers.
#pragma once

#include <atomic>
#include <optional>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/types.h"

namespace warpsim::exec {

class Grid;

// One thread's.
struct RuntimeCall {
  std::string_view function;           // such as "LaunchDeviceV2"
  bool is_legacy = false;              // of the first version, which CUDA 11 has
  std::vector<std::byte> arguments{};  // each at a multiple of 8
  const Grid* grid = nullptr;
  u64 block = 0;
  u32 thread = 0;
  u32 company = 1;  // the lanes that make the call together
  Cycle start{};

  bool is_answered = false;  // Until it is, the thread asks again.
  u64 result = 0;
  std::vector<std::byte> output{};  // for where its first argument points
  Cycles cost{};
  std::optional<Error> fault{};
};

// Of one grid.
class DeviceRuntime {
 public:
  virtual ~DeviceRuntime() = default;

  // Calls come one at a time; in timing mode, between windows and in the order of their cycles.
  virtual void answer(RuntimeCall& call) = 0;

  // It has work for the device, so the engine should return soon.
  std::atomic<bool> has_news = false;
};

}  // namespace warpsim::exec
