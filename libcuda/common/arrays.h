// Arrays and mipmapped arrays: their formats, their limits and their handles.
#pragma once

#include <cuda.h>

#include "common/copy.h"
#include "device/textures.h"

namespace warpsim::cuda {

// One format of texels, as each API and the simulator name it.
struct Format {
  CUarray_format driver;
  u32 channels;
  cudaChannelFormatKind runtime;
  exec::TexelFormat texel;

  [[nodiscard]] cudaChannelFormatDesc description() const {
    return {texel.bits[0], texel.bits[1], texel.bits[2], texel.bits[3], runtime};
  }
};

// These throw for what is no format, or one that is not simulated.
Format format_of(const cudaChannelFormatDesc& description);
Format format_of(CUarray_format format, u32 channels);
Format format_of(const device::Array& array);

// Returns the handle. With `levels`, it is a mipmapped array's.
void* create_array(Call& call, const Format& format, cudaExtent extent, u32 flags,
                   std::optional<u32> levels = {});
void destroy_array(Call& call, const void* handle, bool is_mipmapped);

// These throw for a stale handle, and for one of the other kind.
const device::Array& array_of(Call& call, const void* handle, bool is_mipmapped = false);
void* level_of(Call& call, const void* mipmapped_array, u32 level);

// As it was asked for: 0 for a dimension that it lacks.
cudaExtent extent_of(const device::Array& array);

inline Place place_in(const void* array, u64 x, u64 y) {
  require(array != nullptr, cudaErrorInvalidResourceHandle);
  return {.array = static_cast<cudaArray_t>(const_cast<void*>(array)), .x = x, .y = y};
}

// Copies `bytes` that run on from the end of one row of an array into the next.
void copy_across_rows(Call& call, Place to, Place from, u64 bytes, cudaMemcpyKind kind,
                      Manner manner);

}  // namespace warpsim::cuda
