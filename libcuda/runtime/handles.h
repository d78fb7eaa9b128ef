// The objects behind a kind of handle. A handle is never used twice, so a stale one is known.
#pragma once

#include <map>

#include "runtime/call.h"

namespace warpsim::cudart {

// Used under the lock of a Call.
template <class Handle, class Object>
class Handles {
 public:
  // Never destroyed: static destructors may still call the API.
  static Handles& all() {
    static auto* const instance = new Handles;
    return *instance;
  }

  Handle add(Object object) {
    const auto handle = reinterpret_cast<Handle>(exec::host_pointer(next_ += kStep));
    objects_.emplace(handle, std::move(object));
    return handle;
  }

  Object& operator[](Handle handle) {
    const auto found = objects_.find(handle);
    require(found != objects_.end(), cudaErrorInvalidResourceHandle);
    return found->second;
  }

  void remove(Handle handle) {
    require(objects_.erase(handle) != 0, cudaErrorInvalidResourceHandle);
  }

  template <class Predicate>
  void remove_if(Predicate predicate) {
    std::erase_if(objects_, [&](const auto& entry) { return predicate(entry.second); });
  }

 private:
  static constexpr u64 kStep = 16;  // clear of the default streams, which are 0, 1 and 2

  std::map<Handle, Object> objects_;
  u64 next_ = 0;
};

}  // namespace warpsim::cudart
