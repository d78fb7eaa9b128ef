// `--trace`: API calls, the streams' copies and kernels, blocks on SMs, and counters, in simulated
// time.
#include <unistd.h>

#include <mutex>

#include "base/log.h"
#include "base/text.h"
#include "config/gpu.h"
#include "device/device.h"
#include "device/observers.h"
#include "exec/block.h"
#include "observe/trace/api_names.h"
#include "observe/trace/range_stacks.h"
#include "observe/trace/trace_file.h"
#include "report/summary.h"

namespace warpsim::observe {
namespace {

using Track = TraceFile::Track;

const config::Option<Bytes> kSize{
    "trace.size", "64MiB", {16 * kKiB, 2 * kGiB}, "The most that --trace writes"};

// As the file fills, the details go first, so that kernels and copies last longest.
constexpr double kRoomForBlocks = 0.4;
constexpr double kRoomForCounters = 0.5;
constexpr double kRoomForCalls = 0.75;
constexpr std::size_t kMostBlocksOfKernel = 20000;

// Tracks need numbers that no real process or thread has.
constexpr u64 kMostIds = 1 << 22;
constexpr u64 kSlotsPerSm = 256;
constexpr u64 kFirstRangeRow = 256;  // of a stream, after those of its branches

std::string name_of(u64 stream) {
  return stream == 0 ? "default stream" : fmt::format("stream {}", stream);
}

std::string json_of(Dim3 size) { return fmt::format("\"{},{},{}\"", size.x, size.y, size.z); }

class Trace : public Observer {
 public:
  explicit Trace(const Setup& setup)
      : file_(setup.settings.trace_file, setup.config[kSize].count), memory_(setup.memory) {
    needs_profiles = allows_threads = true;
    file_.name_process(process_, fmt::format("Host: {}", program_invocation_short_name));
    file_.flush();
  }

  void on_call(Time start, Time end) override {
    transfer_bytes_ = 0;  // of writes that were no transfer
    if (!has_room(kRoomForCalls, "API calls")) return;
    const std::string_view name = api_names_.current();
    if (name.empty() || (name == "API call" && start == end)) return;
    const Track track{process_, static_cast<u64>(gettid())};
    add_slice(track, "API calls", "api", name, start, end);
  }

  void on_write(const Write& write) override {
    const auto side = [this](u64 address) {
      const device::Allocation* allocation = memory_.find(address);
      return allocation != nullptr && !allocation->is_on_host() ? "device" : "host";
    };
    if (transfer_bytes_ == 0) {
      transfer_ =
          write.from == 0 ? "fill" : fmt::format("copy {} to {}", side(write.from), side(write.to));
    }
    transfer_bytes_ += write.bytes;
  }

  void on_transfer(const Queue& queue, Time start, Time end) override {
    const u64 bytes = std::exchange(transfer_bytes_, 0);
    // Only a prefetch writes nothing.
    if (bytes == 0) {
      add_to_stream(queue, "transfer", "prefetch of managed memory", start, end, {});
    } else {
      add_to_stream(queue, "transfer", transfer_, start, end, fmt::format(R"("bytes":{})", bytes));
    }
  }

  void on_residency(const exec::Block& block, Cycle start, Cycle end) override {
    if (block.index() < kMostBlocksOfKernel) {
      const std::scoped_lock lock(stays_mutex_);
      stays_[&block.grid()].push_back({block.id(), block.index(), block.sm(), start, end});
    } else {
      log::warning_once(
          fmt::format("the trace has only the first {} blocks of a kernel", kMostBlocksOfKernel));
    }
  }

