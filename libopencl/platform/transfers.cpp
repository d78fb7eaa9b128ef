// The commands that read, write, copy, fill and map buffers.
#include <algorithm>
#include <bit>

#include "platform/memory.h"

namespace warpsim::opencl {
namespace {

using device::Extent;
using device::Region;

// One side of a clEnqueue...Rect.
struct Rectangle {
  const size_t* origin;
  u64 row_pitch;
  u64 slice_pitch;
};

constexpr size_t kNoOrigin[3] = {};
constexpr u64 kUnbounded = u64{1} << 62;

// A range may be empty, but a rectangle may not.
Extent extent_of(const size_t* region, cl_command_type type) {
  require(region != nullptr);
  const Extent extent{region[0], region[1], region[2]};
  require(!extent.is_empty() || type < CL_COMMAND_READ_BUFFER_RECT);
  require(std::max({extent.width, extent.height, extent.depth}) < kUnbounded);
  return extent;
}

// The rectangle in the `size` bytes at `base`.
Region place(u64 base, u64 size, Rectangle side, Extent extent) {
  require(base != 0 && side.origin != nullptr);
  require(std::max({side.origin[0], side.origin[1], side.origin[2]}) < kUnbounded);
  const u128 row = side.row_pitch != 0 ? side.row_pitch : extent.width;
  const u128 slice = side.slice_pitch != 0 ? side.slice_pitch : row * extent.height;
  require(row >= extent.width && slice >= row * extent.height && slice < kUnbounded);
  require(row == 0 || slice % row == 0);
  const u128 start = side.origin[0] + side.origin[1] * row + side.origin[2] * slice;
  require(start + (extent.depth - 1) * slice + (extent.height - 1) * row + extent.width <= size);
  return {base + static_cast<u64>(start), static_cast<u64>(row), static_cast<u64>(slice)};
}

// The rows of a region are in order of address, so one pass over both finds any overlap.
bool overlap(Region a, Region b, Extent extent) {
  const auto start = [extent](Region region, u64 row) {
    return region.address + row / extent.height * region.slice_pitch +
           row % extent.height * region.pitch;
  };
  const u64 rows = extent.height * extent.depth;
  for (u64 i = 0, j = 0; i < rows && j < rows;) {
    if (start(a, i) + extent.width <= start(b, j)) {
      ++i;
    } else if (start(b, j) + extent.width <= start(a, i)) {
      ++j;
    } else {
      return true;
    }
  }
  return false;
}

struct HostTransfer {
  cl_command_type type;
  cl_mem buffer;
  cl_bool blocks;
  Rectangle in_buffer;
  Rectangle on_host;
  const size_t* region;
  const void* host;
};

cl_int transfer(cl_command_queue queue, const HostTransfer& what, Order order) {
  return call([&](Call& call) {
    Enqueuing command(call, queue, what.type, order);
    const auto buffer = use_buffer(command, what.buffer);
    const bool reads =
        what.type == CL_COMMAND_READ_BUFFER || what.type == CL_COMMAND_READ_BUFFER_RECT;
    const Extent extent = extent_of(what.region, what.type);
    const Region inside = place(buffer->address, buffer->bytes, what.in_buffer, extent);
    const Region outside = place(address_of(what.host), kUnbounded, what.on_host, extent);
    buffer->check_host_access(reads ? CL_MAP_READ : CL_MAP_WRITE);
    add_copy(command, reads ? outside : inside, reads ? inside : outside, extent);
    command.finish(what.blocks);
  });
}

cl_int transfer_range(cl_command_queue queue, cl_command_type type, cl_mem buffer, cl_bool blocks,
                      size_t offset, size_t bytes, const void* host, Order order) {
  const size_t origin[] = {offset, 0, 0};
  const size_t region[] = {bytes, 1, 1};
  return transfer(queue, {type, buffer, blocks, {origin}, {kNoOrigin}, region, host}, order);
}

cl_int copy(cl_command_queue queue, cl_command_type type, cl_mem source, cl_mem target,
            Rectangle in_source, Rectangle in_target, const size_t* region, Order order) {
  return call([&](Call& call) {
    Enqueuing command(call, queue, type, order);
    const auto from_buffer = use_buffer(command, source);
    const auto to_buffer = use_buffer(command, target);
    const Extent extent = extent_of(region, type);
    const Region from = place(from_buffer->address, from_buffer->bytes, in_source, extent);
    const Region to = place(to_buffer->address, to_buffer->bytes, in_target, extent);
    require(source != target || from.pitch == to.pitch || from.slice_pitch == to.slice_pitch);
    require(!overlap(from, to, extent), CL_MEM_COPY_OVERLAP);
    add_copy(command, to, from, extent);
    command.finish();
  });
}

}  // namespace

std::shared_ptr<Memory> use_buffer(Enqueuing& command, cl_mem handle) {
  auto memory = command.use<Memory>(handle);
  require(!memory->is_image(), CL_INVALID_MEM_OBJECT);
  return memory;
}

std::shared_ptr<Memory> use_image(Enqueuing& command, cl_mem handle) {
  auto memory = command.use<Memory>(handle);
  require(memory->is_image(), CL_INVALID_MEM_OBJECT);
  return memory;
}

void add_copy(Enqueuing& command, Region to, Region from, Extent extent) {
  if (to.address != from.address && !extent.is_empty())
    command.add(device::copy_command(command.device(), command.memory(), to, from, extent,
                                     device::Afterwards::kGoesOn));
}

void add_fill(Enqueuing& command, u64 address, u64 bytes, const void* pattern, u64 pattern_bytes) {
  require(pattern != nullptr && std::has_single_bit(pattern_bytes) &&
          pattern_bytes <= sizeof(cl_long16));
  require(address % pattern_bytes == 0 && bytes % pattern_bytes == 0);
  if (bytes == 0) return;
  command.add(device::fill_command(command.device(), command.memory(), {address},
                                   {static_cast<const std::byte*>(pattern), pattern_bytes},
                                   {bytes}));
}

// As on a discrete GPU, the host gets a copy, which goes back when it is unmapped.
void* finish_map(Enqueuing& command, Memory& memory, Memory::Mapping mapping, cl_map_flags flags,
                 cl_bool blocks) {
  require(flags <= CL_MAP_WRITE_INVALIDATE_REGION);
  memory.check_host_access(flags);
  mapping.is_written = flags != CL_MAP_READ;
  if (flags != CL_MAP_WRITE_INVALIDATE_REGION)
    add_copy(command, mapping.on_host, mapping.on_device, mapping.extent);
  command.finish(blocks);
  memory.mappings.push_back(mapping);
  return exec::host_pointer(mapping.on_host.address);
}

}  // namespace warpsim::opencl

