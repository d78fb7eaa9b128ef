#include "timing/program.h"

#include <deque>

#include "base/error.h"

namespace warpsim::timing {
namespace {

using config::Option;
using exec::Unit;

constexpr config::Range kRange{1, 10000};

// What a class of instructions costs; the keys are `pipe.NAME_latency` and `pipe.NAME_interval`.
class UnitTiming {
 public:
  UnitTiming(const std::string& name, Pipe pipe, std::string_view latency,
             std::string_view interval, const std::string& what)
      : pipe_(pipe),
        latency_(keep("pipe." + name + "_latency"), latency, kRange,
                 keep("Cycles to the result of " + what)),
        interval_(keep("pipe." + name + "_interval"), interval, kRange,
                  keep("Cycles between a sub-core's issues of " + what)) {}

  [[nodiscard]] Step step(Unit unit, const config::Config& config) const {
    return {unit, pipe_, false, static_cast<u16>(config[interval_].count),
            static_cast<u16>(config[latency_].count)};
  }

 private:
  // An option only views its texts, and may be read while the program's static objects are
  // destroyed.
  static std::string_view keep(std::string text) {
    static auto& texts = *new std::deque<std::string>;
    return texts.emplace_back(std::move(text));
  }

  Pipe pipe_;
  Option<Cycles> latency_;
  Option<Cycles> interval_;
};

// By Unit, up to the first that the memory unit times.
const UnitTiming kUnits[] = {
    {"fp32", Pipe::kFp32, "4", "1", "single-precision arithmetic"},
    {"fp64", Pipe::kFp64, "8", "2", "double-precision arithmetic"},
    {"fp16", Pipe::kFp16, "8", "1", "arithmetic on a pair of halves"},
    {"add", Pipe::kAdd, "4", "1", "an integer add"},
    {"integer", Pipe::kInteger, "4", "2", "logic, a shift or a comparison"},
    {"multiply", Pipe::kMultiply, "4", "2", "an integer multiply"},
    {"multiply_wide", Pipe::kMultiply, "9", "4", "a multiply into 64 bits"},
    {"special", Pipe::kSpecial, "17", "8", "a transcendental or a conversion"},
    {"tensor", Pipe::kTensor, "21", "3", "1024 half-precision multiply-adds"},
    {"uniform", Pipe::kUniform, "2", "1", "an instruction on warp-wide values"},
    {"constant", Pipe::kConstant, "28", "8", "an indexed read of constant memory"},
    {"special_register", Pipe::kMemory, "20", "2", "a read of a special register"},
    {"shuffle", Pipe::kMemory, "26", "1", "a shuffle"}};

Step step_of(Unit unit, const config::Config& config) {
  const auto index = static_cast<std::size_t>(unit);
  if (index < std::size(kUnits)) return kUnits[index].step(unit, config);
  return {unit, unit == Unit::kBranch || unit == Unit::kSleep ? Pipe::kBranch : Pipe::kMemory,
          false, 1, 1};
}

}  // namespace

u32 single_to_double_ratio(const config::Config& config) {
  return step_of(Unit::kFp64, config).interval / step_of(Unit::kFp32, config).interval;
}

Program::Program(const std::shared_ptr<const exec::Kernel>& shared_kernel,
                 const config::Config& config)
    : kernel_(shared_kernel) {
  const exec::Kernel& kernel = *shared_kernel;
  // Functions use the same entries, since a call or a return waits for all that is under way.
  exec::RegisterCounts first{};
  for (std::size_t width = 0; width < exec::kWidthCount; ++width) {
    first[width] = scoreboard_size_;
    u32 most = 0;
    for (const exec::Function& function : kernel.functions)
      most = std::max(most, function.registers[width]);
    scoreboard_size_ += most;
  }
  if (scoreboard_size_ > 0xFFFF)
    fail(Status::kNotSimulated, "more than 65535 values are live at once");
  const auto entry_of = [&first](exec::Operand operand) -> u16 {
    if (operand.bank == exec::Operand::kConstants) return 0;
    return first[operand.bank] + operand.offset / exec::register_bytes(operand.width);
  };
  std::array<Step, exec::kUnitCount> by_unit;
  for (std::size_t unit = 0; unit < by_unit.size(); ++unit)
    by_unit[unit] = step_of(static_cast<Unit>(unit), config);

  // Reserved in full, so that the pointers into them stay good.
  std::size_t step_count = 0;
  for (const exec::MicroOpInfo& info : kernel.infos) step_count += info.cost.instructions();
  steps_.reserve(step_count);
  registers_.reserve(kernel.operands.size() + kernel.ops.size());

  for (const exec::MicroOp& op : kernel.ops) {
    TimedOp timed{.registers = registers_.data() + registers_.size(),
                  .result_count = op.result_count};
    registers_.push_back(entry_of(op.guard));
    for (const exec::Operand operand : std::span(op.operands, op.result_count + op.source_count)) {
      if (operand.bank != exec::Operand::kConstants) registers_.push_back(entry_of(operand));
    }
    timed.register_count = registers_.data() + registers_.size() - timed.registers;
    timed.may_be_global = op.space != exec::Space::kShared;
    timed.changes_frame = op.flow >= exec::Flow::kCall && op.flow <= exec::Flow::kReturn;

    const exec::Cost& cost = kernel.infos[op.index].cost;
    if (!cost.is_free()) timed.steps = steps_.data() + steps_.size();
    for (const exec::Cost::Part& part : cost.parts()) {
      const Step& step = by_unit[static_cast<std::size_t>(part.unit)];
      steps_.insert(steps_.end(), part.count, step);
      if (part.in_chain) timed.chain += part.count * step.latency;
    }
    if (!cost.is_free()) {
      steps_.back().is_last = true;
      timed.is_texture = steps_.back().unit == Unit::kTexture;
    }
    timed.queue = cost.queue();
    timed.work = cost.work();
    ops_.push_back(timed);
  }
}

}  // namespace warpsim::timing
