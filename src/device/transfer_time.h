// What copies, fills and prefetches take of time and energy: within a GPU, over its link to the
// host, or between peers.
#pragma once

#include "device/device.h"

namespace warpsim::device {

// Gives a transfer that knows its traffic its duration on an idle machine, and its way. With
// `is_awaited` that includes the host's wait for it.
void plan_transfer(Transfer& transfer, const Device& device, bool is_awaited);

// Finds its copy engine and its links free, performs it and returns its end. Its `duration` then
// has what it waited for the links.
Time run_transfer(Transfer& transfer, Time earliest, Device& device);

// Of managed memory, to a GPU or to the host.
Command prefetch_command(u64 address, u64 bytes, links::Node to);

}  // namespace warpsim::device
