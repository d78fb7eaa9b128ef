// Images and their commands. Here an image is a box of rows and slices, in which the layers of a 1D
// array are rows, as they are in the API's origins and regions.
#include <algorithm>
#include <cstring>

#include "device/textures.h"
#include "platform/formats.h"
#include "platform/memory.h"

namespace warpsim::opencl {
namespace {

using device::Extent;
using device::Region;
using Triple = std::array<u64, 3>;

bool is_image_type(cl_mem_object_type type) {
  return type >= CL_MEM_OBJECT_IMAGE2D && type <= CL_MEM_OBJECT_IMAGE1D_BUFFER;
}

bool has_rows(cl_mem_object_type type) {
  return type >= CL_MEM_OBJECT_IMAGE2D && type <= CL_MEM_OBJECT_IMAGE2D_ARRAY;
}

bool has_slices(cl_mem_object_type type) {
  return type == CL_MEM_OBJECT_IMAGE3D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY ||
         type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
}

void set_shape(exec::Image& image, const cl_image_desc& shape) {
  const cl_mem_object_type type = shape.image_type;
  const auto checked = [](u64 extent, u64 most) {
    require(extent != 0, CL_INVALID_IMAGE_DESCRIPTOR);
    require(extent <= most, CL_INVALID_IMAGE_SIZE);
    return static_cast<u32>(extent);
  };
  const u64 most = type == CL_MEM_OBJECT_IMAGE3D          ? kLargestImage3d
                   : type == CL_MEM_OBJECT_IMAGE1D_BUFFER ? kLargestImageBuffer
                                                          : kLargestImage2d;
  image.width = checked(shape.image_width, most);
  if (has_rows(type)) image.height = checked(shape.image_height, most);
  if (type == CL_MEM_OBJECT_IMAGE3D) {
    image.depth = checked(shape.image_depth, most);
  } else if (has_slices(type)) {
    image.layers = checked(shape.image_array_size, kMostImageLayers);
  }
  image.row_pitch = u64{image.width} * image.format.bytes();
  image.slice_pitch = image.row_pitch * image.height;
}

// In texels.
Triple size_of(const Memory& memory) {
  const exec::Image& image = memory.descriptor.image;
  if (memory.type == CL_MEM_OBJECT_IMAGE1D_ARRAY) return {image.width, image.layers, 1};
  return {image.width, image.height, image.slices()};
}

u64 texel_bytes(const Memory& image) { return image.descriptor.image.format.bytes(); }

// The box of an image that a command names.
struct Box {
  Box(const Memory& image, const size_t* origin, const size_t* region) {
    require(origin != nullptr && region != nullptr);
    for (u32 i = 0; i < 3; ++i)
      require(region[i] != 0 && lies_within(origin[i], region[i], size_of(image)[i]));
    start = {origin[0] * texel_bytes(image), origin[1], origin[2]};
    extent = {region[0] * texel_bytes(image), region[1], region[2]};
    const exec::Image& layout = image.descriptor.image;
    on_device = within({image.address, layout.row_pitch, layout.slice_pitch});
  }

  [[nodiscard]] Region within(Region whole) const {
    whole.address += start[0] + start[1] * whole.pitch + start[2] * whole.slice_pitch;
    return whole;
  }

  [[nodiscard]] Region packed_in(const Memory& buffer, u64 offset) const {
    require(lies_within(offset, extent.width * extent.height * extent.depth, buffer.bytes));
    return {buffer.address + offset, extent.width, extent.width * extent.height};
  }

