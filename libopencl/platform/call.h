// What every entry point shares: the lock, the objects behind handles, errors, and replies to
// queries.
#pragma once

#include <CL/cl_icd.h>

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "device/system.h"

// The ICD loader finds a function through the first word of the object that it is called on.
namespace warpsim::opencl {
struct Dispatched {
  Dispatched();
  const cl_icd_dispatch* table;
};
}  // namespace warpsim::opencl

// NOLINTBEGIN(readability-identifier-naming)
struct _cl_platform_id : warpsim::opencl::Dispatched {};
struct _cl_device_id : warpsim::opencl::Dispatched {
  warpsim::device::Device* simulated = nullptr;
};
struct _cl_context : warpsim::opencl::Dispatched {};
struct _cl_command_queue : warpsim::opencl::Dispatched {};
struct _cl_mem : warpsim::opencl::Dispatched {};
struct _cl_sampler : warpsim::opencl::Dispatched {};
struct _cl_program : warpsim::opencl::Dispatched {};
struct _cl_kernel : warpsim::opencl::Dispatched {};
struct _cl_event : warpsim::opencl::Dispatched {};
// NOLINTEND(readability-identifier-naming)

namespace warpsim::opencl {

// An error that only this API knows. It is not printed.
struct Refusal {
  cl_int code;
};

[[noreturn]] void refuse(cl_int code);
void require(bool holds, cl_int code = CL_INVALID_VALUE);

// Holds the simulator for one call of the API. The program's callbacks run at its end.
class Call {
 public:
  Call();
  Call(const Call&) = delete;
  ~Call();

  // Other threads may use the API meanwhile.
  void unlocked(const std::function<void()>& work);

  device::System& system;

 private:
  std::optional<device::Scheduler::Lock> lock_;
};

// Runs the program's callback when the lock is next released.
void call_back(std::function<void()> callback);

// Call it in a catch block.
cl_int code_of_exception() noexcept;

template <class Body>
cl_int call(Body body) noexcept {
  try {
    Call held;
    body(held);
    return CL_SUCCESS;
  } catch (...) {
    return code_of_exception();
  }
}

// For the functions that return a handle or a pointer, and their status through `status`.
template <class Body>
auto create(cl_int* status, Body body) noexcept {
  decltype(body(std::declval<Call&>())) made = nullptr;
  const cl_int code = call([&](Call& held) { made = body(held); });
  if (status != nullptr) *status = code;
  return made;
}

// It lives while the program counts a reference to it, or another object holds it.
class Object : public std::enable_shared_from_this<Object> {
 public:
  explicit Object(const void* handle);
  Object(const Object&) = delete;
  virtual ~Object();

  // Null unless `handle` stands for a living object.
  static Object* find(const void* handle);

  void retain();
  void release(cl_int code_if_released);
  [[nodiscard]] cl_uint references() const { return references_; }

 private:
  const void* handle_;
  cl_uint references_ = 0;
  std::shared_ptr<Object> self_;
};

template <class Target, cl_int kCode>
struct Handled : Target, Object {
  using Handle = Target*;
  static constexpr cl_int kInvalid = kCode;

  Handled() : Object(handle()) {}
  Handle handle() { return this; }

  // Gives the program its first reference.
  Handle hand_out() {
    retain();
    return this;
  }
};

template <class T>
std::shared_ptr<T> get(typename T::Handle handle, cl_int code = T::kInvalid) {
  T* const object = dynamic_cast<T*>(Object::find(handle));
  if (object == nullptr) refuse(code);
  return {object->shared_from_this(), object};
}

template <class T>
cl_int retain(typename T::Handle handle) {
  return call([handle](Call&) { get<T>(handle)->retain(); });
}

template <class T>
cl_int release(typename T::Handle handle) {
  return call([handle](Call&) { get<T>(handle)->release(T::kInvalid); });
}

// As an object's last member, it calls back before the objects that the others hold can.
struct DestructorCallbacks {
  ~DestructorCallbacks();
  std::vector<std::function<void()>> all;
};

// The three last parameters of every clGet...Info.
struct Reply {
  void bytes(const void* data, std::size_t size) const;
  void text(const std::string& text) const { bytes(text.c_str(), text.size() + 1); }
  void handle(const void* value) const { bytes(static_cast<const void*>(&value), sizeof value); }
  void number(cl_uint value) const { bytes(&value, sizeof value); }
  // For cl_ulong, size_t and bit fields.
  void wide(u64 value) const { bytes(&value, sizeof value); }
  void nothing() const { bytes(nullptr, 0); }

  template <class T>
  void list(const std::vector<T>& values) const {
    bytes(static_cast<const void*>(values.data()), std::span(values).size_bytes());
  }

  std::size_t room;
  void* out;
  std::size_t* size_out;
};

// Pairs of a name and a value up to a 0, which is kept. Empty for null.
template <class T>
std::vector<T> property_list(const T* properties, cl_int code_if_repeated) {
  std::vector<T> list;
  for (; properties != nullptr && *properties != 0; properties += 2) {
    for (std::size_t i = 0; i < list.size(); i += 2)
      require(list[i] != *properties, code_if_repeated);
    list.insert(list.end(), properties, properties + 2);
  }
  if (properties != nullptr) list.push_back(0);
  return list;
}

}  // namespace warpsim::opencl
