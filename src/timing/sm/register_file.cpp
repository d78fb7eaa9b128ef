#include "timing/sm/register_file.h"

#include <algorithm>

namespace warpsim::timing {
namespace {

const config::Option<u32> kReadPorts{
    "registers.read_ports",
    "0",
    {0, 255},
    "32-bit operands of a warp that a sub-core reads in a cycle; 0 for no limit"};
const config::Option<Cycles> kLatency{
    "registers.latency", "0", {0, 10000}, "Cycles that are added to the result of all arithmetic"};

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

// The uniform pipe has registers of its own, and other units read theirs in idle cycles.
bool reads_at_issue(const Step& step) { return step.pipe <= Pipe::kTensor; }

}  // namespace

const Counter kRegisterReads{"registers.reads", "warp registers",
                             "32-bit operands that warps read, predicates and constants aside"};
const Counter kRegisterWrites{"registers.writes", "warp registers",
                              "32-bit results that warps wrote"};

RegisterFile::RegisterFile(const config::Config& config) : latency_(config[kLatency]) {
  const u32 ports = config[kReadPorts];
  for (u32 reads = 0; reads <= BankReads::kMost && ports != 0; ++reads) {
    const bool is_uneven = reads > ports && reads % ports != 0;
    const double cycles = 1.0 * reads / ports + (is_uneven ? config[kConflict] : 0);
    read_ticks_[reads] = static_cast<u16>(cycles * Ticks::kPerCycle);
  }
  // This is charged when the load issues, on top of the cycle of its issue.
  for (u32 words = 1; words <= BankReads::kMostLoaded; ++words) {
    read_ticks_[BankReads::of_load(words).all] =
        static_cast<u16>((1 + words * config[kLoadedWord]) * Ticks::kPerCycle);
  }
}

void BankReadCounter::count(const exec::MicroOp& op, std::span<Step> steps) {
  // `ldmatrix` is left out, since the products that it feeds write seldom.
  Step& last = steps.back();
  if (last.kind == exec::UnitClass::kLoad && last.writes > 1 && op.flow != exec::Flow::kAligned)
    last.bank_reads = BankReads::of_load(last.writes);
  if (std::ranges::none_of(steps, reads_at_issue)) return;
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

  const auto of = [](u32 reads) -> u8 { return std::clamp<u32>(reads, 1, BankReads::kMost); };
  const s64 products = std::ranges::count(steps, exec::Unit::kTensor, &Step::unit);
  for (Step& step : steps) {
    if (!reads_at_issue(step)) continue;
    if (step.unit == exec::Unit::kTensor) {
      step.bank_reads = {of(divide_up(all, products)), of(divide_up(all, products))};
    } else if (steps.size() == 1 && all <= (step.unit == exec::Unit::kFp64 ? 6 : 3)) {
      step.bank_reads = {of(all), of(all - reused)};
    } else {
      step.bank_reads = {1, 1};  // of a sequence, whose temporaries are not known
    }
  }
}

}  // namespace warpsim::timing
