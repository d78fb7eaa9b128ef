#include "timing/sm/parameter_lines.h"

#include <bitset>
#include <map>

#include "timing/sm/constant_cache.h"

namespace warpsim::timing {
namespace {

constexpr u32 kLines = ConstantCache::kParameterLines;

// The sizes of the launch have a line of their own, and the parameters start 16 bytes into another.
// Those beyond the last line take the lines again.
u8 line_of(const exec::Constant& constant) {
  using Source = exec::Constant::Source;
  if (constant.source != Source::kParameter) return constant.source == Source::kLaunch ? 1 : 0;
  return 2 + (constant.value + 16) / ConstantCache::kLineBytes % (kLines - 2);
}

}  // namespace

std::vector<u8> new_parameter_lines(const exec::Kernel& kernel) {
  std::map<u32, u8> by_offset;
  for (const auto& [constant, offset] : kernel.constants) by_offset[offset] = line_of(constant);
  std::vector<u8> lines(kernel.ops.size());
  // Every warp that gets beyond the kernel's first branch has run what lies before it.
  std::bitset<kLines> were_read = 1;
  bool has_branched = false;
  for (const exec::MicroOp& op : kernel.ops) {
    for (u32 i = 0; i < op.source_count; ++i) {
      if (op.source(i).bank != exec::Operand::kConstants) continue;
      if (const u8 line = by_offset[op.source(i).offset]; !were_read[line]) lines[op.index] = line;
    }
    if (!has_branched) were_read.set(lines[op.index]);
    has_branched |= op.flow == exec::Flow::kBranch || op.flow == exec::Flow::kTableBranch;
  }
  return lines;
}

}  // namespace warpsim::timing
