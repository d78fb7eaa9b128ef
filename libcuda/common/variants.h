// Functions that differ from another only in a setting of the calling thread.
#pragma once

#include <utility>

#include "common/call.h"

namespace warpsim::cuda {

template <bool ThreadState::*kSetting, class Action>
auto with_setting(Action action) {
  const bool before = std::exchange(this_thread().*kSetting, true);
  const auto status = action();
  this_thread().*kSetting = before;
  return status;
}

template <bool ThreadState::*kSetting, auto kFunction>
struct Variant;

template <bool ThreadState::*kSetting, class Result, class... Args, Result (*kFunction)(Args...)>
struct Variant<kSetting, kFunction> {
  static Result forward(Args... args) {
    return with_setting<kSetting>([&] { return kFunction(args...); });
  }
};

}  // namespace warpsim::cuda

// An indirect function gives a template's instance a C name, with no need to repeat its parameters.
#define VARIANT(name, setting, function)                                                        \
  extern "C" {                                                                                  \
  [[gnu::used, gnu::no_sanitize_address, gnu::no_sanitize_thread]] static auto resolve_##name() \
      -> decltype(&(function)) {                                                                \
    return warpsim::cuda::Variant<&warpsim::cuda::ThreadState::setting, function>::forward;     \
  }                                                                                             \
  [[gnu::ifunc("resolve_" #name)]] decltype(function) variant_##name asm(#name);                \
  }

// With `--default-stream per-thread`, programs call names in which stream 0 is the thread's own.
#define PER_THREAD(function, suffix) VARIANT(function##suffix, has_own_default_stream, function)

// A function of the driver whose parameters are laid out as those of one of the runtime.
#define SAME_AS(name, function) VARIANT(name, is_in_driver, function)
