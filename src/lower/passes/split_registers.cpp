// Gives each value that lives within one block a register of its own. Hand-written PTX uses one
// register for many values, which would hide them from the other passes.
#include <algorithm>
#include <unordered_map>

#include "lower/analysis.h"
#include "lower/pass.h"

namespace warpsim::lower {
namespace {

void run(Function& function, const Target& /*target*/) {
  if (function.is_as_written) return;
  const Definitions definitions(function);
  const Liveness liveness(function);
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    // Walking back: the name of the value that each register holds here, if it is still needed.
    std::unordered_map<Register, Register> names;
    for (const Register reg : liveness.at_end[id]) names[reg] = reg;
    const auto rename = [&](Register& reg, bool is_written_here) {
      if (reg == kNone || definitions.is_stable({reg})) return;
      const auto [name, is_new] = names.emplace(reg, reg);
      if (is_new && is_written_here) name->second = function.add_register(function.registers[reg]);
      reg = name->second;
    };

    std::vector<Instruction>& code = function.blocks[id].code;
    std::unordered_map<Register, u32> overwrites_before;
    for (const Instruction& instruction : code) {
      for (const Register reg : instruction.results)
        overwrites_before[reg] += instruction.overwrites() ? 1 : 0;
    }
    std::for_each(code.rbegin(), code.rend(), [&](Instruction& instruction) {
      for (Register& result : instruction.results) {
        const Register original = result;
        rename(result, overwrites_before[original] != 0);
        if (!instruction.overwrites()) continue;
        names.erase(original);
        --overwrites_before[original];
      }
      for (Value& source : instruction.sources)
        rename(source.reg, overwrites_before[source.reg] != 0);
      rename(instruction.guard.reg, overwrites_before[instruction.guard.reg] != 0);
    });
  }
}

const Pass kPass{"split_registers", run};

}  // namespace
}  // namespace warpsim::lower
