// The error codes are those of an H200; see tests/programs/nested.
#include "common/device_runtime.h"

#include <cstring>

#include "base/log.h"
#include "base/text.h"
#include "common/attributes.h"
#include "common/kernel.h"
#include "device/family.h"
#include "device/transfer.h"

namespace warpsim::cuda {
namespace {

using device::Module;
using exec::RuntimeCall;
using Kind = device::Family::Queue::Kind;

// The handles of the streams that every grid has.
enum : u64 { kDefault, kLegacy, kPerThread, kTail, kFireAndForget };

constexpr u32 kLegacyDepth = 24;  // of grids, with the host's
constexpr int kVersion = 6000;

// Takes a call's arguments in order.
class ArgumentReader {
 public:
  explicit ArgumentReader(const RuntimeCall& call) : next_(call.arguments.data()) {}

  template <class T>
  T take() {
    T value;
    std::memcpy(&value, next_, sizeof value);
    next_ += round_up(sizeof value, 8);
    return value;
  }

 private:
  const std::byte* next_;
};

device::Region region_of(const cudaPitchedPtr& memory, const cudaPos& place = {}) {
  const u64 slice = memory.pitch * memory.ysize;
  return {exec::address_of(memory.ptr) + place.z * slice + place.y * memory.pitch + place.x,
          memory.pitch, slice};
}

class Runtime : public device::Family {
 public:
  Runtime(device::Context& context, Module& module) : Family(context, module) {}

  void answer(RuntimeCall& call) override {
    call_ = &call;
    try {
      handlers().at(call.function)(*this);
    } catch (const NotYet&) {
      return;
    } catch (const Refusal& refusal) {
      refuse(refusal.code);
    } catch (const Error& error) {
      // Others, such as a child that is not simulated, end the kernel.
      if (error.status() == Status::kInvalidValue || error.status() == Status::kInvalidDevice) {
        refuse(error.status() == Status::kInvalidValue ? cudaErrorInvalidValue
                                                       : cudaErrorInvalidDevice);
      } else {
        call.fault = error;
      }
    }
    call.is_answered = true;
  }

 private:
  using Handlers = std::map<std::string_view, std::function<void(Runtime&)>>;

  struct Buffer {
    u64 bytes = 0;
    u64 kernel = 0;  // If it is known by then, as are these.
    Dim3 grid{};
    Dim3 block{};
    u32 shared_bytes = 0;
  };

  // Gives a function its arguments. What it returns is the call's result in place of a status.
  template <class Result, class... Parameters>
  static std::function<void(Runtime&)> handler(Result (Runtime::*function)(Parameters...)) {
    return [function](Runtime& self) {
      ArgumentReader arguments(*self.call_);
      const std::tuple<Runtime&, Parameters...> values{self, arguments.take<Parameters>()...};
      if constexpr (std::is_void_v<Result>) {
        std::apply(function, values);
      } else {
        self.call_->result = std::apply(function, values);
      }
    };
  }
  static const Handlers& handlers();

  [[nodiscard]] std::pair<u64, u64> thread() const { return {call_->block, call_->thread}; }
  [[nodiscard]] device::LaunchPool& pool() const { return context_.launch_pool; }

  void refuse(cudaError_t code) {
    last_errors_[thread()] = code;
    if (!call_->function.starts_with("GetParameterBuffer")) call_->result = code;
  }

  template <class T>
  void put(u64 address, const T& value, std::size_t bytes = sizeof(T)) {
    require(address != 0);
    const auto* first = reinterpret_cast<const std::byte*>(&value);
    call_->output.assign(first, first + bytes);
  }

  const Module::Function& kernel_at(u64 address) {
    const Module::Function* const function = function_at(address);
    require(function != nullptr, cudaErrorInvalidDeviceFunction);
    return *function;
  }

  Queue queue_of(u64 stream) const {
    constexpr u64 kWholeBlock = ~u64{0};
    if (stream == kTail) return {Kind::kTail};
    if (stream == kFireAndForget) return {Kind::kFireAndForget};
    if (stream == kPerThread) return {.name = thread()};
    if (stream <= kLegacy) return {.name = {call_->block, kWholeBlock}};
    require(streams_.contains(stream), cudaErrorInvalidResourceHandle);
    return {.name = {kWholeBlock, stream}};
  }

