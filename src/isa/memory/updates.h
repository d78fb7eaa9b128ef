// Changes to global memory that other SMs can see in order: atomics and strong stores.
#pragma once

#include <atomic>

#include "exec/access.h"
#include "isa/lanewise.h"

namespace warpsim::isa {

// Replaces the value at `address` by `next(old)`, and returns the old one.
template <class T, class Next>
T update_place(bool is_shared_with_host, u64 address, Next next) {
  const std::atomic_ref place(*reinterpret_cast<T*>(exec::host_pointer(address)));
  T old = place.load(std::memory_order_relaxed);
  if (is_shared_with_host) {
    while (!place.compare_exchange_weak(old, next(old))) {
    }
  } else {
    place.store(next(old), std::memory_order_relaxed);
  }
  return old;
}

// Applies `F(old, operand, comparand)` lane by lane.
template <class T, class F>
void apply_update(const exec::OrderedUpdate& update) {
  // As locals, since each store could otherwise have changed them.
  const bool is_shared = update.is_shared_with_host;
  auto* const results = static_cast<Stored<T>*>(update.results);
  for (const u32 lane : SetBits(update.lanes)) {
    const T old = update_place<T>(is_shared, update.addresses[lane], [&](T value) -> T {
      return F{}(value, static_cast<T>(update.operands[lane]),
                 static_cast<T>(update.comparands[lane]));
    });
    if (results != nullptr) results[lane] = old;
  }
}

// In timing mode it takes effect when the window ends, and otherwise at once. An update with
// results holds its warp until then, or if it `overlaps`, only the first use of those results.
void submit_update(Context& context, const exec::OrderedUpdate& update, bool overlaps = false);

// Reads a source of either width.
void read_widened(const Context& context, exec::Operand operand, Lanes<u64>& values);

}  // namespace warpsim::isa
