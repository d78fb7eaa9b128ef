#include "lower/emit.h"

#include <algorithm>

#include "config/gpu.h"
#include "exec/context.h"
#include "exec/grid.h"
#include "exec/trace.h"
#include "lower/traits.h"

namespace warpsim::lower {
namespace {

void note_policy(exec::Context& context, const exec::MicroOp& op, exec::LaneMask mask) {
  if (exec::Trace* const trace = context.trace; trace != nullptr && mask != 0) {
    trace->policies.resize(trace->records.size());
    trace->policies.back() = context.lanes<u64>(op.source(op.source_count))[std::countr_zero(mask)];
  }
  context.grid->kernel().infos[op.index].access(context, op, mask);
}

// So that accesses without a cache policy pay nothing for those that have one.
void hide_policy(exec::MicroOp& op, exec::MicroOpInfo& info) {
  --op.source_count;
  info.access = std::exchange(op.handler, note_policy);
}

exec::Doubt doubt_of(const Instruction& instruction) {
  if (instruction.is_spill) return exec::Doubt::kSpill;
  const bool is_fetch = instruction.issues(Unit::kTexture) || instruction.issues(Unit::kSample);
  return is_fetch ? exec::Doubt::kTexture : instruction.form->doubt;
}

class Emitter {
 public:
  Emitter(exec::Kernel& kernel, Forms& forms, const Request& request)
      : kernel_(kernel), forms_(forms), request_(request) {}

  void add_function(const Function& function) {
    function_ = &function;
    kernel_.functions.push_back(function.layout);
    kernel_.functions.back().entry = kernel_.ops.size();
    is_read_.assign(function.registers.size(), false);
    for (const Block& block : function.blocks) {
      for (const Instruction& instruction : block.code)
        instruction.for_each_read([this](Register reg) { is_read_[reg] = true; });
    }
    std::vector<u32> starts;
    std::vector<std::pair<u32, std::vector<BlockId>>> jumps;
    for (BlockId id = 0; id < function.blocks.size(); ++id) {
      const Block& block = function.blocks[id];
      starts.push_back(kernel_.ops.size());
      for (const Instruction& instruction : block.code) add(instruction);
      if (!block.targets.empty()) jumps.emplace_back(kernel_.ops.size() - 1, block.targets);
      if (block.next != kNone && block.next != id + 1) {
        jumps.emplace_back(kernel_.ops.size(), std::vector{block.next});
        add(Instruction(forms_["bra"]));
      }
      if (block.ptx_count == 0) continue;
      if (starts.back() == kernel_.ops.size()) add(Instruction(forms_["nothing"]));
      kernel_.ops[starts.back()].ptx_count = block.ptx_count;
    }
    for (auto& [index, targets] : jumps) {
      for (u32& target : targets) target = starts[target];
      exec::MicroOp& op = kernel_.ops[index];
      if (op.flow == Flow::kBranch) {
        op.immediate = targets[0];
      } else {
        op.immediate = std::ssize(kernel_.jump_tables);
        kernel_.jump_tables.push_back(targets);
      }
    }
  }

  void finish() {
    // So that a warp which has finished still has a next micro-op.
    add(Instruction(forms_["exit"]));
    const exec::Operand* operands = kernel_.operands.data();
    u32 ptx_count = 0;
    for (exec::MicroOp& op : kernel_.ops) {
      op.ptx_count_before = std::exchange(ptx_count, ptx_count + op.ptx_count);
      op.operands = operands;
      operands += op.result_count + op.source_count;
      if (kernel_.infos[op.index].hints.has_policy) hide_policy(op, kernel_.infos[op.index]);
    }
    for (auto op = kernel_.ops.rbegin(); op != kernel_.ops.rend(); ++op)
      op->run_end = op->flow == Flow::kNext ? op[-1].run_end : op->index;
    kernel_.constants.assign(constants_.begin(), constants_.end());
  }

 private:
  exec::Operand operand(const Value& value) {
    const Width width = function_->width_of(value);
    if (value.is_register())
      return {function_->slots[value.reg] * register_bytes(width), static_cast<u8>(width), width};
    const auto [known, is_new] = constants_.emplace(value.constant, kernel_.constant_bytes);
    if (is_new) kernel_.constant_bytes += round_up(register_bytes(width), 64);
    return {known->second, exec::Operand::kConstants, width};
  }

