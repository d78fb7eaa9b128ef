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

}  // namespace

const Counter kRegisterReads{"registers.reads", "warp registers",
                             "32-bit operands that warps read, predicates and constants aside"};
const Counter kRegisterWrites{"registers.writes", "warp registers",
                              "32-bit results that warps wrote"};

RegisterFile::RegisterFile(const config::Config& config)
    : read_time_(Ticks::of(config[kReadPorts] == 0 ? 0.0 : 1.0 / config[kReadPorts])),
      latency_(config[kLatency]) {}

std::vector<u8> bank_reads_of(const exec::Kernel& kernel) {
  using Register = std::pair<u8, u32>;
  std::vector<u8> counts(kernel.ops.size());
  std::vector<Register> cached;
  std::vector<Register> read;
  for (const exec::MicroOp& op : kernel.ops) {
    const exec::Cost& cost = kernel.infos[op.index].cost;
    if (cost.is_free()) continue;
    const exec::Unit unit = cost.parts().back().unit;
    // The uniform pipe has registers of its own, and other units read theirs in idle cycles.
    if (exec::class_of(unit) != exec::UnitClass::kArithmetic || unit == exec::Unit::kUniform) continue;
    u32 words = 0;
    read.clear();
    for (u32 i = 0; i < op.source_count; ++i) {
      const exec::Operand operand = op.source(i);
      if (operand.bank == exec::Operand::kConstants || operand.width == exec::Width::kPredicate) continue;
      const Register own{operand.bank, operand.offset};
      if (unit == exec::Unit::kTensor || std::ranges::count(cached, own) + std::ranges::count(read, own) == 0)
        words += operand.width == exec::Width::kWide ? 2 : 1;
      read.push_back(own);
    }
    for (u32 i = 0; i < op.result_count; ++i) std::erase(read, Register{op.result(i).bank, op.result(i).offset});
    cached.swap(read);
    counts[op.index] = std::clamp(words, 1U, 255U);
  }
  return counts;
}

}  // namespace warpsim::timing