  Triple start{};  // bytes, rows and slices
  Extent extent;
  Region on_device;
};

// The program's own copy of `extent`. A pitch of 0 means no gaps.
Region host_region(const Memory& image, const void* host, u64 row, u64 slice, Extent extent,
                   cl_int code) {
  if (row == 0) row = extent.width;
  const bool layers_are_rows = image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
  const u64 least_slice = layers_are_rows ? row : row * extent.height;
  if (slice == 0 || !has_slices(image.type)) slice = least_slice;
  require(row >= extent.width && slice >= least_slice, code);
  return {address_of(host), layers_are_rows ? slice : row, slice};
}

cl_mem make_image(Call& call, const std::shared_ptr<Memory>& image, const cl_image_format* format,
                  const cl_image_desc* shape, void* host) {
  image->descriptor = descriptor_of(format);
  image->format = *format;
  require(shape != nullptr && is_image_type(shape->image_type) && shape->num_mip_levels == 0 &&
              shape->num_samples == 0,
          CL_INVALID_IMAGE_DESCRIPTOR);
  image->type = shape->image_type;
  exec::Image& layout = image->descriptor.image;
  set_shape(layout, *shape);
  require(host != nullptr || (shape->image_row_pitch == 0 && shape->image_slice_pitch == 0),
          CL_INVALID_IMAGE_DESCRIPTOR);
  const Triple size = size_of(*image);
  const Extent whole{layout.row_pitch, size[1], size[2]};
  const Region given = host_region(*image, host, shape->image_row_pitch, shape->image_slice_pitch,
                                   whole, CL_INVALID_IMAGE_DESCRIPTOR);
  require(given.pitch % texel_bytes(*image) == 0, CL_INVALID_IMAGE_DESCRIPTOR);

  if (image->type == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
    const auto buffer = get<Memory>(shape->buffer, CL_INVALID_IMAGE_DESCRIPTOR);
    require(!buffer->is_image() && buffer->context == image->context, CL_INVALID_IMAGE_DESCRIPTOR);
    require(layout.bytes() <= buffer->bytes, CL_INVALID_IMAGE_SIZE);
    share(*image, buffer, 0, layout.bytes());
  } else {
    require(shape->buffer == nullptr, CL_INVALID_IMAGE_DESCRIPTOR);
    allocate(call, *image, layout.bytes());
  }
  layout.address = image->address;
  image->kernel_handle = device::create_object(call.system.memory(), image->context->home().index(),
                                               image->descriptor);
  const Region own{layout.address, layout.row_pitch, layout.slice_pitch};
  image->host_pitches = image->host_pointer != nullptr ? given : own;
  if (host != nullptr) {
    const device::Command copy =
        device::copy_command(image->context->home(), call.system.memory(), own, given, whole,
                             device::Afterwards::kWaits);
    std::get<device::Transfer>(copy.work).perform();
  }
  return image->hand_out();
}

// OpenCL 1.1's two functions know no descriptor, and have another code for its faults.
cl_mem make_old_image(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                      const cl_image_desc& shape, void* host, cl_int* status) {
  cl_mem image = clCreateImage(context, flags, format, &shape, host, status);
  if (status != nullptr && *status == CL_INVALID_IMAGE_DESCRIPTOR) *status = CL_INVALID_IMAGE_SIZE;
  return image;
}

void describe_image(const Memory& memory, cl_image_info query, const Reply& reply) {
  const exec::Image& image = memory.descriptor.image;
  switch (query) {
    case CL_IMAGE_FORMAT:
      return reply.bytes(&memory.format, sizeof memory.format);
    case CL_IMAGE_ELEMENT_SIZE:
      return reply.wide(texel_bytes(memory));
    case CL_IMAGE_ROW_PITCH:
      return reply.wide(memory.host_pitches.pitch);
    case CL_IMAGE_SLICE_PITCH:
      return reply.wide(has_slices(memory.type) ? memory.host_pitches.slice_pitch : 0);
    case CL_IMAGE_WIDTH:
      return reply.wide(image.width);
    case CL_IMAGE_HEIGHT:
      return reply.wide(has_rows(memory.type) ? image.height : 0);
    case CL_IMAGE_DEPTH:
      return reply.wide(memory.type == CL_MEM_OBJECT_IMAGE3D ? image.depth : 0);
    case CL_IMAGE_ARRAY_SIZE:
      return reply.wide(image.layers);
    case CL_IMAGE_BUFFER:
      return reply.handle(memory.parent ? memory.parent->handle() : nullptr);
    case CL_IMAGE_NUM_MIP_LEVELS:
    case CL_IMAGE_NUM_SAMPLES:
      return reply.number(0);
    default:
      refuse(CL_INVALID_VALUE);
  }
}

cl_int transfer(cl_command_queue queue, cl_command_type type, cl_mem handle, cl_bool blocks,
                const size_t* origin, const size_t* region, u64 row, u64 slice, const void* host,
                Order order) {
  return call([&](Call& call) {
    Enqueuing command(call, queue, type, order);
    const auto image = use_image(command, handle);
    const Box box(*image, origin, region);
    require(host != nullptr);
    const Region outside = host_region(*image, host, row, slice, box.extent, CL_INVALID_VALUE);
    const bool reads = type == CL_COMMAND_READ_IMAGE;
    image->check_host_access(reads ? CL_MAP_READ : CL_MAP_WRITE);
    add_copy(command, reads ? outside : box.on_device, reads ? box.on_device : outside, box.extent);
    command.finish(blocks);
  });
}

cl_int exchange(cl_command_queue queue, cl_command_type type, cl_mem image, cl_mem buffer,
                const size_t* origin, const size_t* region, u64 offset, Order order) {
  return call([&](Call& call) {
    Enqueuing command(call, queue, type, order);
    const Box box(*use_image(command, image), origin, region);
    const Region packed = box.packed_in(*use_buffer(command, buffer), offset);
    const bool reads = type == CL_COMMAND_COPY_IMAGE_TO_BUFFER;
    add_copy(command, reads ? packed : box.on_device, reads ? box.on_device : packed, box.extent);
    command.finish();
  });
}

}  // namespace
}  // namespace warpsim::opencl