  u32 source_file(u32 index) {
    const auto named = request_.module.files.find(index);
    const std::string_view name = named == request_.module.files.end() ? "?" : named->second;
    std::vector<std::string>& files = kernel_.source_files;
    const u32 position = std::ranges::find(files, name) - files.begin();
    if (position == files.size()) files.emplace_back(name);
    return position;
  }

  void add(const Instruction& instruction) {
    const Form& form = *instruction.form;
    for (const Register reg : instruction.results)
      kernel_.operands.emplace_back(operand({reg})).is_unused = !is_read_[reg];
    for (const Value& value : instruction.sources) kernel_.operands.push_back(operand(value));
    kernel_.ops.push_back(
        {.handler = form.handlers[static_cast<std::size_t>(request_.simd)],
         .immediate = instruction.immediate,
         .guard = operand(instruction.guard),
         .guard_inversion = instruction.guard_inverted ? exec::kAllLanes : 0,
         .mode = instruction.mode,
         .ptx_count_if_active = instruction.ptx_count_if_active,
         .flow = form.flow,
         .rounding = form.rounding,
         .space = form.space,
         .result_count = static_cast<u8>(instruction.results.size()),
         .source_count = static_cast<u8>(instruction.sources.size()),
         .is_conditional = instruction.is_guarded() || instruction.ptx_count_if_active != 0,
         .index = static_cast<u32>(kernel_.ops.size())});
    exec::MicroOpInfo info = kernel_.infos.empty() ? exec::MicroOpInfo{} : kernel_.infos.back();
    info.cost = instruction.cost;
    info.consistency = form.consistency;
    info.hints = form.hints;
    info.doubt = doubt_of(instruction);
    info.access_bytes = form.access_bytes;
    info.is_within_block =
        form.space == Space::kShared && !contains<"::cluster", ".async">(form.name);
    kernel_.reads_clock |= instruction.is<"%clock", "%globaltimer">();
    kernel_.prints |= instruction.is<"service.vprintf">();
    kernel_.uses_heap |=
        instruction.is<"service.malloc", "service.free", "service.__cuda_syscall_aligned_malloc">();
    kernel_.calls_runtime |= instruction.is<"service.">() && instruction.issues(Unit::kSleep);
    kernel_.signals_host |= contains<".sys">(form.name) ||
                            (instruction.is<"st.">() && contains<".volatile">(form.name) &&
                             form.space != Space::kShared);
    if (const ptx::Instruction* origin = instruction.origin) {
      info.ptx_line = origin->line;
      info.source_line = origin->source.line;
      if (info.source_line != 0) info.source_file = source_file(origin->source.file);
    }
    kernel_.infos.push_back(info);
  }

  exec::Kernel& kernel_;
  Forms& forms_;
  const Request& request_;
  const Function* function_ = nullptr;
  std::vector<bool> is_read_;  // by register of that function
  std::map<exec::Constant, u32> constants_;
};

// For when neither a cubin nor ptxas can say. What exceeds the kernel's own bounds would spill.
u32 estimate_registers(const exec::Kernel& kernel) {
  constexpr u32 kReserved = 4;  // the stack pointer, and the assembler's own temporaries
  u32 most = 0;
  for (const exec::Function& function : kernel.functions) {
    most = std::max(most, function.registers[0] + 2 * function.registers[1]);
  }
  const u32 threads =
      std::max<u32>({kernel.most_threads, static_cast<u32>(kernel.required_block.volume()), 1});
  return std::min({most + kReserved, gpu::kMostRegistersPerThread,
                   gpu::kMostRegistersPerBlock / round_up(threads, 128) / 8 * 8});
}

}  // namespace

std::unique_ptr<exec::Kernel> emit(Program& program, const Request& request) {
  auto kernel = std::make_unique<exec::Kernel>();
  static_cast<exec::KernelInterface&>(*kernel) = program.interface;
  kernel->simd = request.simd;
  Emitter emitter(*kernel, program.forms, request);
  for (const Function& function : program.functions) emitter.add_function(function);
  emitter.finish();
  kernel->traits = traits_of(program);
  kernel->registers_per_thread =
      request.resources ? request.resources->registers : estimate_registers(*kernel);
  kernel->local_bytes =
      request.resources ? request.resources->local_bytes : kernel->functions[0].frame_bytes;
  return kernel;
}

}  // namespace warpsim::lower
