#include "platform/call.h"

#include <cstring>
#include <unordered_map>
#include <utility>

#include "base/log.h"
#include "platform/queue.h"

namespace warpsim::opencl {
namespace {

// Never destroyed: static destructors may still call the API.
struct CallState {
  std::unordered_map<const void*, Object*> objects;
  std::vector<std::function<void()>> callbacks;
  bool is_exiting = false;  // what the callbacks use may be gone
};

thread_local bool is_calling_back = false;

CallState& state() {
  static auto* const state = new CallState;
  return *state;
}

cl_int code_of(Status status) {
  switch (status) {
    case Status::kInvalidValue:
      return CL_INVALID_VALUE;
    case Status::kOutOfMemory:
      return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    case Status::kNotSimulated:
      return CL_INVALID_OPERATION;
    case Status::kInvalidPtx:
    case Status::kUnknownPtxVersion:
    case Status::kNoPtx:
      return CL_INVALID_PROGRAM_EXECUTABLE;
    default:
      return CL_OUT_OF_RESOURCES;
  }
}

// A kernel that the program never waited for still gets its statistics. A callback that ends the
// program would wait for itself.
[[gnu::destructor]] void finish_at_exit() {
  if (device::System::if_started() == nullptr || is_calling_back) return;
  call([](Call& call) {
    state().is_exiting = true;
    call.system.wait_for_all();
  });
}

}  // namespace

void refuse(cl_int code) { throw Refusal{code}; }

void require(bool holds, cl_int code) {
  if (!holds) refuse(code);
}

Call::Call() : system(device::System::of_process()), lock_(std::in_place, system.scheduler()) {}

Call::~Call() {
  for (;;) {
    retire_events(system.scheduler().now());
    // They hold objects, so they end under the lock.
    const auto callbacks = std::exchange(state().callbacks, {});
    if (callbacks.empty() || state().is_exiting) return;
    unlocked([&callbacks] {
      const bool was_calling_back = std::exchange(is_calling_back, true);
      for (const std::function<void()>& callback : callbacks) callback();
      is_calling_back = was_calling_back;
    });
  }
}

void Call::unlocked(const std::function<void()>& work) {
  lock_.reset();
  try {
    work();
  } catch (...) {
    lock_.emplace(system.scheduler());
    throw;
  }
  lock_.emplace(system.scheduler());
}

void call_back(std::function<void()> callback) { state().callbacks.push_back(std::move(callback)); }

cl_int code_of_exception() noexcept {
  try {
    throw;
  } catch (const Refusal& refusal) {
    return refusal.code;
  } catch (const Error& error) {
    log::error_once(error.what());
    return code_of(error.status());
  } catch (const std::bad_alloc&) {
    log::error("the host is out of memory");
    return CL_OUT_OF_HOST_MEMORY;
  } catch (const std::exception& error) {
    log::error(fmt::format("a fault in the simulator: {}", error.what()));
    return CL_OUT_OF_RESOURCES;
  }
}

Object::Object(const void* handle) : handle_(handle) { state().objects[handle] = this; }

Object::~Object() { state().objects.erase(handle_); }

Object* Object::find(const void* handle) {
  const auto found = state().objects.find(handle);
  return found == state().objects.end() ? nullptr : found->second;
}

void Object::retain() {
  if (references_++ == 0) self_ = shared_from_this();
}

void Object::release(cl_int code_if_released) {
  require(references_ != 0, code_if_released);
  if (--references_ == 0) self_.reset();
}

DestructorCallbacks::~DestructorCallbacks() {
  for (; !all.empty(); all.pop_back()) call_back(std::move(all.back()));
}

void Reply::bytes(const void* data, std::size_t size) const {
  require(out == nullptr || room >= size);
  if (out != nullptr && size != 0) std::memcpy(out, data, size);
  if (size_out != nullptr) *size_out = size;
}

}  // namespace warpsim::opencl