using namespace warpsim::opencl;

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                           size_t bytes, void* host, cl_uint count, const cl_event* list,
                           cl_event* event) {
  return transfer_range(queue, CL_COMMAND_READ_BUFFER, buffer, blocks, offset, bytes, host,
                        {count, list, event});
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                            size_t bytes, const void* host, cl_uint count, const cl_event* list,
                            cl_event* event) {
  return transfer_range(queue, CL_COMMAND_WRITE_BUFFER, buffer, blocks, offset, bytes, host,
                        {count, list, event});
}

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocks,
                               const size_t* origin, const size_t* host_origin,
                               const size_t* region, size_t row, size_t slice, size_t host_row,
                               size_t host_slice, void* host, cl_uint count, const cl_event* list,
                               cl_event* event) {
  const Rectangle inside{origin, row, slice};
  const Rectangle outside{host_origin, host_row, host_slice};
  return transfer(queue,
                  {CL_COMMAND_READ_BUFFER_RECT, buffer, blocks, inside, outside, region, host},
                  {count, list, event});
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocks,
                                const size_t* origin, const size_t* host_origin,
                                const size_t* region, size_t row, size_t slice, size_t host_row,
                                size_t host_slice, const void* host, cl_uint count,
                                const cl_event* list, cl_event* event) {
  const Rectangle inside{origin, row, slice};
  const Rectangle outside{host_origin, host_row, host_slice};
  return transfer(queue,
                  {CL_COMMAND_WRITE_BUFFER_RECT, buffer, blocks, inside, outside, region, host},
                  {count, list, event});
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem source, cl_mem target,
                           size_t source_offset, size_t target_offset, size_t bytes, cl_uint count,
                           const cl_event* list, cl_event* event) {
  const size_t from[] = {source_offset, 0, 0};
  const size_t to[] = {target_offset, 0, 0};
  const size_t region[] = {bytes, 1, 1};
  return copy(queue, CL_COMMAND_COPY_BUFFER, source, target, {from}, {to}, region,
              {count, list, event});
}

