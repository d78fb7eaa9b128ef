// The table of forms gives each instruction's cost for any operands. Many are cheaper when an
// operand is a number or is known to be narrow, or when half of the result is never read.
#include <algorithm>

#include "lower/analysis.h"
#include "lower/pass.h"

namespace warpsim::lower {
namespace {

bool is_number(const Instruction& instruction, u32 source) {
  return source < instruction.sources.size() && instruction.sources[source].is_literal();
}

u32 halves_changed(u64 mask) {
  const auto changes = [](u32 half) { return half != 0 && half != ~0U; };
  return (changes(mask) ? 1 : 0) + (changes(mask >> 32) ? 1 : 0);
}

std::optional<Cost> cost_with_number(const Instruction& instruction) {
  if (instruction.is<"bfi.b32">() && is_number(instruction, 2) && is_number(instruction, 3))
    return Cost(Unit::kInteger, 2);
  if (instruction.is<"bfe.">() && is_number(instruction, 1) && is_number(instruction, 2))
    return Cost(Unit::kInteger, ends_with<"64">(instruction.name()) ? 4 : 2);
  if (instruction.is<"bfi.b64">() && is_number(instruction, 2) &&
      instruction.sources[2].number() % 32 == 0) {
    return Cost();
  }
  if (instruction.is_integer_add() && is_number(instruction, 0) &&
      instruction.sources[0].number() == 0) {
    return Cost();  // an index into the first array of a frame
  }
  if (!is_number(instruction, 1)) return std::nullopt;
  const u64 number = instruction.sources[1].constant.value;
  if (instruction.is<"div.approx", "div.full">()) return Unit::kFp32;
  if (instruction.is<"shl.b64", "shr.u64", "shr.b64">() && number >= 32)
    return Cost(Unit::kInteger, number == 32 ? 0 : 1);
  if (instruction.is<"and.b64", "or.b64">())
    return Cost(Unit::kInteger, static_cast<u8>(halves_changed(number)));
  if (instruction.is<"mul.lo.s64", "mul.lo.u64", "mad.lo.s64", "mad.lo.u64">() && number >> 32 == 0)
    return Cost(Unit::kMultiplyWide).beside(Unit::kMultiply).then(Unit::kAdd);
  return std::nullopt;
}

// A narrow load fills its register, and a conversion can read either half of one.
bool is_redundant_extension(const Instruction& instruction, const Definitions& definitions) {
  const bool masks_byte = instruction.is<"and.b16", "and.b32">() && is_number(instruction, 1) &&
                          instruction.sources[1].number() == 0xFF;
  if (!masks_byte && !instruction.is<"cvt.u32.u16", "cvt.u32.u8", "cvt.s32.s16", "cvt.s32.s8",
                                     "cvt.u16.u8", "cvt.s16.s8">()) {
    return false;
  }
  const Instruction* load = definitions.of(instruction.sources[0]);
  return load != nullptr && load->is<"ld.">() && load->form->access_bytes <= (masks_byte ? 1 : 2);
}

// The cost of the lower half alone, if that needs only the lower halves of the sources.
std::optional<Cost> cost_of_lower_half(const Instruction& instruction) {
  if (instruction.is<"cvt.u64.u32", "cvt.s64.s32", "cvt.u32.u64", "mov.u64", "mov.s64",
                     "cvta.shared", "cvta.to.shared">()) {
    return Cost();
  }
  if (instruction.is<"add.s64", "add.u64", "sub.s64", "lea.b64", "add3.b64", "shl.b64">())
    return Unit::kAdd;
  if (instruction.is<"and.b64", "or.b64", "xor.b64">()) return Unit::kInteger;
  if (instruction.is<"mul.lo.s64", "mad.lo.s64", "mul.wide.s32", "mul.wide.u32", "mad.wide.s32",
                     "mad.wide.u32">()) {
    return Unit::kMultiply;
  }
  return std::nullopt;
}

// Addresses in shared, local and constant memory are often computed in 64 bits.
void drop_upper_halves(Function& function) {
  std::vector<bool> needs_upper(function.registers.size());
  const auto is_narrow = [&](const Instruction& instruction) {
    return instruction.results.size() == 1 && !needs_upper[instruction.results[0]] &&
           cost_of_lower_half(instruction);
  };
  // The second sweep brings what a loop's start needs to its end.
  for (const bool is_last : {false, true}) {
    std::for_each(function.blocks.rbegin(), function.blocks.rend(), [&](Block& block) {
      std::for_each(block.code.rbegin(), block.code.rend(), [&](Instruction& instruction) {
        const bool has_wide = std::ranges::any_of(instruction.sources,
                                                  [&](const Value& value) {
                                                    return function.width_of(value) == Width::kWide;
                                                  }) ||
                              (!instruction.results.empty() &&
                               function.registers[instruction.results[0]] == Width::kWide);
        if (!has_wide) return;
        if (!is_narrow(instruction)) {
          const bool has_short_address =
              instruction.form->space >= Space::kLocal && instruction.is<"ld.", "st.">();
          for (const Value& value :
               std::span(instruction.sources).subspan(has_short_address ? 1 : 0)) {
            if (value.is_register())
              needs_upper[value.reg] = function.width_of(value) == Width::kWide;
          }
        } else if (is_last && !instruction.cost.is_free()) {
          instruction.cost = cost_of_lower_half(instruction).value_or(Cost());
        }
      });
    });
  }
}

void run(Function& function, const Target& target) {
  const Definitions definitions(function);
  const bool has_no_stack = function.is_kernel && target.local_bytes == 0U;
  for (Block& block : function.blocks) {
    for (Instruction& instruction : block.code) {
      if (instruction.cost.is_free()) continue;
      if (const std::optional<Cost> cost = cost_with_number(instruction)) instruction.cost = *cost;
      if (is_redundant_extension(instruction, definitions)) instruction.cost = {};
      // ptxas gave the kernel no local memory, so its arrays are in registers.
      if (has_no_stack && instruction.form->space == Space::kLocal &&
          instruction.form->flow == Flow::kNext)
        instruction.cost = {};
    }
  }
  drop_upper_halves(function);
}

const Pass kPass{"lower.specialise", "Charges less for numbers and narrow values as operands", run};

}  // namespace
}  // namespace warpsim::lower
