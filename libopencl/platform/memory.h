// Buffers, images and samplers.
#pragma once

#include "device/transfer.h"
#include "exec/memory/texture.h"
#include "platform/queue.h"

namespace warpsim::opencl {

struct Memory : Handled<_cl_mem, CL_INVALID_MEM_OBJECT> {
  // A box of bytes, on both sides.
  struct Mapping {
    device::Region on_device;
    device::Region on_host;
    device::Extent extent;
    bool is_written = false;
  };

  ~Memory() override;

  [[nodiscard]] bool is_image() const { return type != CL_MEM_OBJECT_BUFFER; }
  // Refuses unless the host may read or write it, as the CL_MAP_ flags ask.
  void check_host_access(cl_map_flags access) const;
  // Where maps put its first byte.
  u64 host_address();

  std::shared_ptr<Context> context;
  cl_mem_object_type type = CL_MEM_OBJECT_BUFFER;
  cl_mem_flags flags = 0;
  std::vector<cl_mem_properties> properties;
  u64 address = 0;
  u64 bytes = 0;
  void* host_pointer = nullptr;    // with CL_MEM_USE_HOST_PTR
  u64 staging = 0;                 // pinned memory for maps, without it
  std::shared_ptr<Memory> parent;  // of a sub-buffer, or of an image made from a buffer
  u64 offset = 0;
  std::vector<Mapping> mappings;

  // Of an image.
  cl_image_format format{};
  exec::Descriptor descriptor;
  device::Region host_pitches;  // the layers of a 1D array count as rows
  u64 kernel_handle = 0;        // as a texture and as a surface

  DestructorCallbacks destructor_callbacks;
};

struct Sampler : Handled<_cl_sampler, CL_INVALID_SAMPLER> {
  [[nodiscard]] u64 kernel_handle() const;

  std::shared_ptr<Context> context;
  cl_bool is_normalised = CL_TRUE;
  cl_addressing_mode addressing = CL_ADDRESS_CLAMP;
  cl_filter_mode filter = CL_FILTER_NEAREST;
  std::vector<cl_sampler_properties> properties;
};

void check_flags(cl_mem_flags flags);
// With its flags and its host pointer checked, and no storage yet.
std::shared_ptr<Memory> new_memory(cl_context context, const cl_mem_properties* properties,
                                   cl_mem_flags flags, void* host);
// Gives it `bytes` of its own.
void allocate(Call& call, Memory& memory, u64 bytes);
// Makes it a view of part of `parent`, whose flags it inherits.
void share(Memory& memory, const std::shared_ptr<Memory>& parent, u64 offset, u64 bytes);

// Only the object of a buffer, or only that of an image.
std::shared_ptr<Memory> use_buffer(Enqueuing& command, cl_mem handle);
std::shared_ptr<Memory> use_image(Enqueuing& command, cl_mem handle);

// Whether `bytes` from `offset` end within `size`.
constexpr bool lies_within(u64 offset, u64 bytes, u64 size) {
  return offset <= size && bytes <= size - offset;
}

void add_copy(Enqueuing& command, device::Region to, device::Region from, device::Extent extent);
void add_fill(Enqueuing& command, u64 address, u64 bytes, const void* pattern, u64 pattern_bytes);
// Finishes the command, and returns the mapped pointer.
void* finish_map(Enqueuing& command, Memory& memory, Memory::Mapping mapping, cl_map_flags flags,
                 cl_bool blocks);

inline u64 address_of(const void* pointer) { return reinterpret_cast<u64>(pointer); }

}  // namespace warpsim::opencl