cl_int clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem source, cl_mem target,
                               const size_t* from, const size_t* to, const size_t* region,
                               size_t from_row, size_t from_slice, size_t to_row, size_t to_slice,
                               cl_uint count, const cl_event* list, cl_event* event) {
  return copy(queue, CL_COMMAND_COPY_BUFFER_RECT, source, target, {from, from_row, from_slice},
              {to, to_row, to_slice}, region, {count, list, event});
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem handle, const void* pattern,
                           size_t pattern_bytes, size_t offset, size_t bytes, cl_uint count,
                           const cl_event* list, cl_event* event) {
  return call([&](Call& call) {
    Enqueuing command(call, queue, CL_COMMAND_FILL_BUFFER, {count, list, event});
    const auto buffer = use_buffer(command, handle);
    require(lies_within(offset, bytes, buffer->bytes));
    add_fill(command, buffer->address + offset, bytes, pattern, pattern_bytes);
    command.finish();
  });
}

void* clEnqueueMapBuffer(cl_command_queue queue, cl_mem handle, cl_bool blocks, cl_map_flags flags,
                         size_t offset, size_t bytes, cl_uint count, const cl_event* list,
                         cl_event* event, cl_int* status) {
  return create(status, [&](Call& call) {
    Enqueuing command(call, queue, CL_COMMAND_MAP_BUFFER, {count, list, event});
    const auto buffer = use_buffer(command, handle);
    require(bytes != 0 && lies_within(offset, bytes, buffer->bytes));
    return finish_map(command, *buffer,
                      {{buffer->address + offset}, {buffer->host_address() + offset}, {bytes}},
                      flags, blocks);
  });
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem handle, void* mapped, cl_uint count,
                               const cl_event* list, cl_event* event) {
  return call([&](Call& call) {
    Enqueuing command(call, queue, CL_COMMAND_UNMAP_MEM_OBJECT, {count, list, event});
    std::vector<Memory::Mapping>& mappings = command.use<Memory>(handle)->mappings;
    const auto found = std::ranges::find(mappings, address_of(mapped),
                                         [](const auto& each) { return each.on_host.address; });
    require(found != mappings.end());
    if (found->is_written) add_copy(command, found->on_device, found->on_host, found->extent);
    mappings.erase(found);
    command.finish();
  });
}

// An object stays on its context's first device, so this only keeps its place in the queue.
cl_int clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint object_count,
                                  const cl_mem* objects, cl_mem_migration_flags flags,
                                  cl_uint count, const cl_event* list, cl_event* event) {
  return call([&](Call& call) {
    Enqueuing command(call, queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, {count, list, event});
    require(object_count != 0 && objects != nullptr);
    require(flags <= (CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED));
    for (cl_mem object : std::span(objects, object_count)) command.use<Memory>(object);
    command.finish();
  });
}
