#include "driver/memory_operations.h"

#include <atomic>

#include "common/capture.h"

namespace warpsim::driver {
namespace {

using Operation = CUstreamBatchMemOpParams;

constexpr u32 kLongestBatch = 255;

template <class Word>
void check_word(const device::AddressSpace& memory, CUdeviceptr address) {
  require(address % sizeof(Word) == 0 && memory.reach(address) >= sizeof(Word));
}

template <class Word>
bool is_met(u32 condition, Word found, Word value) {
  switch (condition) {
    case CU_STREAM_WAIT_VALUE_GEQ:
      // The comparison is cyclic, so that a counter may wrap around.
      return static_cast<std::make_signed_t<Word>>(found - value) >= 0;
    case CU_STREAM_WAIT_VALUE_EQ:
      return found == value;
    case CU_STREAM_WAIT_VALUE_AND:
      return (found & value) != 0;
    default:
      return static_cast<Word>(~(found | value)) != 0;
  }
}

template <class Word>
device::Command wait_for(const device::AddressSpace& memory, CUdeviceptr address, Word value,
                         u32 flags) {
  check_word<Word>(memory, address);
  require((flags & CU_STREAM_WAIT_VALUE_FLUSH) == 0, CUDA_ERROR_NOT_SUPPORTED);
  require(flags <= CU_STREAM_WAIT_VALUE_NOR);
  const auto holds = [=, &memory] {
    return memory.find(address) == nullptr ||
           is_met(flags, std::atomic_ref(*static_cast<Word*>(pointer_to(address))).load(), value);
  };
  return {.work = device::Condition{holds}};
}

template <class Word>
device::Command write(const device::AddressSpace& memory, device::Device& device,
                      CUdeviceptr address, Word value, u32 flags) {
  check_word<Word>(memory, address);
  require(flags <= CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER);
  return device::fill_command(device, memory, {address}, std::as_bytes(std::span(&value, 1)),
                              {sizeof value});
}

device::Command command_for(const device::AddressSpace& memory, device::Device& device,
                            const Operation& operation) {
  const auto& wait = operation.waitValue;
  const auto& store = operation.writeValue;
  switch (operation.operation) {
    case CU_STREAM_MEM_OP_WAIT_VALUE_32:
      return wait_for(memory, wait.address, wait.value, wait.flags);
    case CU_STREAM_MEM_OP_WAIT_VALUE_64:
      return wait_for(memory, wait.address, wait.value64, wait.flags);
    case CU_STREAM_MEM_OP_WRITE_VALUE_32:
      return write(memory, device, store.address, store.value, store.flags);
    case CU_STREAM_MEM_OP_WRITE_VALUE_64:
      return write(memory, device, store.address, store.value64, store.flags);
    case CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES:
      throw Refusal{cudaErrorNotSupported};
    default:
      // A stream's commands are in order already.
      require(operation.operation == CU_STREAM_MEM_OP_BARRIER);
      return {};
  }
}

// Waits and writes have the same fields, and the low half of `value64` is `value`.
CUresult submit_one(CUstream stream, CUstreamBatchMemOpType type, CUdeviceptr address, u64 value,
                    unsigned flags) {
  Operation operation{};
  operation.waitValue = {type, address, {.value64 = value}, flags};
  return cuStreamBatchMemOp(stream, 1, &operation, 0);
}

}  // namespace

OtherWork work_for(Call& call, device::Device& device, const Operation* operations, unsigned count,
                   unsigned flags) {
  require(flags == 0 && count <= kLongestBatch && (operations != nullptr || count == 0));
  const auto batch = std::make_shared<Batch>(operations, operations + count);
  const auto commands = [batch, &device, &memory = call.system.memory()] {
    std::vector<device::Command> all;
    for (const Operation& operation : *batch) all.push_back(command_for(memory, device, operation));
    return all;
  };
  commands();
  return {static_cast<cudaGraphNodeType>(CU_GRAPH_NODE_TYPE_BATCH_MEM_OP), commands, batch};
}

}  // namespace warpsim::driver

using namespace warpsim;
using namespace warpsim::driver;

CUresult cuStreamBatchMemOp(CUstream handle, unsigned count, Operation* operations,
                            unsigned flags) {
  return locked([=](Call& call) {
    const std::shared_ptr<Stream> stream = call.stream(handle);
    const OtherWork work = work_for(call, stream->device(), operations, count, flags);
    if (capture(call, *stream, work)) return;
    for (device::Command& command : work.commands()) submit(call, stream, std::move(command));
  });
}

CUresult cuStreamWaitValue32(CUstream stream, CUdeviceptr word, cuuint32_t value, unsigned flags) {
  return submit_one(stream, CU_STREAM_MEM_OP_WAIT_VALUE_32, word, value, flags);
}

CUresult cuStreamWaitValue64(CUstream stream, CUdeviceptr word, cuuint64_t value, unsigned flags) {
  return submit_one(stream, CU_STREAM_MEM_OP_WAIT_VALUE_64, word, value, flags);
}

CUresult cuStreamWriteValue32(CUstream stream, CUdeviceptr word, cuuint32_t value, unsigned flags) {
  return submit_one(stream, CU_STREAM_MEM_OP_WRITE_VALUE_32, word, value, flags);
}

CUresult cuStreamWriteValue64(CUstream stream, CUdeviceptr word, cuuint64_t value, unsigned flags) {
  return submit_one(stream, CU_STREAM_MEM_OP_WRITE_VALUE_64, word, value, flags);
}

PER_THREAD(cuStreamBatchMemOp_v2, _ptsz)
PER_THREAD(cuStreamWaitValue32_v2, _ptsz)
PER_THREAD(cuStreamWaitValue64_v2, _ptsz)
PER_THREAD(cuStreamWriteValue32_v2, _ptsz)
PER_THREAD(cuStreamWriteValue64_v2, _ptsz)