  Queue ordinary_queue_of(u64 stream) {
    require(stream != kTail && stream != kFireAndForget);
    call_->cost = cost_of_call();
    return queue_of(stream);
  }

  u64 add_buffer(const Buffer& buffer, u64 alignment) {
    const u64 start = pool().buffers.allocate(buffer.bytes + alignment);
    require(start != 0, cudaErrorLaunchPendingCountExceeded);
    const u64 address = round_up(start, std::max<u64>(alignment, 1));
    // The compiler does not write the padding between parameters, nor always all of one.
    std::memset(exec::host_pointer(address), 0, buffer.bytes);
    buffers_[address] = buffer;
    return address;
  }
  u64 get_buffer(u64 alignment, u64 bytes) {
    return add_buffer({bytes}, std::clamp<u64>(alignment, 64, 4096));
  }
  u64 get_buffer_for(u64 kernel, Dim3 grid, Dim3 block, u32 shared_bytes) {
    return add_buffer(
        {kernel_at(kernel).kernel->parameter_bytes, kernel, grid, block, shared_bytes}, 64);
  }

  void launch_buffer(u64 address, u64 stream) {
    const auto found = buffers_.find(address);
    require(found != buffers_.end());
    const Buffer buffer = found->second;
    launch(buffer.kernel, address, buffer.grid, buffer.block, buffer.shared_bytes, stream);
  }

  void launch(u64 kernel, u64 address, Dim3 grid, Dim3 block, u32 shared_bytes, u64 stream) {
    const Module::Function& function = kernel_at(kernel);
    // The first version keeps further launches in a pool that grows.
    const bool has_room = call_->is_legacy || has_slot(*call_->grid);
    std::vector<std::byte> bytes(function.kernel->parameter_bytes);
    const auto buffer = buffers_.extract(address);
    require(!buffer.empty() || bytes.empty());
    if (!buffer.empty()) {
      std::copy_n(exec::host_pointer(address), std::min(bytes.size(), buffer.mapped().bytes),
                  bytes.begin());
      pool().buffers.release(address);
    }
    // Few programs check a launch, and one that never ran is hard to notice.
    const auto require_that = [&](bool holds, cudaError_t code, std::string_view reason) {
      if (holds) return;
      log::warning_once(fmt::format("kernel {} was not launched from the GPU: {}",
                                    demangled(function.kernel->symbol), reason));
      throw Refusal{code};
    };
    require_that(has_room, cudaErrorLaunchPendingCountExceeded,
                 "as many launches are pending as cudaLimitDevRuntimePendingLaunchCount allows");
    require_that(!call_->is_legacy || call_->grid->launch.depth + 1 < kLegacyDepth,
                 cudaErrorLaunchMaxDepthExceeded, "grids can be nested only 24 deep");
    std::vector<void*> values;
    for (const exec::Parameter& parameter : function.kernel->parameters)
      values.push_back(&bytes[parameter.offset]);
    std::unique_ptr<exec::Grid> child;
    try {
      child = context_.prepare(function,
                               {.grid = grid,
                                .block = block,
                                .dynamic_shared_bytes = shared_bytes,
                                .carve_out = context_.carve_out_of(function)},
                               values.data());
    } catch (const Error& error) {
      require_that(false, cudaErrorInvalidConfiguration, error.what());
    }
    attach_device_runtime(*child, context_, function);
    add(*call_, queue_of(stream), {.work = device::KernelRun{std::move(child)}});
  }

  u64 take_last_error() {
    const auto error = last_errors_.extract(thread());
    return error.empty() ? cudaSuccess : error.mapped();
  }
  u64 peek_at_last_error() {
    const auto error = last_errors_.find(thread());
    return error == last_errors_.end() ? cudaSuccess : error->second;
  }
  template <const char* (*kDescribe)(cudaError_t)>
  u64 describe_error(cudaError_t code) {
    const char* const text = kDescribe(code);
    u64& copy = pool().texts[text];
    if (copy != 0) return copy;
    const u64 bytes = std::strlen(text) + 1;
    copy = pool().buffers.allocate(bytes);
    if (copy == 0) return 0;
    std::memcpy(exec::host_pointer(copy), text, bytes);
    if (observe::Observer* observer = context_.device.memory().observer)
      observer->on_write({copy, 0, bytes});
    return copy;
  }

