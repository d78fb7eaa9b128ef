#include "cupti/recorder.h"

#include <unistd.h>

#include <unordered_map>
#include <utility>

#include "device/system.h"

namespace warpsim::cupti {
namespace {

using Numbers = std::unordered_map<std::string_view, CUpti_CallbackId>;

constexpr u32 kFirstStream = 7;  // NVIDIA's number for the default stream

// CUPTI_ACTIVITY_KIND_INVALID for a function that CUPTI does not know.
std::pair<CUpti_ActivityKind, CUpti_CallbackId> identify(std::string_view name) {
  static const auto* const runtime = new Numbers{
#include "runtime_calls.inc"
  };
  static const auto* const driver = new Numbers{
#include "driver_calls.inc"
  };
  name = name.substr(0, std::min(name.find("_cuda1"), name.find("_v1")));
  if (runtime->contains(name)) return {CUPTI_ACTIVITY_KIND_RUNTIME, runtime->at(name)};
  if (driver->contains(name)) return {CUPTI_ACTIVITY_KIND_DRIVER, driver->at(name)};
  return {CUPTI_ACTIVITY_KIND_INVALID, 0};
}

CUpti_ActivityMemoryKind kind_at(u64 address) {
  const device::Allocation* allocation = device::System::of_process().memory().find(address);
  if (allocation == nullptr) return CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE;
  if (allocation->kind == device::MemoryKind::kManaged) return CUPTI_ACTIVITY_MEMORY_KIND_MANAGED;
  return allocation->is_on_host() ? CUPTI_ACTIVITY_MEMORY_KIND_PINNED
                                  : CUPTI_ACTIVITY_MEMORY_KIND_DEVICE;
}

Record record_of_transfer(const device::Transfer::Traffic& traffic) {
  const u8 to = kind_at(traffic.to);
  if (traffic.from == 0)
    return CUpti_ActivityMemset4{.kind = CUPTI_ACTIVITY_KIND_MEMSET,
                                 .value = traffic.pattern,
                                 .bytes = traffic.bytes,
                                 .memoryKind = to};
  const u8 from = kind_at(traffic.from);
  constexpr u8 kWays[2][2] = {{CUPTI_ACTIVITY_MEMCPY_KIND_HTOH, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD},
                              {CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, CUPTI_ACTIVITY_MEMCPY_KIND_DTOD}};
  return CUpti_ActivityMemcpy6{
      .kind = CUPTI_ACTIVITY_KIND_MEMCPY,
      .copyKind =
          kWays[from >= CUPTI_ACTIVITY_MEMORY_KIND_DEVICE][to >= CUPTI_ACTIVITY_MEMORY_KIND_DEVICE],
      .srcKind = from,
      .dstKind = to,
      .bytes = traffic.bytes,
      .copyCount = 1};
}

// Visits a record of work on the GPU.
template <class Visit>
void with_work(Record& record, Visit visit) {
  std::visit(
      [&](auto& each) {
        if constexpr (requires { each.streamId; }) visit(each);
      },
      record);
}

}  // namespace

std::size_t bytes_of_record(CUpti_ActivityKind kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_KIND_KERNEL:
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      return sizeof(CUpti_ActivityKernel10);
    case CUPTI_ACTIVITY_KIND_MEMCPY:
      return sizeof(CUpti_ActivityMemcpy6);
    case CUPTI_ACTIVITY_KIND_MEMSET:
      return sizeof(CUpti_ActivityMemset4);
    case CUPTI_ACTIVITY_KIND_RUNTIME:
    case CUPTI_ACTIVITY_KIND_DRIVER:
      return sizeof(CUpti_ActivityAPI);
    case CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION:
      return sizeof(CUpti_ActivityExternalCorrelation);
    default:
      return 0;
  }
}

Recorder& Recorder::of_process() {
  // Never destroyed: profilers flush from their exit handlers.
  static auto* const recorder = new Recorder;
  return *recorder;
}

std::map<CUpti_ExternalCorrelationKind, std::vector<u64>>& Recorder::external_ids() {
  // Calls may come after the thread's destructors have run.
  thread_local auto* const ids = new std::map<CUpti_ExternalCorrelationKind, std::vector<u64>>;
  return *ids;
}

void Recorder::enable(CUpti_ActivityKind kind, bool is_on) {
  const std::scoped_lock lock(mutex_);
  is_on ? static_cast<void>(kinds_.insert(kind)) : static_cast<void>(kinds_.erase(kind));
  current() = kinds_.empty() ? nullptr : this;
}

