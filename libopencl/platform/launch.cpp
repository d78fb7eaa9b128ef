// Turns an N-dimensional range into grids.
#include <algorithm>

#include "config/gpu.h"
#include "platform/program.h"
#include "platform/queue.h"

namespace warpsim::opencl {
namespace {

using Triple = std::array<u64, 3>;

Triple triple_of(Dim3 size) { return {size.x, size.y, size.z}; }

Triple triple_of(const size_t* values, cl_uint dimensions, u64 otherwise) {
  Triple triple{otherwise, otherwise, otherwise};
  if (values != nullptr) std::copy_n(values, dimensions, triple.begin());
  return triple;
}

Dim3 dim_of(Triple size) {
  return {static_cast<u32>(size[0]), static_cast<u32>(size[1]), static_cast<u32>(size[2])};
}

struct Range {
  u32 dimensions;
  Triple offset;
  Triple global;
  Triple local;
};

// For a launch that leaves it open, as NVIDIA's driver does: one row that divides the range.
Triple choose_group(const Triple& global, u64 most_items) {
  u64 width = std::clamp<u64>(std::min(global[0], most_items), 1, kUsualGroup);
  while (global[0] % width != 0) --width;
  return {width, 1, 1};
}

void check(const Range& range, const Signature& signature, u64 most_items) {
  u64 items = 1;
  for (u32 i = 0; i < 3; ++i) {
    const u64 required = signature.required_group[i];
    require(range.local[i] != 0 && (required == 0 || range.local[i] == required),
            CL_INVALID_WORK_GROUP_SIZE);
    require(range.local[i] <= triple_of(gpu::kLargestBlock)[i], CL_INVALID_WORK_ITEM_SIZE);
    require(range.global[i] % range.local[i] == 0, CL_INVALID_WORK_GROUP_SIZE);
    // Both reach the kernel in signed registers of 32 bits.
    require(range.global[i] / range.local[i] <= INT32_MAX, CL_INVALID_GLOBAL_WORK_SIZE);
    require(range.offset[i] <= INT32_MAX, CL_INVALID_GLOBAL_OFFSET);
    require(i == 0 || range.offset[i] + range.global[i] <= INT32_MAX, CL_INVALID_GLOBAL_WORK_SIZE);
    items *= range.local[i];
  }
  require(items <= most_items, CL_INVALID_WORK_GROUP_SIZE);
}

// The part of the range from this group on, as far as one grid reaches. See prelude/work_items.cl.
device::LaunchShape shape_of(const Range& range, Triple first_group) {
  device::LaunchShape shape{.block = dim_of(range.local)};
  Triple grid{};
  for (u32 i = 0; i < 3; ++i) {
    const u64 groups = range.global[i] / range.local[i];
    grid[i] = std::min(groups - first_group[i], triple_of(gpu::kLargestGrid)[i]);
    shape.environment[i] = first_group[i];
    shape.environment[3 + i] = range.offset[i] + first_group[i] * range.local[i];
    shape.environment[6 + i] = groups;
  }
  shape.environment[9] = range.dimensions;
  shape.grid = dim_of(grid);
  return shape;
}

void add_grids(Enqueuing& command, Kernel& kernel, const device::Module::Function& function,
               const Range& range) {
  LocalLayout local(kernel, *function.kernel);
  require(local.bytes <= function.settings->most_dynamic_shared, CL_OUT_OF_RESOURCES);
  std::vector<void*> values;
  values.reserve(kernel.arguments.size());
  for (Kernel::Argument& argument : kernel.arguments) {
    values.push_back(argument.local_bytes != 0 ? static_cast<void*>(&local.offsets[values.size()])
                                               : argument.value.data());
  }
  if (std::ranges::count(range.global, 0) != 0) return;
  for (u64 z = 0; z * range.local[2] < range.global[2]; z += gpu::kLargestGrid.z) {
    for (u64 y = 0; y * range.local[1] < range.global[1]; y += gpu::kLargestGrid.y) {
      device::LaunchShape shape = shape_of(range, {0, y, z});
      shape.dynamic_shared_bytes = local.bytes;
      std::unique_ptr<exec::Grid> grid =
          command.device().common_context().prepare(function, shape, values.data());
      grid->launch.compiler = kernel.executable(command.queue().device)->compiler();
      command.add({.work = device::KernelRun{std::move(grid)}});
    }
  }
}

cl_int launch(cl_command_queue queue, cl_command_type type, cl_kernel handle, cl_uint dimensions,
              const size_t* offset, const size_t* global, const size_t* local, Order order) {
  return call([&](Call& call) {
    Enqueuing command(call, queue, type, order);
    const auto kernel = get<Kernel>(handle);
    require(kernel->context == command.queue().context, CL_INVALID_CONTEXT);
    // Not the kernel itself, which would stop the program from being built again.
    command.keep(kernel->executable(command.queue().device));
    require(dimensions >= 1 && dimensions <= 3, CL_INVALID_WORK_DIMENSION);
    for (const Kernel::Argument& argument : kernel->arguments) {
      require(argument.is_set, CL_INVALID_KERNEL_ARGS);
      if (!argument.memory) continue;
      require(!argument.memory->expired(), CL_INVALID_MEM_OBJECT);
      command.keep(argument.memory->lock());
    }

    const device::Module::Function& function = kernel->function(command.queue().device);
    const u64 most_items = command.device().most_threads(*function.kernel);

    Range range{dimensions, triple_of(offset, dimensions, 0),
                triple_of(global, dimensions, global != nullptr ? 1 : 0)};
    const std::vector<u64>& required = kernel->signature.required_group;
    range.local = local != nullptr   ? triple_of(local, dimensions, 1)
                  : required[0] != 0 ? Triple{required[0], required[1], required[2]}
                                     : choose_group(range.global, most_items);
    check(range, kernel->signature, most_items);
    add_grids(command, *kernel, function, range);
    command.finish();
  });
}

}  // namespace
}  // namespace warpsim::opencl

using namespace warpsim::opencl;

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t* offset, const size_t* global, const size_t* local,
                              cl_uint count, const cl_event* list, cl_event* event) {
  return launch(queue, CL_COMMAND_NDRANGE_KERNEL, kernel, dimensions, offset, global, local,
                {count, list, event});
}

cl_int clEnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint count, const cl_event* list,
                     cl_event* event) {
  const size_t one = 1;
  return launch(queue, CL_COMMAND_TASK, kernel, 1, nullptr, &one, &one, {count, list, event});
}