using namespace warpsim;
using namespace warpsim::opencl;

cl_mem clCreateImageWithProperties(cl_context context, const cl_mem_properties* properties,
                                   cl_mem_flags flags, const cl_image_format* format,
                                   const cl_image_desc* shape, void* host, cl_int* status) {
  return create(status, [&](Call& call) {
    return make_image(call, new_memory(context, properties, flags, host), format, shape, host);
  });
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                     const cl_image_desc* shape, void* host, cl_int* status) {
  return clCreateImageWithProperties(context, nullptr, flags, format, shape, host, status);
}

cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                       size_t width, size_t height, size_t row, void* host, cl_int* status) {
  return make_old_image(context, flags, format, {CL_MEM_OBJECT_IMAGE2D, width, height, 1, 0, row},
                        host, status);
}

cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                       size_t width, size_t height, size_t depth, size_t row, size_t slice,
                       void* host, cl_int* status) {
  return make_old_image(context, flags, format,
                        {CL_MEM_OBJECT_IMAGE3D, width, height, depth, 0, row, slice}, host, status);
}

cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags, cl_mem_object_type type,
                                  cl_uint room, cl_image_format* list, cl_uint* count) {
  return call([&](Call&) {
    get<Context>(context);
    check_flags(flags & ~cl_mem_flags{CL_MEM_KERNEL_READ_AND_WRITE});
    require(is_image_type(type) && (list == nullptr || room != 0));
    std::vector<cl_image_format> formats;
    if ((flags & CL_MEM_KERNEL_READ_AND_WRITE) == 0) formats = supported_formats();
    if (list != nullptr) std::copy_n(formats.begin(), std::min<size_t>(room, formats.size()), list);
    if (count != nullptr) *count = formats.size();
  });
}

cl_int clGetImageInfo(cl_mem handle, cl_image_info query, size_t room, void* out, size_t* size) {
  return call([&](Call&) {
    const auto image = get<Memory>(handle);
    require(image->is_image(), CL_INVALID_MEM_OBJECT);
    describe_image(*image, query, {room, out, size});
  });
}

