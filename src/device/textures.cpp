#include "device/textures.h"

#include <cstring>

#include "base/error.h"
#include "ptx/syntax.h"

namespace warpsim::device {
namespace {

using exec::Descriptor;

// Allocation::flags tells these from other internal memory.
constexpr u32 kHoldsArrays = 0xA22A;
constexpr u32 kHoldsObject = 0x0B1E;

template <class T>
T* at(u64 address) {
  return reinterpret_cast<T*>(exec::host_pointer(address));
}

u64 allocate(AddressSpace& memory, u32 device, u64 owner, u64 bytes, u32 content = 0) {
  return memory.allocate({.bytes = bytes,
                          .kind = MemoryKind::kInternal,
                          .device = device,
                          .flags = content,
                          .owner = owner});
}

const Allocation* find(const AddressSpace& memory, u64 address, u32 content) {
  const Allocation* found = memory.find(address);
  return found != nullptr && found->kind == MemoryKind::kInternal && found->flags == content
             ? found
             : nullptr;
}

void assign(Descriptor& descriptor, std::string_view field, u64 value) {
  exec::Sampler& sampler = descriptor.sampler;
  if (field == "filter_mode") {
    sampler.filter = value == 0 ? exec::Filter::kNearest : exec::Filter::kLinear;
  } else if (field == "addr_mode_0" || field == "addr_mode_1" || field == "addr_mode_2") {
    if (value > static_cast<u64>(exec::AddressMode::kBorder))
      fail(Status::kInvalidPtx, "{} is not an address mode", value);
    sampler.address_modes.at(field.back() - '0') = static_cast<exec::AddressMode>(value);
  } else if (field == "normalized_coords") {
    sampler.is_normalised = value != 0;
  } else if (field == "force_unnormalized_coords") {
    sampler.is_normalised = value == 0;
  } else if (field != "width" && field != "height" && field != "depth" &&
             field != "channel_data_type" && field != "channel_order") {
    // Those five come with the memory that is bound to it.
    fail(Status::kInvalidPtx, "'{}' is not a field of a texture, sampler or surface", field);
  }
}

}  // namespace

// The records of a mipmapped array's levels follow its own.
u64 create_array(AddressSpace& memory, Array array, u64 owner) {
  array.image.address = 0;
  array.image = array.image.packed();
  const u64 bytes = array.image.level(std::max(array.levels, 1U)).address;
  array.image.address = allocate(memory, array.device, owner, bytes);
  u64 handle = 0;
  try {
    handle =
        allocate(memory, array.device, owner, (1 + array.levels) * sizeof(Array), kHoldsArrays);
  } catch (const Error&) {
    memory.release(array.image.address);
    throw;
  }
  *at<Array>(handle) = array;
  for (u32 index = 0; index < array.levels; ++index) {
    Array& level = *at<Array>(array_level(handle, index)) = array;
    level.image = array.image.level(index);
    level.levels = 0;
    level.is_level = true;
  }
  return handle;
}

const Array* find_array(const AddressSpace& memory, u64 handle) {
  const Allocation* records = find(memory, handle, kHoldsArrays);
  if (records == nullptr || (handle - records->address) % sizeof(Array) != 0) return nullptr;
  // A kernel's stray store may have reached the record.
  const auto* array = at<const Array>(handle);
  return memory.find(array->image.address) != nullptr ? array : nullptr;
}

u64 array_level(u64 handle, u32 level) { return handle + (1 + level) * sizeof(Array); }

void destroy_array(AddressSpace& memory, u64 handle) {
  memory.release(memory.find(at<Array>(handle)->image.address)->address);
  memory.release(handle);
}

u64 create_object(AddressSpace& memory, u32 device, const Descriptor& descriptor,
                  std::span<const std::byte> note, u64 owner) {
  const u64 handle = allocate(memory, device, owner, sizeof descriptor + note.size(), kHoldsObject);
  *at<Descriptor>(handle) = descriptor;
  std::ranges::copy(note, at<std::byte>(handle + sizeof descriptor));
  return handle;
}

const Descriptor* find_object(const AddressSpace& memory, u64 handle) {
  const Allocation* object = find(memory, handle, kHoldsObject);
  return object != nullptr && object->address == handle ? at<const Descriptor>(handle) : nullptr;
}

const std::byte* note_of_object(u64 handle) { return at<std::byte>(handle + sizeof(Descriptor)); }

void destroy_object(AddressSpace& memory, u64 handle) {
  at<Descriptor>(handle)->kind = Descriptor::Kind::kNone;
  memory.release(handle);
}

void initialise_reference(const ptx::Variable& variable, u64 address) {
  Descriptor descriptor{.kind = variable.type == "texref"    ? Descriptor::Kind::kTexture
                                : variable.type == "surfref" ? Descriptor::Kind::kSurface
                                                             : Descriptor::Kind::kSampler};
  descriptor.is_reference = true;
  descriptor.sampler.is_normalised = descriptor.kind == Descriptor::Kind::kSampler;
  if (variable.initialiser) {
    for (const ptx::Operand& field : variable.initialiser->items)
      assign(descriptor, field.name, field.bits);
  }
  *at<Descriptor>(address) = descriptor;
}

}  // namespace warpsim::device
