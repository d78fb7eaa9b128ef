#include "device/ranges.h"

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "base/system.h"

namespace warpsim::device::ranges {
namespace {

struct Range {
  u64 id;
  std::string name;
  std::thread::id thread{};  // none if it holds for all
  const void* domain = nullptr;
};

struct State {
  std::mutex mutex;
  std::vector<Range> open;
  u64 opened = 0;
};

// Never destroyed: static destructors may still close a range.
State& state() {
  static auto* const state = new State;
  return *state;
}

auto is_in_stack(const void* domain) {
  return [domain, thread = std::this_thread::get_id()](const Range& range) {
    return range.thread == thread && range.domain == domain;
  };
}

// With LD_LIBRARY_PATH alone nothing has told NVTX of the simulator, and it asks only once.
[[gnu::constructor]] void attach_if_needed() {
  for (const char* user : {"WARPSIM_TIME_RANGES", "WARPSIM_STATS", "WARPSIM_TRACE"}) {
    if (std::getenv(user) != nullptr) setenv(kInjectionVariable, injection_library().c_str(), 0);
  }
}

}  // namespace

std::string injection_library() { return installation_root() / "lib" / "libwarpsim-nvtx.so"; }

int push(const void* domain, std::string name) {
  auto& [mutex, open, opened] = state();
  const std::scoped_lock lock(mutex);
  const auto depth = static_cast<int>(std::ranges::count_if(open, is_in_stack(domain)));
  open.push_back({++opened, std::move(name), std::this_thread::get_id(), domain});
  return depth;
}

int pop(const void* domain) {
  auto& [mutex, open, opened] = state();
  const std::scoped_lock lock(mutex);
  const auto last = std::find_if(open.rbegin(), open.rend(), is_in_stack(domain));
  if (last == open.rend()) return -1;
  open.erase(std::prev(last.base()));
  return static_cast<int>(std::ranges::count_if(open, is_in_stack(domain)));
}

u64 start(std::string name) {
  auto& [mutex, open, opened] = state();
  const std::scoped_lock lock(mutex);
  return open.emplace_back(Range{++opened, std::move(name)}).id;
}

void end(u64 id) {
  const std::scoped_lock lock(state().mutex);
  std::erase_if(state().open, [id](const Range& range) {
    return range.id == id && range.thread == std::thread::id();
  });
}

Open open() {
  const std::scoped_lock lock(state().mutex);
  Open own;
  for (const Range& range : state().open) {
    if (range.thread != std::thread::id() && range.thread != std::this_thread::get_id()) continue;
    own.names.push_back(range.name);
    own.ids.push_back(range.id);
  }
  return own;
}

}  // namespace warpsim::device::ranges
