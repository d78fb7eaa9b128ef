// One direction of a link, as the times in which it is taken. Copies are booked ahead and the GPUs
// are simulated in turn, so bookings come in any order; each fills the first time that is free.
#pragma once

#include <map>

#include "base/types.h"

namespace warpsim::links {

class Channel {
 public:
  // Both return when the last byte has passed.
  Time book_copy(Time from, Time length);
  // A kernel's packet need not wait for the end of a copy, if there are only few of them.
  Time book_packet(Time from, Time length);

 private:
  Time book(Time from, Time length);

  std::map<Time, Time> taken_;  // the end of each span, by its start
  Time copies_end_{};
  Time slipped_until_{};  // of the packets that went between a copy's
};

}  // namespace warpsim::links
