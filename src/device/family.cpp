#include "device/family.h"

#include <utility>

#include "device/device.h"

namespace warpsim::device {
namespace {

using config::Option;
using QueueKind = Family::Queue::Kind;

constexpr config::Range kNestedRange{0, 1e7};

// The defaults are an H100's, from calibrate/nested.cu.
const Option<Cycles> kCall{"nested.call", "14100", kNestedRange,
                           "That a thread spends on a launch into a stream, from a kernel"};
const Option<Cycles> kFreeCall{"nested.fire_and_forget_call", "12100", kNestedRange,
                               "The same for a fire-and-forget launch"};
const Option<Cycles> kTailCall{"nested.tail_call", "10300", kNestedRange,
                               "The same for a tail launch"};
const Option<Cycles> kLane{"nested.lane", "1090", kNestedRange,
                           "What each further lane of its warp adds to nested.call"};
const Option<Cycles> kFreeLane{"nested.fire_and_forget_lane", "620", kNestedRange,
                               "The same for a fire-and-forget launch"};
const Option<Cycles> kTailLane{"nested.tail_lane", "2300", kNestedRange,
                               "The same for a tail launch"};
const Option<Cycles> kOtherCall{"nested.other_call", "790", kNestedRange,
                                "That a thread spends on a stream, an event or an allocation"};
const Option<Cycles> kInterval{"nested.interval", "370", kNestedRange,
                               "Between two launches from kernels, over the whole GPU"};
const Option<Cycles> kNestedStreamGap{
    "nested.stream_gap", "3100", kNestedRange,
    "From the end of a child to the start of the next in its stream"};
const Option<Cycles> kTailGap{"nested.tail_gap", "9000", kNestedRange,
                              "From the end of a grid to the start of its first tail launch"};
const Option<Cycles> kNextTailGap{"nested.next_tail_gap", "5200", kNestedRange,
                                  "From the end of a tail launch to the start of the next"};
const Option<Cycles> kCompletion{"nested.completion", "6300", kNestedRange,
                                 "From the end of a grid's last child until the grid is complete"};
const Option<Cycles> kRootCompletion{"nested.root_completion", "8600", kNestedRange,
                                     "What a family adds to that once, for the host to hear of it"};

// By QueueKind.
const Option<Cycles>* const kCalls[] = {&kCall, &kFreeCall, &kTailCall};
const Option<Cycles>* const kLanes[] = {&kLane, &kFreeLane, &kTailLane};

// Enough for each running grid to have had several turns.
constexpr u32 kMostFutileTurns = 4 * exec::Engine::kMostGrids;

}  // namespace

const Module::Function* Family::function_at(u64 address) {
  const std::optional<std::string> symbol = module_.kernel_at(address);
  if (!symbol) return nullptr;
  if (module_.has_tried(*symbol)) return &module_.function(*symbol);
  // Lowering may allocate memory, which must not happen while blocks run.
  unlowered_.insert(*symbol);
  has_news = true;
  throw NotYet{};
}

// On hardware the children run while their parent goes on launching. In functional mode they have
// had no turn yet, so the launch is refused only once none of them ends.
bool Family::has_slot(const exec::Grid& grid) {
  LaunchPool& pool = context_.launch_pool;
  if (pool.pending() < pool.limit) {
    pool.futile_turns = 0;
    return true;
  }
  if (grid.is_timed || pool.futile_turns >= kMostFutileTurns) return false;
  has_news = is_short_of_slots_ = true;
  throw NotYet{};
}

Cycles Family::cost_of_call() const { return context_.device.config()[kOtherCall]; }

void Family::add(exec::RuntimeCall& call, Queue queue, Command command) {
  const config::Config& config = context_.device.config();
  LaunchPool& pool = context_.launch_pool;
  const auto kind = static_cast<u32>(queue.kind);
  call.cost = config[*kCalls[kind]] + config[*kLanes[kind]] * (call.company - 1);
  if (auto* run = std::get_if<KernelRun>(&command.work)) {
    const exec::Launch& own = call.grid->launch;
    run->grid->launch.parent = own.id;
    run->grid->launch.depth = own.depth + 1;
    run->grid->launch.priority = own.priority;
    const bool is_tail = queue.kind == QueueKind::kTail;
    const Option<Cycles>& gap = !is_tail         ? kNestedStreamGap
                                : tails_.empty() ? kTailGap
                                                 : kNextTailGap;
    run->nesting = {config[gap], is_tail, call.grid->is_timed, pool.slot};
  }
  has_news = true;
  if (queue.kind == QueueKind::kTail) return tails_.push_back(std::move(command));
  Cycle ready = call.start + call.cost;
  // Functional mode does not make the calls in the order of their times.
  if (call.grid->is_timed) {
    ready = std::max(ready, pool.next_dispatch);
    pool.next_dispatch = ready + config[kInterval];
  }
  steps_.push_back({queue, std::move(command), ready});
}

void Family::record(Queue queue, u64 event) {
  steps_.push_back({.queue = queue, .recorded = event});
}

void Family::await(Queue queue, u64 event) { steps_.push_back({.queue = queue, .awaited = event}); }

std::shared_ptr<Stream> Family::stream_for(Queue queue) {
  const auto make = [this] {
    return std::make_shared<Stream>(Stream{context_.device, &context_, stream_id_});
  };
  if (queue.kind != QueueKind::kInOrder) return make();
  std::shared_ptr<Stream>& stream = streams_[queue.name];
  return stream ? stream : stream = make();
}

void Family::hand_over(const Stream& home, const Spawn& spawn) {
  has_news = false;
  if (!spawn_) spawn_ = spawn;
  stream_id_ = home.id;
  if (std::exchange(is_short_of_slots_, false)) ++context_.launch_pool.futile_turns;
  for (const std::string& symbol : std::exchange(unlowered_, {})) {
    try {
      module_.function(symbol);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the call gets it when it asks again
    }
  }
  for (Step& step : std::exchange(steps_, {})) {
    const std::shared_ptr<Stream> stream = stream_for(step.queue);
    if (step.awaited != 0) step.command.after.push_back(events_[step.awaited]);
    if (step.recorded != 0) {
      events_[step.recorded] = stream->last;
      continue;
    }
    step.command.earliest = context_.device.frequency().time_at(step.ready);
    std::shared_ptr<const Command> command = spawn_(stream, std::move(step.command));
    if (step.queue.kind == QueueKind::kFireAndForget) forgotten_.push_back(std::move(command));
  }
}

bool Family::outlast(Command& command) {
  std::vector<std::shared_ptr<const Command>> children = std::exchange(forgotten_, {});
  for (const auto& [name, stream] : std::exchange(streams_, {})) children.push_back(stream->last);
  std::erase(children, nullptr);
  if (children.empty() && tails_.empty()) return false;

  const std::optional<KernelRun::Nesting>& nesting = std::get<KernelRun>(command.work).nesting;
  if (nesting) slot_ = nesting->slot;
  is_root_ = !nesting;
  has_children_ = !children.empty();
  command.after = std::move(children);
  command.earliest = command.end;
  command.state = Command::State::kWaiting;
  command.work = Choice{std::bind_front(&Family::next_part, shared_from_this())};
  return true;
}

// The children are done. Then come the news of that, the tail launches, and the news for the host.
std::shared_ptr<const Command> Family::next_part(const std::shared_ptr<const Command>& now) {
  const Device& device = context_.device;
  slot_.reset();
  const std::shared_ptr<Stream> stream = stream_for({QueueKind::kTail});
  const auto after = [&](const Option<Cycles>& delay) {
    const Time end = now->end + device.frequency().time_of(device.config()[delay]);
    return spawn_(stream, {.after = {now}, .earliest = end});
  };
  if (std::exchange(has_children_, false)) return after(kCompletion);
  stream->last = now;
  for (Command& tail : std::exchange(tails_, {})) spawn_(stream, std::move(tail));
  if (stream->last != now) return stream->last;
  return std::exchange(is_root_, false) ? after(kRootCompletion) : nullptr;
}

}  // namespace warpsim::device
