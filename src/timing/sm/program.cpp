#include "timing/sm/program.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.h"
#include "config/gpu.h"
#include "exec/least_passes.h"
#include "timing/sm/instruction_cache.h"
#include "timing/sm/load_counters.h"
#include "timing/sm/parameter_lines.h"
#include "timing/sm/register_file.h"

namespace warpsim::timing {

using config::Option;
using exec::Unit;

constexpr config::Range kRange{1, 10000};

const Option<Cycles> kGuardLatency{
    "sm.guard_latency", "9", {0, 1000}, "Cycles more until a predicate can guard an instruction"};
const Option<Cycles> kTakenBranchLatency{
    "sm.taken_branch_latency", "11", {1, 100000}, "Cycles from a taken branch to the next issue"};

namespace {

const Option<Cycles> kJoinLatency{"sm.join_latency", "12", kRange,
                                  "Cycles from the place where lanes meet again to the next issue"};
const Option<Cycles> kBranchInterval{"pipe.branch_interval", "2", kRange,
                                     "Cycles between a sub-core's issues of a branch or a join"};
const Option<Cycles> kCrossingLatency{"pipe.crossing_latency",
                                      "1",
                                      {0, 1000},
                                      "Cycles more until a result can be used outside its pipe"};
const Option<Cycles> kTextureLatency{
    "texture.latency", "57", {0, 100000}, "Cycles that a texture fetch takes beyond a load's"};
const Option<Cycles> kSamplingLatency{
    "texture.sampling_latency", "22", {0, 10000}, "Cycles more for a fetch by coordinates"};

const Option<u32> kSingleSlowdown{
    "pipe.tensor_f32_slowdown",
    "1",
    {1, 256},
    "How many times as long a tensor product takes that sums in single precision"};
const Option<double> kDoubleSlowdown{
    "pipe.tensor_f64_slowdown",
    "1",
    {0.1, 256},
    "The same for one in double precision, of which 64 multiply-adds count as 1024"};

struct UnitTiming {
  Unit unit;
  Pipe pipe;
  Option<Cycles> latency;
  Option<Cycles> interval;
};

// A macro, so that each key and its help are one literal.
#define UNIT_TIMING(unit, pipe, name, latency, interval, what)                                  \
  {                                                                                             \
    Unit::unit, Pipe::pipe,                                                                     \
        {"pipe." name "_latency", latency, kRange, "Cycles to the result of " what}, {          \
      "pipe." name "_interval", interval, kRange, "Cycles between a sub-core's issues of " what \
    }                                                                                           \
  }

const UnitTiming kUnits[] = {
    UNIT_TIMING(kFp32, kFp32, "fp32", "4", "1", "single-precision arithmetic"),
    UNIT_TIMING(kFp64, kFp64, "fp64", "8", "2", "double-precision arithmetic"),
    UNIT_TIMING(kFp16, kFp16, "fp16", "8", "1", "arithmetic on a pair of halves"),
    UNIT_TIMING(kAdd, kAdd, "add", "4", "1", "an integer add"),
    UNIT_TIMING(kInteger, kInteger, "integer", "4", "2", "logic, a shift or a comparison"),
    UNIT_TIMING(kMultiply, kMultiply, "multiply", "4", "2", "an integer multiply"),
    UNIT_TIMING(kMultiplyWide, kMultiply, "multiply_wide", "9", "4", "a multiply into 64 bits"),
    UNIT_TIMING(kSpecial, kSpecial, "special", "17", "8", "a transcendental or a conversion"),
    UNIT_TIMING(kTensor, kTensor, "tensor", "21", "3", "1024 half-precision multiply-adds"),
    UNIT_TIMING(kUniform, kUniform, "uniform", "2", "1", "an instruction on warp-wide values"),
    UNIT_TIMING(kConstant, kConstant, "constant", "28", "8", "an indexed read of constant memory"),
    UNIT_TIMING(kSpecialRegister, kMemory, "special_register", "30", "2",
                "a read of a special register"),
    UNIT_TIMING(kShuffle, kMemory, "shuffle", "26", "1", "a shuffle"),
};

u16 narrow(Cycles cycles) {
  constexpr s64 kMost = std::numeric_limits<u16>::max();
  if (cycles.count > kMost) {
    fail(Status::kNotSimulated,
         "the config gives one instruction {} cycles, and the limit is {}; lower the pipe.*, "
         "texture.* or branch key that is so high",
         cycles.count, kMost);
  }
  return cycles.count;
}

Step step_of(Unit unit, const config::Config& config) {
  const u16 join = narrow(config[kJoinLatency]);
  const u16 branch_interval = narrow(config[kBranchInterval]);
  switch (unit) {
    case Unit::kCondition: {
      Step step = step_of(Unit::kInteger, config);
      step.latency += narrow(config[kGuardLatency]);
      return step;
    }
    case Unit::kFork:
      return {unit, Pipe::kBranch, {}, 1, 1};
    case Unit::kJoin:
      return {unit, Pipe::kBranch, {}, branch_interval, join, join};
    case Unit::kBranch:  // its latency is what a split adds; within a micro-op, it is taken
      return {unit, Pipe::kBranch, {}, branch_interval, join, narrow(config[kTakenBranchLatency])};
    default:
      const auto* row = std::ranges::find(kUnits, unit, &UnitTiming::unit);
      if (row == std::end(kUnits))
        return {unit,
                unit == Unit::kSleep || unit == Unit::kAllowGrid ? Pipe::kBranch : Pipe::kMemory,
                {},
                1,
                1};
      return {unit, row->pipe, {}, narrow(config[row->interval]), narrow(config[row->latency])};
  }
}

Cycles texture_latency_of(Unit unit, const config::Config& config) {
  if (unit == Unit::kSample) return config[kTextureLatency] + config[kSamplingLatency];
  return unit == Unit::kTexture ? config[kTextureLatency] : Cycles{};
}

// The assembler fills the gaps in a sequence with other work, but not across a branch. There, the
// warp itself waits for each link of the chain.
void stall_along_chain(const exec::Cost& cost, Step* steps) {
  std::array<s64, kPipeCount> pipe_free{};
  s64 issue = 0;
  s64 chain_ready = 0;
  Step* step = steps;
  for (const exec::Cost::Part& part : cost.parts()) {
    for (u32 i = 0; i < part.count; ++i, ++step) {
      s64& free = pipe_free[static_cast<std::size_t>(step->pipe)];
      if (step != steps) {
        const s64 next = std::max({issue + step[-1].stall, free, part.in_chain ? chain_ready : 0});
        if (part.in_chain) step[-1].stall = narrow(Cycles{next - issue});
        issue = next;
      }
      free = issue + step->interval;
      if (part.in_chain && step->pipe != Pipe::kBranch) chain_ready = issue + step->latency;
    }
  }
}

Step scaled_for_product(Step step, const exec::Cost& cost, const config::Config& config) {
  const bool is_double = cost.sums == exec::TensorSums::kDouble;
  double scale = is_double                                ? config[kDoubleSlowdown]
                 : cost.sums == exec::TensorSums::kSingle ? config[kSingleSlowdown]
                                                          : 1;
  // Only Turing runs its smallest shapes at the full rate. Hopper takes as long for the smallest in
  // double precision as for the next (calibrate/tensor.cu).
  const u32 architecture = gpu::architecture(config);
  if (cost.is_smallest_shape && architecture < 80) scale /= 2;
  if (cost.is_smallest_shape && is_double && architecture == 90) scale *= 2;
  const s64 interval = std::max<s64>(std::llround(step.interval * scale), 1);
  step.latency = narrow(Cycles{step.latency + std::max<s64>(interval - step.interval, 0)});
  step.interval = narrow(Cycles{interval});
  return step;
}

// From sm_80 on, one instruction does two of the tensor core's units of work, and in double
// precision a whole product.
void join_tensor_steps(std::vector<Step>& steps, std::size_t first, const exec::Cost& cost) {
  const std::span own = std::span(steps).subspan(first);
  const s64 each = cost.sums == exec::TensorSums::kDouble ? std::ssize(own) : 2;
  if (own.empty() || own.size() % each != 0 ||
      std::ranges::count(own, Unit::kTensor, &Step::unit) != std::ssize(own))
    return;
  for (Step& step : own) {
    step.latency = narrow(Cycles{step.latency + (each - 1) * step.interval});
    step.interval = narrow(Cycles{each * step.interval});
  }
  steps.resize(first + own.size() / each);
}

Step::Way way_of(const exec::MicroOp& op, const Step& last) {
  // An operand in constant memory makes a micro-op name a space.
  if (exec::is_ordered(op.flow) || op.space != exec::Space::kNone) return Step::Way::kToUnit;
  if (last.kind == exec::UnitClass::kArithmetic) return Step::Way::kArithmetic;
  return last.unit == Unit::kBranch && op.result_count == 0 ? Step::Way::kBranch
                                                            : Step::Way::kToUnit;
}

AccessKind kind_of(const Step& step, const TimedOp& op) {
  using enum AccessKind;
  if (step.kind == exec::UnitClass::kStore) return kStore;
  if (step.kind == exec::UnitClass::kAtomic)
    return op.dependences.result_count == 0 ? kReduce : kAtomic;
  return step.unit == Unit::kLoadPastL1 || step.unit == Unit::kCopyPastL1 ? kLoadPastL1 : kLoad;
}

// The uniform pipe has registers of its own.
void count_registers(const exec::MicroOp& op, Step& step) {
  if (step.unit == Unit::kUniform) return;
  const auto words_of = [](std::span<const exec::Operand> operands) -> u8 {
    u32 words = 0;
    for (const exec::Operand operand : operands) {
      if (operand.bank == exec::Operand::kConstants || operand.width == exec::Width::kPredicate)
        continue;
      words += operand.width == exec::Width::kWide ? 2 : 1;
    }
    return std::min(words, 255U);
  };
  // A warpgroup product reads its sums while it runs, and not when it issues.
  if (step.unit != Unit::kWarpgroup)
    step.reads = words_of({op.operands + op.result_count, op.source_count});
  step.writes = words_of({op.operands, op.result_count});
}

// Results are forwarded within the pipe of multiply-adds and within that of logic. The assembler
// can give an add to either.
bool is_forwarded(Pipe from, Pipe to) {
  const auto multiplies = [](Pipe pipe) { return pipe == Pipe::kFp32 || pipe == Pipe::kMultiply; };
  const auto is_simple = [&](Pipe pipe) {
    return multiplies(pipe) || pipe == Pipe::kInteger || pipe == Pipe::kAdd;
  };
  if (!is_simple(from) || to == Pipe::kBranch) return true;
  return is_simple(to) &&
         (from == Pipe::kAdd || to == Pipe::kAdd || multiplies(from) == multiplies(to));
}

}  // namespace

u32 single_to_double_ratio(const config::Config& config) {
  return step_of(Unit::kFp64, config).interval / step_of(Unit::kFp32, config).interval;
}

Dependences::Dependences(u16 guard, std::span<const u16> entries, u8 result_count)
    : all(entries.data()),
      result(result_count == 0 ? kNeverRead : entries[0]),
      guard(guard),
      count(entries.size()),
      result_count(result_count) {
  std::copy_n(all, std::min(entries.size(), first.size()), first.begin());
}

exec::Operand Program::register_of(u32 entry) const {
  const u8 bank = std::ranges::upper_bound(first_entries_, entry) - first_entries_.begin() - 1;
  const auto width = static_cast<exec::Width>(bank);
  return {(entry - first_entries_[bank]) * exec::register_bytes(width), bank, width};
}

Program::Program(const std::shared_ptr<const exec::Kernel>& shared_kernel,
                 const config::Config& config)
    : kernel_(shared_kernel) {
  const exec::Kernel& kernel = *shared_kernel;
  // Functions use the same entries, since a call or a return waits for all that is under way.
  for (std::size_t width = 0; width < exec::kWidthCount; ++width) {
    first_entries_[width] = scoreboard_size_;
    u32 most = 0;
    for (const exec::Function& function : kernel.functions)
      most = std::max(most, function.registers[width]);
    scoreboard_size_ += most;
  }
  if (scoreboard_size_ > 0xFFFF)
    fail(Status::kNotSimulated, "more than 65535 values are live at once");
  const auto entry_of = [this](exec::Operand operand) -> u16 {
    if (operand.bank == exec::Operand::kConstants) return Dependences::kNeverWritten;
    return first_entries_[operand.bank] + operand.offset / exec::register_bytes(operand.width);
  };
  std::array<Step, exec::kUnitCount> by_unit;
  for (std::size_t unit = 0; unit < by_unit.size(); ++unit)
    by_unit[unit] = step_of(static_cast<Unit>(unit), config);

  // Reserved in full, so that the pointers into them stay good.
  std::size_t step_count = 0;
  for (const exec::MicroOpInfo& info : kernel.infos) step_count += info.cost.instructions();
  steps_.reserve(step_count);
  registers_.reserve(kernel.operands.size() + 2 * kernel.ops.size());
  const std::vector<u32> uses = first_uses(kernel);
  const std::vector<std::vector<exec::Operand>> waits = waits_on_counters(kernel, uses, config);
  const std::vector<u8> parameter_lines = new_parameter_lines(kernel);
  BankTimes bank_times(config);
  const u16 crossing = narrow(config[kCrossingLatency]);
  const bool has_wide_products = gpu::architecture(config) >= 80;

  for (const exec::MicroOp& op : kernel.ops) {
    TimedOp timed{.parameter_line = parameter_lines[op.index]};
    const std::size_t start = registers_.size();
    const auto own = [&] { return std::span(registers_).subspan(start); };
    // Unused results share registers, and would wait for each other where the hardware's do not.
    const auto add = [&](exec::Operand operand) {
      if (operand.bank != exec::Operand::kConstants && !operand.is_unused &&
          std::ranges::count(own(), entry_of(operand)) == 0)
        registers_.push_back(entry_of(operand));
    };
    std::for_each_n(op.operands, op.result_count, add);
    const u8 results = own().size();
    std::for_each_n(op.operands + op.result_count, op.source_count, add);
    std::ranges::for_each(waits[op.index], add);
    timed.dependences = {entry_of(op.guard), own(), results};
    timed.may_be_global = op.space != exec::Space::kShared;
    timed.changes_frame = op.flow == exec::Flow::kCall || op.flow == exec::Flow::kIndirectCall ||
                          op.flow == exec::Flow::kReturn;

    const exec::Cost& cost = kernel.infos[op.index].cost;
    // Beyond 8 MiB of code, which no cache holds, the numbers start again.
    timed.code_line = static_cast<u16>(steps_.size() / InstructionCache::kInstructionsPerLine);
    code_lines_ = std::max<u32>(code_lines_, timed.code_line + 1);
    if (!cost.is_free()) timed.steps = steps_.data() + steps_.size();
    std::optional<Pipe> last_in_chain;
    for (const exec::Cost::Part& part : cost.parts()) {
      Step step = by_unit[static_cast<std::size_t>(part.unit)];
      if (part.unit == Unit::kTensor) step = scaled_for_product(step, cost, config);
      steps_.insert(steps_.end(), part.count, step);
      if (!part.in_chain) continue;
      timed.chain += part.count * step.latency;
      // The halves of a wide add go to both pipes.
      if (part.unit == Unit::kAdd) timed.chain += (part.count - 1) * crossing;
      if (last_in_chain && !is_forwarded(*last_in_chain, step.pipe)) timed.chain += crossing;
      last_in_chain = step.pipe;
    }
    if (std::ranges::count(cost.parts(), Unit::kBranch, &exec::Cost::Part::unit) != 0) {
      stall_along_chain(cost, &*(steps_.end() - cost.instructions()));
      timed.chain = 0;
    }
    if (!cost.is_free()) {
      if (has_wide_products) join_tensor_steps(steps_, timed.steps - steps_.data(), cost);
      Step& last = steps_.back();
      last.way = way_of(op, last);
      last.siblings = steps_.data() + steps_.size() - timed.steps;
      count_registers(op, last);
      bank_times.fill_in(op, std::span(steps_).subspan(timed.steps - steps_.data()));
      if (const u32 use = uses[op.index]; use != kUnused && !kernel.infos[use].cost.is_free()) {
        const Unit user = kernel.infos[use].cost.parts().front().unit;
        if (!is_forwarded(last.pipe, by_unit[static_cast<std::size_t>(user)].pipe)) {
          last.latency += crossing;
          if (timed.chain != 0) timed.chain += crossing;
        }
      }
      if (last.kind == exec::UnitClass::kArithmetic) {
        last.latency = narrow(Cycles{last.latency} + config[kRegisterLatency]);
        timed.chain += config[kRegisterLatency].count;
        // The chain of a lone instruction starts with itself.
        if (last.siblings == 1)
          last.latency = narrow(Cycles{std::max<s64>(last.latency, timed.chain)});
      }
      if (last.kind == exec::UnitClass::kLoad)
        timed.words = std::max(kernel.infos[op.index].access_bytes / 4, 1);
      timed.access_kind = kind_of(last, timed);
      timed.conflict_free_passes = exec::least_passes(kernel, op.index);
      timed.texture_latency = narrow(texture_latency_of(last.unit, config));
    }
    const bool may_have_lines =
        cost.is_free() ? op.space != exec::Space::kNone
                       : timed.may_be_global && exec::reaches_memory(steps_.back().kind);
    timed.is_usual = timed.parameter_line == 0 && !timed.changes_frame && !may_have_lines;
    timed.hints = kernel.infos[op.index].hints;
    timed.has_hints = timed.hints != exec::CacheHints{};
    timed.doubt = kernel.infos[op.index].doubt;
    timed.queue = cost.queue();
    timed.work = cost.work() + cost.count_of(Unit::kTensor);
    timed.lowers_clock = cost.factors != exec::TensorFactors::kDouble;
    ops_.push_back(timed);
  }
}

}  // namespace warpsim::timing