void Recorder::enable_call(CUpti_ActivityKind api, CUpti_CallbackId call, bool is_on) {
  const std::scoped_lock lock(mutex_);
  is_on ? static_cast<void>(silenced_.erase({api, call}))
        : static_cast<void>(silenced_.emplace(api, call));
}

void Recorder::disable_all() {
  const std::scoped_lock lock(mutex_);
  kinds_.clear();
  current() = nullptr;
}

void Recorder::set_clock(CUpti_TimestampCallbackFunc clock) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(clock_, clock) == clock) return;
  first_tick_ = read_clock();
  first_time_ = std::chrono::steady_clock::now();
  stream_ends_.clear();
}

u64 Recorder::read_clock() const {
  return clock_ != nullptr
             ? clock_()
             : std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch())
                   .count();
}

u64 Recorder::now() {
  const std::scoped_lock lock(mutex_);
  return read_clock();
}

u32 Recorder::on_call_start() {
  buffers.reserve();
  const std::scoped_lock lock(mutex_);
  call_starts_.push_back(read_clock());
  return call_starts_.size() - 1;
}

void Recorder::on_call_end(u32 call) {
  const std::scoped_lock lock(mutex_);
  const auto [api, number] = identify(names_.current());
  if (!kinds_.contains(api) || silenced_.contains({api, number})) return;
  for (const auto& [kind, ids] : external_ids()) {
    if (!ids.empty() && kinds_.contains(CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION))
      calls_.emplace_back(CUpti_ActivityExternalCorrelation{
          CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION, kind, ids.back(), call});
  }
  calls_.emplace_back(CUpti_ActivityAPI{api, number, call_starts_[call], read_clock(),
                                        static_cast<u32>(getpid()),
                                        static_cast<u32>(pthread_self()), call});
}

Record Recorder::record_of(const exec::Grid& grid) {
  const exec::Launch& launch = grid.launch;
  CUpti_ActivityKernel10 record{};
  record.kind = kinds_.contains(CUPTI_ACTIVITY_KIND_KERNEL) ? CUPTI_ACTIVITY_KIND_KERNEL
                                                            : CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  record.name = symbols_.insert(grid.kernel().symbol).first->c_str();
  record.gridId = launch.id + 1;
  record.registersPerThread = grid.kernel().registers_per_thread;
  record.staticSharedMemory = grid.kernel().static_shared_bytes;
  record.dynamicSharedMemory = launch.dynamic_shared_bytes;
  record.gridX = launch.grid.x, record.gridY = launch.grid.y, record.gridZ = launch.grid.z;
  record.blockX = launch.block.x, record.blockY = launch.block.y, record.blockZ = launch.block.z;
  if (launch.is_cluster_explicit)
    record.clusterX = launch.cluster.x, record.clusterY = launch.cluster.y,
    record.clusterZ = launch.cluster.z;
  return record;
}

void Recorder::on_work(const device::Command& command, const device::Stream& stream,
                       Time duration) {
  const std::scoped_lock lock(mutex_);
  // Work that was asked for before the profile began is no part of it.
  if (command.cause == 0) return;
  Record record = command.grid() != nullptr
                      ? record_of(*command.grid())
                      : record_of_transfer(std::get<device::Transfer>(command.work).traffic);
  with_work(record, [&](auto& work) {
    work.deviceId = stream.device.index();
    work.contextId = stream.device.index() + 1;
    work.streamId = kFirstStream + stream.id;
    work.correlationId = command.cause;
    if (kinds_.contains(work.kind)) work_.push_back({work, duration});
  });
}

std::vector<Record> Recorder::take() {
  const std::scoped_lock lock(mutex_);
  using Nanoseconds = std::chrono::duration<double, std::nano>;
  const double ticks_per_nanosecond =
      clock_ == nullptr ? 1
                        : static_cast<double>(read_clock() - first_tick_) /
                              Nanoseconds(std::chrono::steady_clock::now() - first_time_).count();
  std::vector<Record> records = std::exchange(calls_, {});
  for (Work& each : std::exchange(work_, {})) {
    with_work(each.record, [&](auto& work) {
      u64& stream_end = stream_ends_[{u32{work.deviceId}, u32{work.streamId}}];
      work.start = std::max(call_starts_[work.correlationId] + 1, stream_end);
      work.end = stream_end =
          work.start + std::llround(Nanoseconds(each.duration).count() * ticks_per_nanosecond);
    });
    records.push_back(each.record);
  }
  return records;
}

}  // namespace warpsim::cupti
