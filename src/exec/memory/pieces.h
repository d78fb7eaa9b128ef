// Cuts a range of addresses at pages, lines or sectors.
#pragma once

#include <algorithm>

#include "base/types.h"

namespace warpsim::exec {

// Calls `visit(done, length)` for the pieces of a range that lie within one `unit` each.
template <class Size, class Visit>
[[gnu::always_inline]] inline void for_each_piece(u64 address, Size bytes, u64 unit, Visit visit) {
  for (Size done = 0; done < bytes;) {
    const u32 length = std::min<u64>(bytes - done, unit - (address + done) % unit);
    visit(done, length);
    done += length;
  }
}

}  // namespace warpsim::exec
