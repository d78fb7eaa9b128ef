#include "device/activity.h"

namespace warpsim::device {

std::atomic<ActivityListener*>& ActivityListener::current() {
  static std::atomic<ActivityListener*> listener;
  return listener;
}

void tell_listener(const Command& command, const Stream& stream, Time duration) {
  if (ActivityListener* listener = ActivityListener::current())
    listener->on_work(command, stream, duration);
}

}  // namespace warpsim::device
