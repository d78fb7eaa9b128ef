// Local memory that ptxas gave a kernel beyond its arrays holds spilled registers. This spills as
// many: of the values that are live where most are, those that are used least. `spill_count` of
// bench/lowering compares the accesses.
#include <algorithm>
#include <cmath>
#include <utility>

#include "lower/control_flow.h"
#include "lower/live_set.h"
#include "lower/pass.h"

namespace warpsim::lower {
namespace {

// A value that is used again within so many instructions is not loaded again (`spill_reuse`).
constexpr std::size_t kLongestHeld = 128;

std::vector<Register> live_at_peak(const Function& function) {
  const Liveness liveness(function);
  LiveSet live(function);
  const auto walk_back = [&](BlockId id, u32 stop, auto visit) {
    for (const Register reg : liveness.at_end[id]) live.set(reg, true);
    const std::vector<Instruction>& code = function.blocks[id].code;
    for (u32 index = code.size(); index-- > stop; visit(index)) live.step_back(code[index]);
  };
  Position peak;
  s32 most = 0;
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    walk_back(id, 0, [&](u32 index) {
      if (live.pressure() > most) peak = {id, index};
      most = std::max(most, live.pressure());
    });
    for (const Register reg : liveness.at_start[id]) live.set(reg, false);
  }
  walk_back(peak.block, peak.index, [](u32) {});
  std::vector<Register> registers;
  for (Register reg = 0; reg < function.registers.size(); ++reg) {
    if (live.members()[reg] && live.weight(reg) != 0) registers.push_back(reg);
  }
  return registers;
}

// The accesses that spilling each register would add. Infinite for one that must stay.
std::vector<double> prices(const Function& function) {
  constexpr double kTripsOfLoop = 16;  // a guess; it only ranks the values
  const Loops loops(function);
  std::vector<double> prices(function.registers.size());
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    const double runs = std::pow(kTripsOfLoop, loops.depth(id));
    for (const Instruction& instruction : function.blocks[id].code) {
      const bool must_stay =
          instruction.is_guarded() || instruction.form->effect == Effect::kOrders;
      for (const Register reg : instruction.results) prices[reg] += must_stay ? HUGE_VAL : runs;
      instruction.for_each_read([&](Register reg) { prices[reg] += runs; });
    }
  }
  return prices;
}

void insert_accesses(Function& function, const std::map<Register, u32>& offsets, Forms& forms) {
  for (Block& block : function.blocks) {
    // The register that last held each spilled value, and where.
    std::map<Register, std::pair<Register, std::size_t>> held;
    for (Instruction& instruction : std::exchange(block.code, {})) {
      const ptx::Instruction* origin = instruction.origin;
      const auto access = [&](const std::string& stem, Register reg) -> Instruction& {
        const bool is_wide = function.registers[reg] == Width::kWide;
        Instruction& added = block.code.emplace_back(forms[stem + (is_wide ? "64" : "32")], origin);
        added.sources = {Value::literal(offsets.at(reg), Width::kWide)};
        added.is_spill = true;
        return added;
      };
      for (Value& source : instruction.sources) {
        if (!offsets.contains(source.reg)) continue;
        const auto [last, is_new] = held.try_emplace(source.reg);
        auto& [copy, place] = last->second;
        if (is_new || block.code.size() - place > kLongestHeld) {
          copy = function.add_register(function.registers[source.reg]);
          access("ld.local.b", source.reg).results = {copy};
        }
        place = block.code.size();
        source.reg = copy;
      }
      const std::vector<Register> results = instruction.results;
      block.code.push_back(std::move(instruction));
      for (const Register reg : results) {
        if (offsets.contains(reg)) access("st.local.b", reg).sources.push_back({reg});
        held.erase(reg);
      }
    }
  }
}

// The local memory of a kernel that calls also holds the frames of other functions.
bool calls(const Block& block) {
  return std::ranges::any_of(block.code,
                             [](const Instruction& i) { return i.is<"call", "alloca">(); });
}

void run(Function& function, const Target& target) {
  const u32 limit = target.local_bytes.value_or(0);
  u32& used = function.layout.frame_bytes;
  if (!function.is_kernel || limit <= used || std::ranges::any_of(function.blocks, calls)) return;
  std::vector<Register> candidates = live_at_peak(function);
  const std::vector<double> price = prices(function);
  std::ranges::stable_sort(candidates, {}, [&price](Register reg) { return price[reg]; });
  std::map<Register, u32> offsets;
  for (const Register reg : candidates) {
    const u32 bytes = function.registers[reg] == Width::kWide ? 8 : 4;
    if (std::isinf(price[reg]) || round_up(used, bytes) + bytes > limit) continue;
    offsets[reg] = round_up(used, bytes);
    used = offsets[reg] + bytes;
  }
  function.layout.stack_bytes = used = round_up(used, 16);
  insert_accesses(function, offsets, target.forms);
}

const Pass kPass{"lower.spill_registers", "Spills as many registers to local memory as ptxas did",
                 run};

}  // namespace
}  // namespace warpsim::lower
