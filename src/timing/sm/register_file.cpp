#include "timing/sm/register_file.h"

#include <algorithm>

namespace warpsim::timing {
namespace {

const config::Option<u32> kReadPorts{
    "registers.read_ports",
    "0",
    {0, 255},
    "32-bit operands of a warp that a sub-core reads in a cycle; 0 for no limit"};
const config::Option<double> kConflict{
    "registers.conflict_cycles",
    "0",
    {0, 32},
    "What operands cost on top if they cannot lie evenly in the banks, as three cannot in two"};

const config::Option<double> kLoadedWord{
    "registers.loaded_word_cycles",
    "0",
    {0, 15},
    "For how long each word of a wide load keeps arithmetic from writing its results"};

}  // namespace

const config::Option<Cycles> kRegisterLatency{
    "registers.latency", "0", {0, 10000}, "Cycles that are added to the result of all arithmetic"};

const Counter kRegisterReads{"registers.reads", "warp registers",
                             "32-bit operands that warps read, predicates and constants aside"};
const Counter kRegisterWrites{"registers.writes", "warp registers",
                              "32-bit results that warps wrote"};

BankTimes::BankTimes(const config::Config& config)
    : ports_(config[kReadPorts]),
      conflict_cycles_(config[kConflict]),
      loaded_word_cycles_(config[kLoadedWord]) {}

u16 BankTimes::of_reads(u32 operands) const {
  constexpr u32 kMostReads = 15;
  if (ports_ == 0) return 0;
  const u32 reads = std::clamp(operands, 1U, kMostReads);
  const bool is_uneven = reads > ports_ && reads % ports_ != 0;
  const double cycles = 1.0 * reads / ports_ + (is_uneven ? conflict_cycles_ : 0);
  return static_cast<u16>(cycles * Ticks::kPerCycle);
}

// This is charged when the load issues, on top of the cycle of its issue.
u16 BankTimes::of_load(u32 words) const {
  return static_cast<u16>((1 + std::min(words, 4U) * loaded_word_cycles_) * Ticks::kPerCycle);
}

void BankTimes::fill_in(const exec::MicroOp& op, std::span<Step> steps) {
  // `ldmatrix` is left out, since the products that it feeds write seldom.
  Step& last = steps.back();
  if (last.kind == exec::UnitClass::kLoad && last.writes > 1 && op.flow != exec::Flow::kAligned)
    last.bank_ticks.fill(of_load(last.writes));
  if (std::ranges::none_of(steps, RegisterFile::reads_at_issue)) return;
  u32 all = 0;
  u32 reused = 0;
  read_.clear();
  for (u32 i = 0; i < op.source_count; ++i) {
    const exec::Operand operand = op.source(i);
    const Register own{operand.bank, operand.offset};
    if (operand.bank == exec::Operand::kConstants || operand.width == exec::Width::kPredicate ||
        (std::ranges::count(read_, own) != 0 && steps.back().unit != exec::Unit::kTensor))
      continue;
    const u32 words = operand.width == exec::Width::kWide ? 2 : 1;
    all += words;
    if (std::ranges::count(cached_, own) != 0) reused += words;
    read_.push_back(own);
  }
  for (u32 i = 0; i < op.result_count; ++i)
    std::erase(read_, Register{op.result(i).bank, op.result(i).offset});
  cached_.swap(read_);

  const s64 products = std::ranges::count(steps, exec::Unit::kTensor, &Step::unit);
  for (Step& step : steps) {
    if (!RegisterFile::reads_at_issue(step)) continue;
    if (step.unit == exec::Unit::kTensor) {
      step.bank_ticks.fill(of_reads(divide_up(all, products)));
    } else if (steps.size() == 1 && all <= (step.unit == exec::Unit::kFp64 ? 6 : 3)) {
      step.bank_ticks = {of_reads(all), of_reads(all - reused)};
    } else {
      step.bank_ticks.fill(of_reads(1));  // of a sequence, whose temporaries are not known
    }
  }
}

}  // namespace warpsim::timing
