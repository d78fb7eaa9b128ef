// Arrays, and the objects through which kernels reach textures, samplers and surfaces. Each lives
// in its device's memory and its handle is its address, so all APIs share them and a reset ends
// them.
#pragma once

#include <span>

#include "device/address_space.h"
#include "exec/memory/texture.h"

namespace warpsim::ptx {
struct Variable;
}

namespace warpsim::device {

struct Array {
  exec::Image image{};  // of the first level
  u32 levels = 0;       // 0 unless it is mipmapped
  u32 dimensions = 1;   // not counting layers
  u32 format = 0;       // the API's
  u32 flags = 0;        // the API's
  u32 device = 0;
  bool is_level = false;  // of a mipmapped array, which owns it
};

// It chooses the image's address and pitches, and returns the handle. `owner` is that of its
// allocations. Throws.
u64 create_array(AddressSpace& memory, Array array, u64 owner = 0);
// Null if `handle` is no array.
const Array* find_array(const AddressSpace& memory, u64 handle);
// The handle of one level of a mipmapped array.
u64 array_level(u64 handle, u32 level);
// Work that uses it must have ended.
void destroy_array(AddressSpace& memory, u64 handle);

// Returns what a kernel takes as a texture or surface object, or as a parameter of type .texref,
// .samplerref or .surfref. `note` is kept for the API. Throws.
u64 create_object(AddressSpace& memory, u32 device, const exec::Descriptor& descriptor,
                  std::span<const std::byte> note = {}, u64 owner = 0);
// Null if `handle` is no such object.
const exec::Descriptor* find_object(const AddressSpace& memory, u64 handle);
const std::byte* note_of_object(u64 handle);
// Work that uses it must have ended.
void destroy_object(AddressSpace& memory, u64 handle);

// Writes the Descriptor of a module's .texref, .samplerref or .surfref variable at `address`.
void initialise_reference(const ptx::Variable& variable, u64 address);

}  // namespace warpsim::device
