// The functions of CUDA's device runtime, for dynamic parallelism. Each is a row named
// `service.NAME` that hands its arguments to the grid's exec::DeviceRuntime.
#include <cstring>
#include <utility>

#include "exec/block.h"
#include "isa/control/ordering.h"
#include "isa/memory/updates.h"

namespace warpsim::isa {
namespace {

using exec::RuntimeCall;

// A signature has a letter for the result and one for each parameter. `i` is a word and `p` a
// pointer or a size. Structures come as their addresses: by value a dim3 (`d`), a cudaExtent (`e`)
// or a cudaPitchedPtr (`q`), and by pointer a cudaMemcpy3DParms (`m`).
struct Function {
  std::string_view name;
  std::string_view signature;
  int stream = -1;  // the parameter that is one, if it has a form for per-thread default streams
};

constexpr Function kFunctions[] = {
    {"GetParameterBuffer", "ppp"},
    {"GetParameterBufferV2", "ppddi"},
    {"LaunchDevice", "ippddip", 5},
    {"LaunchDeviceV2", "ipp", 1},
    {"GetLastError", "i"},
    {"PeekAtLastError", "i"},
    {"GetErrorName", "pi"},
    {"GetErrorString", "pi"},
    {"StreamCreateWithFlags", "ipi"},
    {"StreamDestroy", "ip"},
    {"StreamWaitEvent", "ippi", 0},
    {"EventCreateWithFlags", "ipi"},
    {"EventRecord", "ipp", 1},
    {"EventRecordWithFlags", "ippi", 1},
    {"EventDestroy", "ip"},
    {"Malloc", "ipp"},
    {"Free", "ip"},
    {"MemcpyAsync", "ipppip", 4},
    {"Memcpy2DAsync", "ippppppip", 7},
    {"Memcpy3DAsync", "imp", 1},
    {"MemsetAsync", "ipipp", 3},
    {"Memset2DAsync", "ippippp", 5},
    {"Memset3DAsync", "iqiep", 3},
    {"GetDevice", "ip"},
    {"GetDeviceCount", "ip"},
    {"RuntimeGetVersion", "ip"},
    {"DeviceGetAttribute", "ipii"},
    {"DeviceGetLimit", "ipi"},
    {"DeviceGetCacheConfig", "ip"},
    {"DeviceGetSharedMemConfig", "ip"},
    {"FuncGetAttributes", "ipp"},
    {"OccupancyMaxActiveBlocksPerMultiprocessor", "ippip"},
    {"OccupancyMaxActiveBlocksPerMultiprocessorWithFlags", "ippipi"},
};

// In a mode, beside the function's index.
constexpr u32 kIsLegacy = 1 << 8;
constexpr u32 kIsPerThread = 1 << 9;
constexpr u64 kPerThreadStream = 2;
// In functional mode, before a call that has no answer yet is made again.
constexpr Cycles kRetry{1000};

constexpr u32 structure_bytes(char letter) {
  return letter == 'd' ? 12 : letter == 'e' ? 24 : letter == 'q' ? 32 : letter == 'm' ? 160 : 0;
}

std::vector<std::byte> arguments_of(Context& context, const MicroOp& op, u32 lane,
                                    const Function& function) {
  const std::string_view letters = function.signature.substr(1);
  std::vector<std::byte> bytes;
  for (u32 index = 0; index < letters.size(); ++index) {
    u64 value = read_lane(context, op, index, lane);
    const u32 size = structure_bytes(letters[index]);
    const std::size_t at = bytes.size();
    bytes.resize(at + round_up(std::max(size, 1U), 8));
    if (size == 0) {
      if ((op.mode & kIsPerThread) != 0 && std::cmp_equal(index, function.stream) && value == 0)
        value = kPerThreadStream;
      std::memcpy(&bytes[at], &value, sizeof value);
    }
    if (letters[index] != 'm') value += exec::kLocalWindow;
    for (u32 done = 0; done < size; done += 4)
      exec::read_for_lane(context, op, lane, value + done, &bytes[at + done], 4);
  }
  return bytes;
}

u32 lane_of(const RuntimeCall& call) { return call.thread % kWarpSize; }
bool is_among(const RuntimeCall& call, LaneMask lanes) {
  return (lanes & kLaneBit[lane_of(call)]) != 0;
}

// Of the lanes in `mask` that are not yet waiting for an answer.
void add_calls(Context& context, const MicroOp& op, LaneMask mask) {
  const Function& function = kFunctions[op.mode % kIsLegacy];
  std::vector<RuntimeCall>& calls = context.warp->runtime_calls;
  for (const RuntimeCall& call : calls) mask &= ~kLaneBit[lane_of(call)];
  for (const u32 lane : SetBits(mask)) {
    calls.push_back({function.name, (op.mode & kIsLegacy) != 0,
                     arguments_of(context, op, lane, function), context.grid,
                     context.block->index(), context.warp->index() * kWarpSize + lane,
                     static_cast<u32>(std::popcount(mask))});
  }
}

void ask(Context& context, LaneMask mask) {
  for (RuntimeCall& call : context.warp->runtime_calls)
    call.start = context.clock->now(*context.warp);
  exec::OrderedUpdate update{.service = &context.warp->runtime_calls, .lanes = mask};
  update.apply = [](const exec::OrderedUpdate& request) {
    for (RuntimeCall& call : *static_cast<std::vector<RuntimeCall>*>(request.service)) {
      if (!call.is_answered && is_among(call, request.lanes))
        call.grid->launch.runtime->answer(call);
    }
  };
  submit_update(context, update);
}

void deliver(Context& context, const MicroOp& op, LaneMask mask) {
  Cycles cost;
  const auto is_own = [mask](const RuntimeCall& call) { return is_among(call, mask); };
  for (const RuntimeCall& call : context.warp->runtime_calls) {
    if (!is_own(call)) continue;
    const u32 lane = lane_of(call);
    if (call.fault) context.fault(call.fault->status(), op, lane, call.fault->what());
    for (u32 done = 0; done < call.output.size(); done += 4)
      exec::write_for_lane(context, op, lane, read_lane(context, op, 0, lane) + done,
                           &call.output[done], 4);
    if (op.result().width == exec::Width::kWide) {
      write_lane<u64>(context, op.result(), lane, call.result);
    } else {
      write_lane<u32>(context, op.result(), lane, call.result);
    }
    // It has already waited for the answer.
    cost = std::max(cost, call.start + call.cost - context.clock->now(*context.warp));
  }
  std::erase_if(context.warp->runtime_calls, is_own);
  context.warp->slept = context.warp->slept + cost;
  if (context.trace != nullptr) context.trace->sleep = cost;
}

// The micro-op runs again until all its lanes have their answers.
void call_runtime(Context& context, const MicroOp& op, LaneMask mask) {
  if (!context.grid->launch.runtime) {
    context.fault(Status::kNotSimulated, op, std::countr_zero(mask),
                  "only a kernel that CUDA has launched can call CUDA's device runtime");
  }
  const auto is_waiting = [&] {
    return std::ranges::any_of(context.warp->runtime_calls, [mask](const RuntimeCall& call) {
      return !call.is_answered && is_among(call, mask);
    });
  };
  context.warp->has_timed_out = false;
  add_calls(context, op, mask);
  if (is_waiting()) ask(context, mask);
  if (!is_waiting()) return deliver(context, op, mask);
  if (context.log == nullptr) return context.block->suspend(*context.warp, kRetry);
  context.request = exec::Request::kRetryAfterWindow;
}

const Family kDeviceRuntime{[](Table& table) {
  for (u32 index = 0; index < std::size(kFunctions); ++index) {
    const auto& [name, signature, stream] = kFunctions[index];
    std::vector<Slot> slots;
    for (const char letter : signature) {
      const Type type = letter == 'i' ? Type::kUnsigned : Type::kWide;
      slots.push_back(slots.empty() ? result(type) : source(type));
    }
    const auto add = [&, name = name](std::string_view prefix, std::string_view suffix, u32 flags) {
      table.add(fmt::format("service.{}{}{}", prefix, name, suffix), Unit::kSleep,
                ordering(call_runtime, Flow::kOrdered, slots).with_mode(index | flags));
    };
    for (const auto& [prefix, flags] : {std::pair{"__cudaCDP2", 0U}, {"cuda", kIsLegacy}}) {
      add(prefix, "", flags);
      if (stream >= 0) add(prefix, "_ptsz", flags | kIsPerThread);
    }
  }
}};

}  // namespace
}  // namespace warpsim::isa
