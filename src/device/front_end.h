// What the GPU's front end takes between the commands of a stream. It prepares a launch while the
// command before it runs, so a launch that the host has sent early costs less than a lone one.
#pragma once

#include "device/command.h"

namespace warpsim::device {

class Device;

// The overhead of a kernel that starts at its command's `earliest`.
Cycles overhead_of(const Command& launch, const Device& device);
// What a copy or a fill takes beyond the time for its bytes.
Time overhead_of(const Transfer& transfer, const Command& command, const Device& device);
// How long a mark holds up its stream.
Time duration_of(const Mark& mark, const Device& device);

}  // namespace warpsim::device
