// Reads the texels of a fetch, and records their sectors for timing. Like the hardware's unit, it
// need not see what the same kernel has stored.
#pragma once

#include "isa/texture/sampling.h"
#include "isa/texture/taps.h"

namespace warpsim::isa {

// Sets the taps' words, or faults. It uses up their addresses.
void read_taps(Context& context, const MicroOp& op, const Sampling& sampling, std::span<Tap> taps);

}  // namespace warpsim::isa