cl_int clEnqueueReadImage(cl_command_queue queue, cl_mem image, cl_bool blocks,
                          const size_t* origin, const size_t* region, size_t row, size_t slice,
                          void* host, cl_uint count, const cl_event* list, cl_event* event) {
  return transfer(queue, CL_COMMAND_READ_IMAGE, image, blocks, origin, region, row, slice, host,
                  {count, list, event});
}

cl_int clEnqueueWriteImage(cl_command_queue queue, cl_mem image, cl_bool blocks,
                           const size_t* origin, const size_t* region, size_t row, size_t slice,
                           const void* host, cl_uint count, const cl_event* list, cl_event* event) {
  return transfer(queue, CL_COMMAND_WRITE_IMAGE, image, blocks, origin, region, row, slice, host,
                  {count, list, event});
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem image, cl_mem buffer,
                                  const size_t* origin, const size_t* region, size_t offset,
                                  cl_uint count, const cl_event* list, cl_event* event) {
  return exchange(queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, image, buffer, origin, region, offset,
                  {count, list, event});
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem buffer, cl_mem image,
                                  size_t offset, const size_t* origin, const size_t* region,
                                  cl_uint count, const cl_event* list, cl_event* event) {
  return exchange(queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, image, buffer, origin, region, offset,
                  {count, list, event});
}

cl_int clEnqueueCopyImage(cl_command_queue queue, cl_mem source, cl_mem target, const size_t* from,
                          const size_t* to, const size_t* region, cl_uint count,
                          const cl_event* list, cl_event* event) {
  return call([&](Call& call) {
    Enqueuing command(call, queue, CL_COMMAND_COPY_IMAGE, {count, list, event});
    const auto from_image = use_image(command, source);
    const auto to_image = use_image(command, target);
    require(std::memcmp(&from_image->format, &to_image->format, sizeof(cl_image_format)) == 0,
            CL_IMAGE_FORMAT_MISMATCH);
    const Box from_box(*from_image, from, region);
    const Box to_box(*to_image, to, region);
    bool are_apart = source != target;
    for (u32 i = 0; i < 3; ++i)
      are_apart |= from[i] + region[i] <= to[i] || to[i] + region[i] <= from[i];
    require(are_apart, CL_MEM_COPY_OVERLAP);
    add_copy(command, to_box.on_device, from_box.on_device, to_box.extent);
    command.finish();
  });
}

cl_int clEnqueueFillImage(cl_command_queue queue, cl_mem handle, const void* colour,
                          const size_t* origin, const size_t* region, cl_uint count,
                          const cl_event* list, cl_event* event) {
  return call([&](Call& call) {
    Enqueuing command(call, queue, CL_COMMAND_FILL_IMAGE, {count, list, event});
    const auto image = use_image(command, handle);
    const Box box(*image, origin, region);
    require(colour != nullptr);
    command.add(device::fill_command(command.device(), command.memory(), box.on_device,
                                     texel_of(image->descriptor, colour), box.extent));
    command.finish();
  });
}

void* clEnqueueMapImage(cl_command_queue queue, cl_mem handle, cl_bool blocks, cl_map_flags flags,
                        const size_t* origin, const size_t* region, size_t* row, size_t* slice,
                        cl_uint count, const cl_event* list, cl_event* event, cl_int* status) {
  return create(status, [&](Call& call) {
    Enqueuing command(call, queue, CL_COMMAND_MAP_IMAGE, {count, list, event});
    const auto image = use_image(command, handle);
    const Box box(*image, origin, region);
    require(row != nullptr && (slice != nullptr || !has_slices(image->type)));
    const Region whole{image->host_address(), image->host_pitches.pitch,
                       image->host_pitches.slice_pitch};
    *row = whole.pitch;
    if (slice != nullptr) *slice = has_slices(image->type) ? whole.slice_pitch : 0;
    return finish_map(command, *image, {box.on_device, box.within(whole), box.extent}, flags,
                      blocks);
  });
}
