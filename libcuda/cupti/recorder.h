// Makes CUPTI's activity records. Calls have the host's own times, like all else in a profile. Work
// on the GPU lasts its simulated time, and starts when it was asked for or its stream was free.
#pragma once

#include <cupti.h>

#include <map>
#include <mutex>
#include <set>
#include "cupti/buffers.h"
#include "device/activity.h"
#include "observe/trace/api_names.h"

namespace warpsim::cupti {

// 0 for a kind that is not recorded.
std::size_t bytes_of_record(CUpti_ActivityKind kind);

class Recorder : public device::ActivityListener {
 public:
  static Recorder& of_process();

  void enable(CUpti_ActivityKind kind, bool is_on);
  void enable_call(CUpti_ActivityKind api, CUpti_CallbackId call, bool is_on);
  void disable_all();
  void set_clock(CUpti_TimestampCallbackFunc clock);
  u64 now();
  // All that are complete.
  std::vector<Record> take();

  // The calling thread's, the innermost last.
  static std::map<CUpti_ExternalCorrelationKind, std::vector<u64>>& external_ids();

  u32 on_call_start() override;
  void on_call_end(u32 call) override;
  void on_work(const device::Command& command, const device::Stream& stream,
               Time duration) override;

  Buffers buffers;

 private:
  struct Work {
    Record record;
    Time duration;
  };

  [[nodiscard]] u64 read_clock() const;
  [[nodiscard]] Record record_of(const exec::Grid& grid);

  std::mutex mutex_;
  std::set<CUpti_ActivityKind> kinds_;
  std::set<std::pair<CUpti_ActivityKind, CUpti_CallbackId>> silenced_;
  observe::ApiNames names_{"libwarpsim-cuda"};
  std::set<std::string> symbols_;  // that records point to

  // A clock of the program's has ticks of any length, which shows only as it runs.
  CUpti_TimestampCallbackFunc clock_ = nullptr;
  u64 first_tick_ = 0;
  std::chrono::steady_clock::time_point first_time_;

  std::vector<u64> call_starts_{0};  // by number
  std::vector<Record> calls_;
  std::vector<Work> work_;
  std::map<std::pair<u32, u32>, u64> stream_ends_;
};

}  // namespace warpsim::cupti