  void create(std::set<u64>& all, u64 address) {
    const u64 handle = (++pool().handles << 4) + 0x1000;
    put(address, handle);
    all.insert(handle);
    call_->cost = cost_of_call();
  }
  void destroy(std::set<u64>& all, u64 handle) {
    require(all.erase(handle) != 0);
    call_->cost = cost_of_call();
  }
  void create_stream(u64 address, u32 flags) {
    require(flags <= cudaStreamNonBlocking);
    create(streams_, address);
  }
  void create_event(u64 address, u32 flags) {
    require((flags & cudaEventDisableTiming) != 0);
    create(events_, address);
  }
  void destroy_stream(u64 stream) { destroy(streams_, stream); }
  void destroy_event(u64 event) { destroy(events_, event); }
  void record_event(u64 event, u64 stream) {
    require(events_.contains(event), cudaErrorInvalidResourceHandle);
    record(ordinary_queue_of(stream), event);
  }
  void wait_for_event(u64 stream, u64 event) {
    require(events_.contains(event), cudaErrorInvalidResourceHandle);
    await(ordinary_queue_of(stream), event);
  }

  void allocate(u64 address, u64 bytes) {
    require(address != 0 && bytes != 0);
    context_.has_used_heap = true;
    call_->cost = cost_of_call();
    const u64 block = context_.heap.allocate(bytes);
    put(address, block);
    require(block != 0, cudaErrorMemoryAllocation);
  }
  void release(u64 block) {
    call_->cost = cost_of_call();
    context_.heap.release(block);
  }

  // Only global memory can be named.
  void check(device::Region region, device::Extent extent) const {
    require(extent.height <= 1 || extent.width <= region.pitch, cudaErrorInvalidPitchValue);
    require(context_.device.memory().find(region.address) != nullptr);
  }
  void copy_region(device::Region to, device::Region from, device::Extent extent,
                   cudaMemcpyKind kind, u64 stream) {
    require(kind == cudaMemcpyDeviceToDevice || kind == cudaMemcpyDefault,
            cudaErrorInvalidMemcpyDirection);
    if (extent.is_empty()) return;
    check(to, extent);
    check(from, extent);
    add(*call_, queue_of(stream),
        copy_command(context_.device, context_.device.memory(), to, from, extent,
                     device::Afterwards::kGoesOn));
  }
  void copy(u64 to, u64 from, u64 bytes, cudaMemcpyKind kind, u64 stream) {
    copy_region({to}, {from}, {bytes}, kind, stream);
  }
  void copy_2d(u64 to, u64 to_pitch, u64 from, u64 from_pitch, u64 width, u64 height,
               cudaMemcpyKind kind, u64 stream) {
    copy_region({to, to_pitch}, {from, from_pitch}, {width, height}, kind, stream);
  }
  void copy_3d(cudaMemcpy3DParms how, u64 stream) {
    require(how.srcArray == nullptr && how.dstArray == nullptr);
    copy_region(region_of(how.dstPtr, how.dstPos), region_of(how.srcPtr, how.srcPos),
                {how.extent.width, how.extent.height, how.extent.depth}, how.kind, stream);
  }

  void fill_region(device::Region to, int value, device::Extent extent, u64 stream) {
    if (extent.is_empty()) return;
    check(to, extent);
    const auto byte = static_cast<std::byte>(value);
    if (byte != std::byte{} && !call_->is_legacy) {
      log::warning_once(
          "a kernel's cudaMemsetAsync writes its value here, as the manual says; with CUDA 13.0 an "
          "H200 writes zeros");
    }
    add(*call_, queue_of(stream),
        fill_command(context_.device, context_.device.memory(), to, {&byte, 1}, extent));
  }
  void fill(u64 to, int value, u64 bytes, u64 stream) { fill_region({to}, value, {bytes}, stream); }
  void fill_2d(u64 to, u64 pitch, int value, u64 width, u64 height, u64 stream) {
    fill_region({to, pitch}, value, {width, height}, stream);
  }
  void fill_3d(cudaPitchedPtr to, int value, cudaExtent extent, u64 stream) {
    fill_region(region_of(to), value, {extent.width, extent.height, extent.depth}, stream);
  }

