// With either sanitizer: the host touches a GPU's memory. Here that is the host's own, so its pages
// are closed whenever the simulator rests, and the touch faults as it does on hardware.
#include <sys/mman.h>

#include <chrono>
#include <csignal>
#include <utility>

#include "base/output_file.h"
#include "device/address_space.h"
#include "device/observers.h"
#include "observe/sanitizer/allocations.h"
#include "observe/sanitizer/host_place.h"

namespace warpsim::observe {
namespace {

using Clock = std::chrono::steady_clock;

constexpr u64 kPage = exec::PageTable::kPageBytes;
// Closing and opening take system calls, which may outweigh a program's many short calls of the
// API. Past the allowance, they get a share of the time; more after a wait, where results are read.
constexpr std::chrono::milliseconds kAllowance{50};
constexpr double kShare = 0.1;
constexpr double kShareAfterWait = 0.5;

class HostAccess;
HostAccess* guard = nullptr;  // for the signal handler

class HostAccess : public Observer {
 public:
  explicit HostAccess(const Setup& setup) : memory_(setup.memory) { guard = this; }
  ~HostAccess() override {
    if (has_handler_) sigaction(SIGSEGV, &earlier_handler_, nullptr);
  }

  void on_allocate(const device::Allocation& allocation) override {
    if (!is_guarded(allocation)) return;
    Pages& pages = pages_[allocation.address / kPage * kPage];
    pages.end = std::max(pages.end, round_up(allocation.address + allocation.bytes, kPage));
    ++pages.allocations;
    if (std::exchange(has_handler_, true)) return;
    struct sigaction action {};
    action.sa_sigaction = [](int, siginfo_t* info, void* state) { guard->handle(*info, state); };
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGSEGV, &action, &earlier_handler_);
  }

  void on_release(const device::Allocation& allocation) override {
    const u64 start = allocation.address / kPage * kPage;
    if (is_guarded(allocation) && --pages_.at(start).allocations == 0) pages_.erase(start);
  }

  void on_wake() override {
    if (std::exchange(is_closed_, false)) protect(PROT_READ | PROT_WRITE);
  }

  void on_rest(bool has_waited) override {
    if (is_closed_ || pages_.empty() ||
        spent_ > kAllowance + (Clock::now() - started_) * (has_waited ? kShareAfterWait : kShare))
      return;
    is_closed_ = true;
    protect(PROT_NONE);
  }

 private:
  struct Pages {
    u64 end = 0;
    u32 allocations = 0;
  };

  // OpenCL lets the host map its buffers.
  [[nodiscard]] bool is_guarded(const device::Allocation& allocation) const {
    return allocation.kind == device::MemoryKind::kDevice && allocation.is_tied() &&
           !memory_.is_restored();
  }

  void protect(int rights) {
    const Clock::time_point start = Clock::now();
    for (const auto& [address, pages] : pages_)
      mprotect(exec::host_pointer(address), pages.end - address, rights);
    spent_ += Clock::now() - start;
  }

  void handle(siginfo_t& info, void* state) const {
    const u64 address = exec::address_of(info.si_addr);
    const auto above = pages_.upper_bound(address);
    if (above == pages_.begin() || address >= std::prev(above)->second.end) {
      if ((earlier_handler_.sa_flags & SA_SIGINFO) != 0)
        return earlier_handler_.sa_sigaction(SIGSEGV, &info, state);
      // The signal comes again, to whatever had it before.
      sigaction(SIGSEGV, &earlier_handler_, nullptr);
      if (info.si_code <= 0) std::raise(SIGSEGV);
      return;
    }
    const device::Allocation* allocation = memory_.find(address);
    const HostFault fault = HostFault::of(*static_cast<const ucontext_t*>(state));
    end_failed_run(fmt::format(
        "host access: the program itself, {}\n  {} at global address {:#x}{}\n"
        "  to mend it: on hardware this crashes; use cudaMemcpy, or allocate with "
        "cudaMallocManaged",
        fault.place, fault.writes ? "write" : "read", address,
        allocation != nullptr ? ", " + Allocations::Entry{*allocation}.place_of(address) : ""));
  }

  const device::AddressSpace& memory_;
  std::map<u64, Pages> pages_;  // Small allocations share theirs.
  bool is_closed_ = false;
  bool has_handler_ = false;
  struct sigaction earlier_handler_ {};
  const Clock::time_point started_ = Clock::now();
  Clock::duration spent_{};
};

const Plugin kPlugin{"host_access", std::type_identity<HostAccess>{}};

}  // namespace
}  // namespace warpsim::observe
