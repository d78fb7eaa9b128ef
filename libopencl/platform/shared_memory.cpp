// Shared virtual memory, in coarse-grained buffers. Host and device have one address space, so a
// map moves nothing.
#include <bit>

#include "platform/memory.h"

namespace warpsim::opencl {
namespace {

void free_shared(Call& call, Context& context, const void* pointer) {
  if (context.shared_allocations.erase(address_of(pointer)) != 0)
    call.system.memory().release(address_of(pointer));
}

cl_int enqueue_mark(cl_command_queue queue, cl_command_type type, bool is_valid, cl_bool blocks,
                    Order order) {
  return call([&](Call& call) {
    Enqueuing command(call, queue, type, order);
    require(is_valid);
    command.finish(blocks);
  });
}

}  // namespace
}  // namespace warpsim::opencl

using namespace warpsim;
using namespace warpsim::opencl;

void* clSVMAlloc(cl_context handle, cl_svm_mem_flags flags, size_t bytes, cl_uint alignment) {
  return create(nullptr, [&](Call& call) -> void* {
    const auto context = get<Context>(handle);
    require(flags <= CL_MEM_READ_ONLY && std::popcount(flags) <= 1);
    require(bytes != 0 && bytes <= largest_allocation(context->home()));
    require(std::popcount(alignment) <= 1 && alignment <= kBaseAlignment);
    const u64 address = call.system.memory().allocate(
        {.bytes = bytes, .device = context->home().index(), .survives_reset = true});
    context->shared_allocations.insert(address);
    return exec::host_pointer(address);
  });
}

void clSVMFree(cl_context context, void* pointer) {
  call([&](Call& call) { free_shared(call, *get<Context>(context), pointer); });
}

cl_int clEnqueueSVMFree(cl_command_queue queue, cl_uint pointer_count, void* pointers[],
                        void(CL_CALLBACK* free)(cl_command_queue, cl_uint, void*[], void*),
                        void* data, cl_uint count, const cl_event* list, cl_event* event) {
  return call([&](Call& call) {
    Enqueuing command(call, queue, CL_COMMAND_SVM_FREE, {count, list, event});
    require((pointer_count == 0) == (pointers == nullptr));
    const auto free_all = [=, context = command.queue().context->handle(),
                           all = std::vector(pointers, pointers + pointer_count)]() mutable {
      if (free != nullptr) return free(queue, all.size(), all.data(), data);
      for (void* pointer : all) clSVMFree(context, pointer);
    };
    command.add({.work = device::HostCall{free_all}});
    command.finish();
  });
}

cl_int clEnqueueSVMMemcpy(cl_command_queue queue, cl_bool blocks, void* target, const void* source,
                          size_t bytes, cl_uint count, const cl_event* list, cl_event* event) {
  return call([&](Call& call) {
    Enqueuing command(call, queue, CL_COMMAND_SVM_MEMCPY, {count, list, event});
    const u64 to = address_of(target);
    const u64 from = address_of(source);
    require(to != 0 && from != 0);
    require(std::max(to, from) - std::min(to, from) >= bytes, CL_MEM_COPY_OVERLAP);
    add_copy(command, {to}, {from}, {bytes});
    command.finish(blocks);
  });
}

cl_int clEnqueueSVMMemFill(cl_command_queue queue, void* target, const void* pattern,
                           size_t pattern_bytes, size_t bytes, cl_uint count, const cl_event* list,
                           cl_event* event) {
  return call([&](Call& call) {
    Enqueuing command(call, queue, CL_COMMAND_SVM_MEMFILL, {count, list, event});
    require(target != nullptr);
    add_fill(command, address_of(target), bytes, pattern, pattern_bytes);
    command.finish();
  });
}

cl_int clEnqueueSVMMap(cl_command_queue queue, cl_bool blocks, cl_map_flags flags, void* pointer,
                       size_t bytes, cl_uint count, const cl_event* list, cl_event* event) {
  const bool is_valid = pointer != nullptr && bytes != 0 && flags <= CL_MAP_WRITE_INVALIDATE_REGION;
  return enqueue_mark(queue, CL_COMMAND_SVM_MAP, is_valid, blocks, {count, list, event});
}

cl_int clEnqueueSVMUnmap(cl_command_queue queue, void* pointer, cl_uint count, const cl_event* list,
                         cl_event* event) {
  return enqueue_mark(queue, CL_COMMAND_SVM_UNMAP, pointer != nullptr, CL_FALSE,
                      {count, list, event});
}

cl_int clEnqueueSVMMigrateMem(cl_command_queue queue, cl_uint pointer_count, const void** pointers,
                              const size_t* /*sizes*/, cl_mem_migration_flags flags, cl_uint count,
                              const cl_event* list, cl_event* event) {
  const bool is_valid =
      pointer_count != 0 && pointers != nullptr &&
      flags <= (CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED);
  return enqueue_mark(queue, CL_COMMAND_SVM_MIGRATE_MEM, is_valid, CL_FALSE, {count, list, event});
}