  template <int kValue>
  void get_constant(u64 address) {
    put(address, kValue);
  }
  void get_device(u64 address) { put(address, context_.device.index()); }
  void get_device_count(u64 address) { put(address, device::System::of_process().device_count()); }
  void get_attribute(u64 address, int attribute, int index) {
    put(address, attribute_of(device::System::of_process().device(index), attribute));
  }
  void get_limit(u64 address, cudaLimit limit) { put(address, limit_of(context_, limit)); }
  void get_cache_config(u64 address) { put(address, static_cast<int>(context_.cache_preference)); }
  // The structure has grown, and the program may have the first form.
  void get_function_attributes(u64 address, u64 kernel) {
    put(address, attributes_of(context_, kernel_at(kernel)),
        offsetof(cudaFuncAttributes, clusterDimMustBeSet));
  }
  void get_occupancy(u64 address, u64 kernel, int threads, u64 shared_bytes) {
    const Module::Function& function = kernel_at(kernel);
    put(address, 0);
    put(address, occupancy_of(context_, function, threads, shared_bytes).blocks_per_sm);
  }

  RuntimeCall* call_ = nullptr;                             // that is being answered
  std::map<std::pair<u64, u64>, cudaError_t> last_errors_;  // by thread
  std::map<u64, Buffer> buffers_;
  std::set<u64> streams_;
  std::set<u64> events_;
};

// It is never destroyed, since kernels may run while the process ends.
const Runtime::Handlers& Runtime::handlers() {
  static const auto* const all = new Handlers{
      {"GetParameterBuffer", handler(&Runtime::get_buffer)},
      {"GetParameterBufferV2", handler(&Runtime::get_buffer_for)},
      {"LaunchDevice", handler(&Runtime::launch)},
      {"LaunchDeviceV2", handler(&Runtime::launch_buffer)},
      {"GetLastError", handler(&Runtime::take_last_error)},
      {"PeekAtLastError", handler(&Runtime::peek_at_last_error)},
      {"GetErrorName", handler(&Runtime::describe_error<cudaGetErrorName>)},
      {"GetErrorString", handler(&Runtime::describe_error<cudaGetErrorString>)},
      {"StreamCreateWithFlags", handler(&Runtime::create_stream)},
      {"StreamDestroy", handler(&Runtime::destroy_stream)},
      {"StreamWaitEvent", handler(&Runtime::wait_for_event)},
      {"EventCreateWithFlags", handler(&Runtime::create_event)},
      {"EventRecord", handler(&Runtime::record_event)},
      {"EventRecordWithFlags", handler(&Runtime::record_event)},
      {"EventDestroy", handler(&Runtime::destroy_event)},
      {"Malloc", handler(&Runtime::allocate)},
      {"Free", handler(&Runtime::release)},
      {"MemcpyAsync", handler(&Runtime::copy)},
      {"Memcpy2DAsync", handler(&Runtime::copy_2d)},
      {"Memcpy3DAsync", handler(&Runtime::copy_3d)},
      {"MemsetAsync", handler(&Runtime::fill)},
      {"Memset2DAsync", handler(&Runtime::fill_2d)},
      {"Memset3DAsync", handler(&Runtime::fill_3d)},
      {"GetDevice", handler(&Runtime::get_device)},
      {"GetDeviceCount", handler(&Runtime::get_device_count)},
      {"RuntimeGetVersion", handler(&Runtime::get_constant<kVersion>)},
      {"DeviceGetAttribute", handler(&Runtime::get_attribute)},
      {"DeviceGetLimit", handler(&Runtime::get_limit)},
      {"DeviceGetCacheConfig", handler(&Runtime::get_cache_config)},
      {"DeviceGetSharedMemConfig", handler(&Runtime::get_constant<cudaSharedMemBankSizeFourByte>)},
      {"FuncGetAttributes", handler(&Runtime::get_function_attributes)},
      {"OccupancyMaxActiveBlocksPerMultiprocessor", handler(&Runtime::get_occupancy)},
      {"OccupancyMaxActiveBlocksPerMultiprocessorWithFlags", handler(&Runtime::get_occupancy)},
  };
  return *all;
}

}  // namespace

void attach_device_runtime(exec::Grid& grid, device::Context& context,
                           const Module::Function& function) {
  if (!grid.kernel().calls_runtime) return;
  context.launch_pool.buffers.reserve();
  grid.launch.runtime = std::make_shared<Runtime>(context, *function.module);
}

}  // namespace warpsim::cuda
