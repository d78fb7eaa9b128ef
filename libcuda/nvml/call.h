// What all of NVML's functions share: its devices, its lock, and errors as results.
#pragma once

#include <deque>
#include <functional>
#include <mutex>

#include "base/log.h"
#include "device/system.h"
#include "nvml/types.h"

namespace warpsim::nvml {

using device::Device;

extern std::mutex mutex;
extern u32 users;

// They only describe themselves.
std::deque<Device>& devices();
std::string uuid_text(const Device& device);
// Calls `use` with the simulator's lock and its twin of the device, if CUDA has that one.
void if_in_use(const Device& device, const std::function<void(device::System&, Device&)>& use);

inline void require(bool holds, Result otherwise = Result::kInvalidArgument) {
  if (!holds) throw otherwise;
}

template <class T>
T& output(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

template <class Body>
Result call(Body body, bool needs_start = true) noexcept {
  try {
    const std::scoped_lock lock(mutex);
    require(users != 0 || !needs_start, Result::kUninitialised);
    body();
    return Result::kSuccess;
  } catch (Result result) {
    return result;
  } catch (const std::exception& error) {
    log::error_once(error.what());
    return Result::kUnknown;
  }
}

template <class Predicate>
const Device* find(Predicate predicate, Result otherwise) {
  const auto found = std::ranges::find_if(devices(), predicate);
  require(found != devices().end(), otherwise);
  return &*found;
}

// A device's address is its handle.
template <class Body>
Result about(const Device* handle, Body body) {
  return call([&] {
    body(*find([=](const Device& device) { return &device == handle; }, Result::kInvalidArgument));
  });
}

template <class T>
Result answer(const Device* handle, T* value, std::type_identity_t<T> (*of)(const Device&)) {
  return about(handle, [=](const Device& device) {
    T& result = output(value);
    result = of(device);
  });
}

}  // namespace warpsim::nvml
