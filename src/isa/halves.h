// A register of f16 or bf16 numbers, as floats.
#pragma once

#include "isa/formats.h"
#include "isa/lanewise.h"

namespace warpsim::isa {

// The halves that start at bit `shift` of each word.
inline void read_halves(const u32* __restrict words, u32 shift, bool is_brain, bool flushes,
                        Lanes<f32>& values) {
  if (is_brain) {
    for (u32 lane = 0; lane < kWarpSize; ++lane)
      values[lane] = brain_to_float(words[lane] >> shift);
    return;
  }
  for (u32 lane = 0; lane < kWarpSize; ++lane) values[lane] = half_to_float(words[lane] >> shift);
  if (!flushes) return;
  for (f32& value : values) value = std::abs(value) < 0x1p-14F ? value * 0 : value;
}

}  // namespace warpsim::isa
