// Merges loads of adjacent shared words into one vector load, where the address is provably
// aligned.
#include <algorithm>
#include <bit>
#include <utility>

#include "lower/analysis.h"
#include "lower/pass.h"

namespace warpsim::lower {
namespace {

constexpr u32 kWidest = 16;

// The largest power of two, up to kWidest, that divides each register in every lane.
class Alignments {
 public:
  explicit Alignments(const Function& function) : known_(function.registers.size(), kWidest) {
    for (bool changed = true; std::exchange(changed, false);) {
      for (const Block& block : function.blocks) {
        for (const Instruction& instruction : block.code) {
          if (instruction.results.empty()) continue;
          const u32 alignment = of_result(instruction);
          for (const Register reg : instruction.results) {
            changed |= alignment < known_[reg];
            known_[reg] = std::min(known_[reg], alignment);
          }
        }
      }
    }
  }

  [[nodiscard]] u32 of(const Value& value) const {
    if (value.is_register()) return known_[value.reg];
    return value.is_literal() ? 1 << std::countr_zero(value.constant.value | kWidest) : 1;
  }

 private:
  [[nodiscard]] u32 of_result(const Instruction& instruction) const {
    const auto source = [&](u32 index) { return of(instruction.sources[index]); };
    if (instruction.is_copy() || equals<"cvt.u32.u64", "cvt.u64.u32">(instruction.name()))
      return source(0);
    if (instruction.is<"add.s32", "add.s64", "sub.s32", "sub.s64", "or.b", "xor.b", "selp.b">())
      return std::min(source(0), source(1));
    if (instruction.is<"add3.">()) return std::min({source(0), source(1), source(2)});
    if (instruction.is<"and.b">()) return std::max(source(0), source(1));
    if (instruction.is<"mul.lo.", "mul.wide.">()) return source(0) * source(1);
    if (instruction.is<"mad.lo.s", "mad.wide.">())
      return std::min(source(0) * source(1), source(2));
    if (instruction.is<"lea.">())
      return std::min(source(0) << std::min(instruction.mode, 4U), source(1));
    if (instruction.is<"shl.">() && instruction.sources[1].is_literal()) {
      return source(0) << std::min<u64>(instruction.sources[1].constant.value, 4);
    }
    return 1;
  }

  std::vector<u32> known_;
};

// The loads from one base since anything could have changed it or the memory, by offset.
using Run = std::map<s64, Instruction*>;

void merge(const Run& run, u32 alignment, Forms& forms) {
  for (const auto& [offset, load] : run) {
    if (load->results.size() != 1) continue;
    const u32 bytes = load->form->access_bytes;
    for (u32 width = std::min(alignment, kWidest); width > bytes; width /= 2) {
      std::vector<Instruction*> parts;
      for (u32 at = 0; at < width && offset % width == 0; at += bytes) {
        const auto part = run.find(offset + at);
        if (part != run.end() && part->second->form->access_bytes == bytes)
          parts.push_back(part->second);
      }
      if (parts.size() != width / bytes) continue;
      std::vector<Register> results;
      results.reserve(parts.size());
      for (Instruction* part : parts) results.push_back(std::exchange(part->results, {})[0]);
      Instruction& first = *std::ranges::min(parts);
      first.become(
          forms["ld.shared.v" + std::to_string(parts.size()) + ".b" + std::to_string(8 * bytes)],
          first.sources);
      first.immediate = offset;
      first.results = results;
      break;
    }
  }
}

bool is_scalar_load(const Instruction& instruction) {
  const Form& form = *instruction.form;
  return form.space == Space::kShared && form.effect == Effect::kReads && form.access_bytes >= 4 &&
         instruction.results.size() == 1 && !instruction.is_guarded();
}

void run(Function& function, const Target& target) {
  const Definitions definitions(function);
  const Alignments alignments(function);
  for (Block& block : function.blocks) {
    std::map<std::pair<Register, exec::Constant>, Run> runs;
    const auto close = [&](auto is_affected) {
      std::erase_if(runs, [&](const auto& entry) {
        const Value base{entry.first.first, entry.first.second};
        if (!is_affected(base)) return false;
        merge(entry.second, alignments.of(base), target.forms);
        return true;
      });
    };
    for (Instruction& instruction : block.code) {
      const Form& form = *instruction.form;
      if (is_scalar_load(instruction) && definitions.is_stable({instruction.results[0]})) {
        runs[{instruction.sources[0].reg, instruction.sources[0].constant}].emplace(
            instruction.immediate, &instruction);
        continue;
      }
      const bool may_write = form.effect == Effect::kOrders ||
                             (form.effect == Effect::kWrites && form.space != Space::kGlobal);
      if (may_write) close([](const Value&) { return true; });
      for (const Register reg : instruction.results) {
        if (runs.contains({reg, {}})) close([reg](const Value& base) { return base.reg == reg; });
      }
    }
    close([](const Value&) { return true; });
    std::erase_if(block.code, [](const Instruction& i) {
      return i.form->effect == Effect::kReads && i.results.empty();
    });
  }
}

const Pass kPass{"lower.merge_shared_loads", "Merges adjacent shared loads into vector loads", run};

}  // namespace
}  // namespace warpsim::lower
