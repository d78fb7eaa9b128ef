#include "device/spin_detector.h"

#include <map>

#include "base/log.h"
#include "device/spin_watch.h"
#include "exec/block.h"

namespace warpsim::device {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

const config::Option<double> kPatience{
    "host.deadlock_seconds",
    "3",
    {0, 1e9},
    "Wall time for which all warps may spin, with nothing changing, before the kernel fails; 0 for "
    "ever"};

constexpr auto kBetweenLooks = 250ms;
constexpr auto kLongestRest = 4s;
constexpr std::size_t kMostBlocksShown = 4;

// Grows whenever a block starts or a warp ends.
u64 progress_of(const std::vector<exec::Block*>& blocks) {
  u64 sum = 0;
  for (const exec::Block* block : blocks) {
    const exec::Grid& grid = block->grid();
    sum +=
        grid.launch.id + grid.blocks_started + grid.blocks_finished + std::popcount(~block->live());
  }
  return sum;
}

std::string explain(const std::vector<exec::Block*>& blocks) {
  std::string text = "deadlock: every warp waits, and nothing changes";
  for (std::size_t i = 0; i < std::min(blocks.size(), kMostBlocksShown); ++i)
    text += "\nin " + blocks[i]->waits();
  if (blocks.size() > kMostBlocksShown)
    text += fmt::format("\nand in {} more blocks", blocks.size() - kMostBlocksShown);
  const exec::Grid& grid = blocks[0]->grid();
  if (grid.has_blocks_to_start()) {
    text += fmt::format("\n{} blocks cannot start until these make room",
                        grid.launch.grid.volume() - grid.blocks_started);
  }
  return text;
}

}  // namespace

struct SpinDetector::Suspicion {
  enum class State { kWrong, kOpen, kProven };

  struct Suspect {
    std::shared_ptr<SpinWatch> watch;
    u64 executed;  // these two at the last look
    u64 turns = 0;
  };

  Suspicion(const std::vector<exec::Block*>& blocks, Time host_now)
      : progress(progress_of(blocks)), host_now(host_now) {
    for (exec::Block* block : blocks) {
      for (const u32 index : exec::SetBits(block->live())) {
        exec::Warp& warp = block->warp(index);
        const auto watch = std::make_shared<SpinWatch>();
        warp.watch = watch;
        suspects[&warp] = {watch, warp.executed().by_warps};
      }
    }
  }

  State examine(const std::vector<exec::Block*>& blocks) {
    if (progress_of(blocks) != progress) return State::kWrong;
    State state = State::kProven;
    for (const exec::Block* block : blocks) {
      for (const u32 index : exec::SetBits(block->live())) {
        const exec::Warp& warp = block->warp(index);
        Suspect& suspect = suspects[&warp];
        if (!warp.watch || warp.watch != suspect.watch) return State::kWrong;
        const u64 executed = warp.executed().by_warps;
        const bool has_run = std::exchange(suspect.executed, executed) != executed;
        const u64 turns = suspect.watch->turns();
        if (std::exchange(suspect.turns, turns) == 0 && turns == 0 && has_run) return State::kWrong;
        const bool is_held = block->is_blocked(warp) ||
                             warp.groups().running().state == exec::LaneGroup::State::kWaiting;
        if (!suspect.watch->spins() && (has_run || !is_held)) state = State::kOpen;
      }
    }
    return state;
  }

  // Whether a thread of the host, or another process, could write what a warp polls. A thread that
  // is not waiting for the GPU can reach all of its memory by a copy.
  [[nodiscard]] bool may_be_ended_outside(const AddressSpace& memory, bool has_free_threads) const {
    if (memory.is_restored()) return false;
    for (const auto& [warp, suspect] : suspects) {
      for (const auto& [where, poll] : suspect.watch->polls) {
        const Allocation* allocation = poll.is_shared ? nullptr : memory.find(poll.address);
        if (allocation != nullptr &&
            (has_free_threads || !allocation->is_on_device() || !memory.is_private(poll.address)))
          return true;
      }
    }
    return false;
  }

  const u64 progress;
  const Time host_now;
  const Clock::time_point since = Clock::now();
  std::map<const exec::Warp*, Suspect> suspects;
};

SpinDetector::SpinDetector(const config::Config& config)
    : patience_(config[kPatience]),
      next_look_(patience_ == 0s ? Clock::time_point::max() : Clock::now() + 1s) {}

SpinDetector::~SpinDetector() = default;

void SpinDetector::look(const std::set<Device*>& devices, Time host_now, u32 waiting_threads) {
  using State = Suspicion::State;
  std::vector<exec::Block*> blocks;
  for (Device* device : devices)
    std::ranges::copy(device->engine().blocks(), std::back_inserter(blocks));
  next_look_ = Clock::now() + kBetweenLooks;
  if (!suspicion_) {
    suspicion_ = std::make_unique<Suspicion>(blocks, host_now);
    return;
  }
  const State state = blocks.empty() || host_now != suspicion_->host_now
                          ? State::kWrong
                          : suspicion_->examine(blocks);
  if (state == State::kWrong) {
    suspicion_.reset();
    next_look_ += rest_;
    rest_ = std::min(rest_ * 2, kLongestRest);
  }
  if (state != State::kProven || Clock::now() - suspicion_->since < patience_) return;

  const auto verdict = std::make_shared<const std::string>(explain(blocks));
  if (suspicion_->may_be_ended_outside((*devices.begin())->memory(),
                                       program_threads() > waiting_threads)) {
    log::warning_once("unless another thread of the host writes this memory, " + *verdict);
  } else {
    for (auto& [warp, suspect] : suspicion_->suspects) suspect.watch->verdict = verdict;
  }
}

}  // namespace warpsim::device