  void on_kernel_end(const exec::Grid& grid, const Queue& queue) override {
    constexpr std::size_t kLongestName = 200;
    const std::string name = demangled(grid.kernel().symbol).substr(0, kLongestName);
    const exec::Frequency& clock = queue.device.frequency();
    const std::string of_stream = add_to_stream(
        queue, "kernel", name, clock.time_at(grid.start), clock.time_at(grid.end),
        fmt::format(R"("launch":{},"grid":{},"block":{},"cycles":{},"registers":{}{}{}{})",
                    grid.launch.id, json_of(grid.launch.grid), json_of(grid.launch.block),
                    (grid.end - grid.start).count, grid.kernel().registers_per_thread,
                    timed_arguments(grid, queue.device),
                    grid.estimate ? R"(,"estimated":true)" : "",
                    grid.launch.parent ? fmt::format(R"(,"parent":{})", *grid.launch.parent) : ""));
    ranges_.add({process_of(queue.device, false), queue.stream}, grid.launch,
                clock.time_at(grid.start), clock.time_at(grid.end));
    if (grid.profile && has_room(kRoomForCounters, "counters"))
      add_counters(grid, queue, of_stream);
    const std::scoped_lock lock(stays_mutex_);
    add_blocks(name.substr(0, std::min<std::size_t>(name.find('('), 40)), stays_[&grid],
               queue.device);
    stays_.erase(&grid);
    file_.flush();
  }

  bool on_exit() override {
    ranges_.close_all();
    file_.flush();
    return true;
  }

 private:
  static std::string timed_arguments(const exec::Grid& grid, const device::Device& device) {
    if (!grid.is_timed || grid.duration == Time{}) return {};
    return fmt::format(R"(,"energy_joules":{:.6g},"power_watts":{:.1f},"bottleneck":"{}")",
                       grid.energy.joules(), grid.energy.joules() / seconds_of(grid.duration),
                       report::bottleneck_of(grid, device.config()));
  }

  // Each domain's dynamic energy is spread as the work that the samples show of it.
  static double watts_between(const exec::Profile::Sample& from, const exec::Profile::Sample& to,
                              double seconds, const exec::Grid& grid) {
    using Sample = exec::Profile::Sample;
    const Sample& last = grid.profile->samples().back();
    double watts = 0;
    for (const EnergyBreakdown::Part& part : grid.energy.parts) {
      const u64 Sample::*work = part.domain == Domain::kDram ? &Sample::dram_bytes
                                : part.domain == Domain::kSm ? &Sample::issued
                                                             : &Sample::l2_sectors;
      watts += part.is_dynamic && last.*work != 0
                   ? part.joules * static_cast<double>(to.*work - from.*work) /
                         static_cast<double>(last.*work) / seconds
                   : part.joules / seconds_of(grid.duration);
    }
    return watts;
  }

  struct Stay {
    Dim3 block;
    u64 index;
    u32 sm;
    Cycle start;
    Cycle end;
  };

  bool has_room(double share, std::string_view what) const {
    if (file_.fullness() < share) return true;
    log::warning_once(
        fmt::format("to stay within trace.size, the trace leaves out later {}", what));
    return false;
  }

  // Each device is two processes: its streams, and its SMs.
  u64 process_of(const device::Device& device, bool of_sms) {
    const u64 process = process_ + kMostIds * (1 + 2 * u64{device.index()} + (of_sms ? 1 : 0));
    if (processes_.insert(process).second) {
      file_.name_process(process,
                         fmt::format("GPU {}: {}", device.index(),
                                     of_sms ? "blocks on SMs" : device.config()[gpu::kName]));
    }
    return process;
  }

  // The slices of a track must not overlap, as rounding to cycles could make them.
  void add_slice(Track track, std::string_view track_name, std::string_view category,
                 std::string_view name, Time start, Time end, std::string_view arguments = {}) {
    const auto [last, is_new] = ends_.try_emplace({track.process, track.thread});
    if (is_new) file_.name_thread(track, track_name);
    start = std::max(start, last->second);
    last->second = std::max(start, end);
    file_.add_slice(track, category, name, start, last->second, arguments);
  }

