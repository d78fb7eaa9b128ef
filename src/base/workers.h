// Host threads that share out independent tasks. They start when first needed, and sleep when idle.
#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "base/types.h"

namespace warpsim {

// How many cores this process may run on.
u32 usable_cores();

// How many threads of this process are not the simulator's.
u32 program_threads();

// The program's signals must go to the program's threads, so this one takes none.
std::thread start_thread(std::function<void()> body);

class Workers {
 public:
  using Seconds = std::chrono::duration<double>;
  // `work(task, thread)`; the caller's thread is number 0.
  using Work = std::function<void(u32, u32)>;

  // The caller's thread is one of them.
  explicit Workers(u32 count) : shares_(count) {}
  Workers(const Workers&) = delete;
  ~Workers();

  [[nodiscard]] u32 count() const { return shares_.size(); }

  // Does all tasks and returns the sum of their times. If `expected`, a guess at that sum, is too
  // small to pay for waking a thread, the caller does them alone.
  Seconds for_each(u32 tasks, Seconds expected, const Work& work);

  // Since the last call, the time that more threads could have saved: all but each round's longest
  // task.
  Seconds take_divisible() { return std::exchange(divisible_, {}); }

 private:
  // A thread starts on the same tasks each time, since their data is in its cache, and then helps.
  struct alignas(64) Share {
    std::atomic<u32> next = 0;
    u32 end = 0;
    Seconds total{};
    Seconds longest{};
  };

  static constexpr u32 kOpen = 1U << 31;

  void invite(u32 threads);
  void serve(u32 thread);
  void take_part(u32 thread);

  std::vector<Share> shares_;
  std::vector<std::thread> threads_;
  const Work* work_ = nullptr;
  u32 invited_ = 1;
  Seconds divisible_{};

  std::atomic<u32> round_ = 0;
  // kOpen, and how many threads are at work. One that wakes late finds it shut, so none is awaited
  // that has not begun.
  std::atomic<u32> door_ = 0;
  std::atomic<bool> is_closing_ = false;
  std::mutex mutex_;
  std::exception_ptr failure_;
};

}  // namespace warpsim
