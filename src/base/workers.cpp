#include "base/workers.h"

#include <sched.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <system_error>

namespace warpsim {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

// About what it costs to put a thread to sleep and wake it.
constexpr auto kWakeUp = 40us;

std::atomic<s64> own_threads;

// The next round often comes within moments, so it looks for that long before it sleeps.
u32 await_change(const std::atomic<u32>& value, u32 old) {
  for (const auto until = Clock::now() + kWakeUp; value == old && Clock::now() < until;) {
  }
  value.wait(old);
  return value;
}

}  // namespace

u32 usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

u32 program_threads() {
  std::error_code ignored;
  const std::filesystem::directory_iterator tasks("/proc/self/task", ignored);
  return std::max<s64>(std::distance(tasks, {}) - own_threads, 1);
}

std::thread start_thread(std::function<void()> body) {
  struct SignalsBlocked {
    SignalsBlocked() {
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_SETMASK, &all, &before);
    }
    SignalsBlocked(const SignalsBlocked&) = delete;
    ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
    sigset_t before{};
  } const blocked;
  std::thread thread([body = std::move(body)] {
    body();
    --own_threads;
  });
  ++own_threads;
  return thread;
}

Workers::~Workers() {
  is_closing_ = true;
  ++round_;
  round_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

Workers::Seconds Workers::for_each(u32 tasks, Seconds expected, const Work& work) {
  if (tasks == 0) return {};
  work_ = &work;
  invited_ = std::clamp<double>(expected / kWakeUp, 1, std::min(tasks, count()));
  for (u32 i = 0; i < invited_; ++i) {
    shares_[i].next.store(u64{tasks} * i / invited_, std::memory_order_relaxed);
    shares_[i].end = u64{tasks} * (i + 1) / invited_;
    shares_[i].total = shares_[i].longest = {};
  }
  if (invited_ > 1) invite(invited_);
  take_part(0);
  for (u32 busy = invited_ > 1 ? door_ &= ~kOpen : 0; busy != 0;) busy = await_change(door_, busy);

  Seconds total{};
  Seconds longest{};
  for (u32 i = 0; i < invited_; ++i) {
    total += shares_[i].total;
    longest = std::max(longest, shares_[i].longest);
  }
  divisible_ += total - longest;
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  return total;
}

void Workers::invite(u32 threads) {
  try {
    while (threads_.size() + 1 < threads)
      threads_.push_back(start_thread([this, thread = threads_.size() + 1] { serve(thread); }));
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer do the same work
  }
  door_ = kOpen;
  ++round_;
  round_.notify_all();
}

void Workers::serve(u32 thread) {
  for (u32 seen = round_; !is_closing_; seen = round_) {
    u32 door = door_;
    while (door >= kOpen && !door_.compare_exchange_weak(door, door + 1)) {
    }
    const bool is_invited = door >= kOpen && thread < invited_;
    if (is_invited) take_part(thread);
    if (door >= kOpen && --door_ == 0) door_.notify_one();
    if (is_invited) await_change(round_, seen);
    round_.wait(seen);
  }
}

void Workers::take_part(u32 thread) {
  Share& own = shares_[thread];
  auto started = Clock::now();
  for (u32 i = 0; i < invited_; ++i) {
    Share& share = shares_[(thread + i) % invited_];
    for (u32 task = share.next++; task < share.end; task = share.next++) {
      try {
        (*work_)(task, thread);
      } catch (...) {
        const std::scoped_lock lock(mutex_);
        failure_ = std::current_exception();
      }
      const auto now = Clock::now();
      const Seconds taken = now - std::exchange(started, now);
      own.total += taken;
      own.longest = std::max(own.longest, taken);
    }
  }
}

}  // namespace warpsim
