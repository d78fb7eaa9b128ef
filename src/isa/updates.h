// Changes to global memory that other SMs can see in order: atomics and strong stores.
#pragma once

#include <atomic>

#include "exec/access.h"
#include "isa/lanewise.h"

namespace warpsim::isa {

// Applies `F(old, operand, comparand)` lane by lane.
template <class T, class F>
void apply_update(const exec::OrderedUpdate& update) {
  for (const u32 lane : SetBits(update.lanes)) {
    T& place = *reinterpret_cast<T*>(exec::host_pointer(update.addresses[lane]));
    const auto next = [&](T old) -> T {
      return F{}(old, static_cast<T>(update.operands[lane]),
                 static_cast<T>(update.comparands[lane]));
    };
    T old = std::atomic_ref(place).load(std::memory_order_relaxed);
    if (update.is_shared_with_host) {
      while (!std::atomic_ref(place).compare_exchange_weak(old, next(old))) {
      }
    } else {
      place = next(old);
    }
    if (update.results != nullptr) static_cast<Stored<T>*>(update.results)[lane] = old;
  }
}

// In timing mode it takes effect when the window ends, and otherwise at once.
void submit_update(Context& context, const exec::OrderedUpdate& update);

// Reads a source of either width.
void read_widened(const Context& context, exec::Operand operand, Lanes<u64>& values);

}  // namespace warpsim::isa