  // A graph's branches run side by side in one stream, so each takes the first row that is free.
  // Returns what tells that row from the others.
  std::string add_to_stream(const Queue& queue, std::string_view category, std::string_view name,
                            Time start, Time end, std::string_view arguments) {
    constexpr Time kRounding = std::chrono::nanoseconds(2);
    Track track{process_of(queue.device, false), kMostIds + queue.stream};
    u32 branch = 1;
    for (; !is_free(track, start + kRounding); ++branch) track.thread += kMostIds;
    const std::string of_branch = branch == 1 ? "" : fmt::format(", branch {}", branch);
    add_slice(track, name_of(queue.stream) + of_branch, category, name, start, end, arguments);
    return (queue.stream == 0 ? "" : fmt::format(", stream {}", queue.stream)) + of_branch;
  }

  void add_range(RangeStacks::Queue queue, u32 depth, const RangeStacks::Range& range) {
    const auto [process, stream] = queue;
    add_slice({process, kMostIds * (kFirstRangeRow + depth) + stream},
              fmt::format("{}, NVTX level {}", name_of(stream), depth + 1), "nvtx", range.name,
              range.start, range.end);
  }

  [[nodiscard]] bool is_free(Track track, Time from) const {
    const auto last = ends_.find({track.process, track.thread});
    return last == ends_.end() || last->second <= from;
  }

  void add_blocks(std::string_view name, std::vector<Stay>& stays, const device::Device& device) {
    std::ranges::sort(stays, {},
                      [](const Stay& stay) { return std::pair(stay.start, stay.index); });
    for (const Stay& stay : stays) {
      if (!has_room(kRoomForBlocks, "blocks")) return;
      const Time start = device.frequency().time_at(stay.start);
      Track track{process_of(device, true), 2 * kMostIds + stay.sm * kSlotsPerSm};
      while ((track.thread + 1) % kSlotsPerSm != 0 && !is_free(track, start)) ++track.thread;
      add_slice(track, fmt::format("SM {:03}, slot {:02}", stay.sm, track.thread % kSlotsPerSm),
                "block", name, start, device.frequency().time_at(stay.end),
                R"("block":)" + json_of(stay.block));
    }
  }

  void add_counters(const exec::Grid& grid, const Queue& queue, const std::string& of_stream) {
    const exec::Frequency& clock = queue.device.frequency();
    const auto add = [&](Cycle at, const std::array<double, 5>& values) {
      static constexpr const char* kNames[] = {"resident blocks", "instructions a cycle", "L2 GB/s",
                                               "DRAM GB/s", "watts"};
      for (std::size_t i = 0; i < values.size(); ++i) {
        file_.add_count(process_of(queue.device, false), kNames[i] + of_stream, clock.time_at(at),
                        values[i]);
      }
    };
    const std::vector<exec::Profile::Sample>& samples = grid.profile->samples();
    for (std::size_t i = 1; i < samples.size() && samples[i - 1].at < grid.end; ++i) {
      const exec::Profile::Sample& from = samples[i - 1];
      const exec::Profile::Sample& to = samples[i];
      const std::chrono::duration<double, std::nano> span =
          clock.time_at(to.at) - clock.time_at(from.at);
      const auto more = [&](u64 exec::Profile::Sample::*total) {
        return static_cast<double>(to.*total - from.*total);
      };
      add(from.at,
          {static_cast<double>(from.blocks),
           more(&exec::Profile::Sample::issued) / static_cast<double>((to.at - from.at).count),
           more(&exec::Profile::Sample::l2_sectors) * exec::kSectorBytes / span.count(),
           more(&exec::Profile::Sample::dram_bytes) / span.count(),
           watts_between(from, to, 1e-9 * span.count(), grid)});
    }
    add(grid.end, {});
  }

  TraceFile file_;
  const device::AddressSpace& memory_;
  const u64 process_ = getpid();
  ApiNames api_names_;
  std::set<u64> processes_;
  std::map<std::pair<u64, u64>, Time> ends_;  // of each track's last slice
  std::mutex stays_mutex_;
  std::map<const exec::Grid*, std::vector<Stay>> stays_;
  RangeStacks ranges_{std::bind_front(&Trace::add_range, this)};
  std::string transfer_;
  u64 transfer_bytes_ = 0;
};

const Plugin kPlugin{"trace", std::type_identity<Trace>{}};

}  // namespace
}  // namespace warpsim::observe
