// The objects behind a kind of handle. A handle is never used twice, so a stale one is known.
#pragma once

#include <map>
#include <vector>

#include "common/call.h"

namespace warpsim::cuda {

class HandleTable {
 public:
  static std::vector<HandleTable*>& tables() {
    static auto* const all = new std::vector<HandleTable*>;
    return *all;
  }

  // Removes what a context owns, before its memory is freed.
  virtual void forget(const Context& owner) = 0;

 protected:
  HandleTable() { tables().push_back(this); }
  ~HandleTable() = default;

  // Clear of the default streams, which are 0, 1 and 2, and of every address of the program's.
  static inline u64 last_handle = u64{1} << 48;
};

// Used under the lock of a Call. `kStale` is the error for a handle that is not in the table.
template <class Handle, class Object, cudaError_t kStale = cudaErrorInvalidResourceHandle>
class Handles final : HandleTable {
 public:
  // Never destroyed: static destructors may still call the API.
  static Handles& all() {
    static auto* const instance = new Handles;
    return *instance;
  }

  // Without an owner, the object outlives every context.
  Handle add(Object object, const Context* owner = nullptr) {
    const auto handle = reinterpret_cast<Handle>(exec::host_pointer(last_handle += 16));
    entries_.emplace(handle, Entry{std::move(object), owner});
    return handle;
  }

  Object* find(Handle handle) {
    const auto found = entries_.find(handle);
    return found == entries_.end() ? nullptr : &found->second.object;
  }

  Object& operator[](Handle handle) {
    Object* object = find(handle);
    require(object != nullptr, kStale);
    return *object;
  }

  // Returns whether it was there. Its destructor may use this table.
  bool erase(Handle handle) { return !entries_.extract(handle).empty(); }
  void remove(Handle handle) { require(erase(handle), kStale); }

  template <class Predicate>
  void remove_if(Predicate predicate) {
    std::erase_if(entries_, [&](const auto& entry) { return predicate(entry.second.object); });
  }

  template <class Action>
  void for_each(Action action) {
    for (auto& [handle, entry] : entries_) action(entry.object);
  }

  void forget(const Context& owner) override {
    std::erase_if(entries_, [&](const auto& entry) { return entry.second.owner == &owner; });
  }

 private:
  struct Entry {
    Object object;
    const Context* owner;
  };

  std::map<Handle, Entry> entries_;
};

}  // namespace warpsim::cuda
