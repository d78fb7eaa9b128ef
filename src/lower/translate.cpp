#include "lower/translate.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "config/gpu.h"
#include "isa/table.h"
#include "lower/calls.h"

namespace warpsim::lower {
namespace {

using SymbolKind = ptx::Symbol::Kind;

// Gathers the reasons why a kernel cannot run, each once, so that the user learns all at a time.
class Refusals {
 public:
  void add(const std::string& place, const Error& error) {
    constexpr std::size_t kMostListed = 100;
    if (error.status() != Status::kNotSimulated)
      fail(error.status(), "{}: {}", place, error.what());
    if (causes_.insert(error.what()).second && lines_.size() < kMostListed) {
      lines_.push_back(fmt::format("{}: {}", place, error.what()));
    }
  }

  void throw_if_any() const {
    if (!lines_.empty()) fail(Status::kNotSimulated, "{}", joined(lines_, "\n  "));
  }

 private:
  std::set<std::string> causes_;
  std::vector<std::string> lines_;
};

// ptxas puts a fence before a release: one across the GPU if that reaches beyond the block.
// Returns its name, or null.
const char* fence_before(std::string_view opcode) {
  constexpr const char* kWide = "fence.acq_rel.gpu";
  if (starts_with<"fence">(opcode)) return nullptr;
  if (starts_with<"barrier.cluster.arrive">(opcode))
    return contains<".relaxed">(opcode) ? nullptr : kWide;
  if (!contains<".release", ".acq_rel">(opcode)) return nullptr;
  // An atomic that names no scope has the GPU's. An mbarrier has the block's, and needs no fence.
  if (starts_with<"mbarrier">(opcode)) return contains<".cluster">(opcode) ? kWide : nullptr;
  return contains<".cta">(opcode) ? "fence.acq_rel.cta" : kWide;
}

class FunctionTranslator {
 public:
  FunctionTranslator(const Request& request, const Layout& layout, Forms& forms,
                     const ptx::Function& source, Function& function)
      : request_(request),
        layout_(layout),
        forms_(forms),
        source_(source),
        function_(function),
        operands_(request, layout, forms, source, function),
        calls_(layout, forms, source, function, operands_) {}

  void run(Refusals& refusals) {
    calls_.receive_parameters();
    const auto allocates = [](const ptx::Instruction& i) {
      return starts_with<"alloca.">(i.opcode);
    };
    if (!source_.is_kernel && std::ranges::any_of(source_.code, allocates))
      stack_at_entry_ = operands_.compute("stacksave.u64", {});
    find_blocks();
    for (u32 position = 0; position < source_.code.size(); ++position) {
      const ptx::Instruction& instruction = source_.code[position];
      block_ = block_at_[position];
      ++function_.blocks[block_].ptx_count;
      try {
        operands_.begin(block_, &instruction);
        translate(instruction);
      } catch (const Error& error) {
        refusals.add(request_.module.place(instruction.line), error);
      }
    }
    block_ = block_at_.back();
    operands_.begin(block_, nullptr);
    leave(forms_["ret"]);
  }

 private:
  // Block 0 holds only the prologue, so no branch leads to it.
  void find_blocks() {
    std::vector<bool> starts_block(source_.code.size() + 1);
    starts_block.front() = starts_block.back() = true;
    for (const ptx::Label& label : source_.labels) starts_block[label.position] = true;
    for (u32 position = 0; position < source_.code.size(); ++position) {
      if (has_opcode<"bra", "brx", "ret", "exit">(source_.code[position].opcode))
        starts_block[position + 1] = true;
    }
    for (const bool starts : starts_block) {
      if (starts) {
        function_.blocks.back().next = function_.blocks.size();
        function_.blocks.emplace_back();
      }
      block_at_.push_back(function_.blocks.size() - 1);
    }
    for (const u32 position : source_.no_unroll)
      function_.blocks[block_at_[position]].may_unroll = false;
  }

  // The `.param` variables of calls lie in the frame; a kernel's own do not.
  [[nodiscard]] bool names_argument(const ptx::Instruction& instruction) const {
    const bool is_load = starts_with<"ld.">(instruction.opcode);
    if (!is_load && !starts_with<"st.">(instruction.opcode)) return false;
    if (isa::Modifiers(instruction.opcode).space() != Space::kParameter) return false;
    if (!is_load) return true;
    const ptx::Variable* variable = addressed_variable(instruction);
    return variable == nullptr ? !source_.is_kernel : !operands_.is_kernel_parameter(variable);
  }

  [[nodiscard]] const ptx::Variable* addressed_variable(const ptx::Instruction& load) const {
    if (load.operands.size() < 2 || load.operands[1].items.empty()) return nullptr;
    return operands_.variable_of(load.operands[1].items[0]);
  }

  const Form& choose_form(const std::string& name) {
    const std::vector<Form>& candidates = forms_.find(name);
    if (candidates.empty()) fail(Status::kNotSimulated, "'{}' is not simulated", name);
    const auto form = std::ranges::find_if(candidates, [this](const Form& candidate) {
      return candidate.flow >= Flow::kBranch || operands_.fits(candidate);
    });
    if (form == candidates.end())
      fail(Status::kNotSimulated, "'{}' is not simulated with these operands", name);
    if (form->least_architecture > gpu::architecture(request_.config)) {
      fail(Status::kNotSimulated, "'{}' needs sm_{}, and this GPU is sm_{}", name,
           form->least_architecture, gpu::architecture(request_.config));
    }
    return *form;
  }

  void translate(const ptx::Instruction& instruction) {
    if (names_argument(instruction)) {
      std::string name = instruction.opcode;
      const std::size_t start = name.find(".param");
      name.replace(start, name.find('.', start + 1) - start, ".local");
      return operands_.bind(choose_form(name), {});
    }
    // It has no row in the table, since only the module knows where its constants lie.
    if (instruction.opcode == "isspacep.const" && instruction.operands.size() == 2)
      return test_for_constant(instruction);
    const Form& form = choose_form(instruction.opcode);
    switch (form.flow) {
      case Flow::kBranch:
      case Flow::kTableBranch:
        return branch(instruction, form);
      case Flow::kCall:
        return calls_.call(instruction, form);
      case Flow::kReturn:
      case Flow::kExit:
        return leave(form);
      default:
        if (const char* fence = fence_before(instruction.opcode))
          operands_.append(operands_.make(forms_[fence]));
        if (form.space != Space::kParameter || !read_parameter(instruction, form))
          operands_.bind(
              form, has_eight_bit_products() ? form.cost_on_ada.value_or(form.cost) : form.cost);
    }
  }

  // Hopper has them only in wgmma.
  [[nodiscard]] bool has_eight_bit_products() const {
    return gpu::architecture(request_.config) >= 89 && gpu::architecture(request_.config) != 90;
  }

  // Constant memory has no window: it is where the module's constants lie.
  void test_for_constant(const ptx::Instruction& test) {
    const Value address = operands_.read(test.operands[1], isa::Type::kWide);
    Value is_inside = Value::literal(0, Width::kPredicate);
    for (const ptx::Variable& variable : request_.module.variables) {
      if (variable.space != ptx::Space::kConstant) continue;
      const Value offset = operands_.compute(
          "sub.s64", {address, Value::literal(request_.address_of(variable), Width::kWide)});
      is_inside = operands_.compute(
          "setp.lt.or.u64", {offset, Value::literal(variable.bytes(), Width::kWide), is_inside});
    }
    operands_.write(test.operands[0], is_inside, isa::Type::kPredicate);
  }

  // A kernel's parameter at a fixed place is a constant of the launch.
  bool read_parameter(const ptx::Instruction& load, const Form& form) {
    const ptx::Variable* variable = addressed_variable(load);
    if (variable == nullptr || !load.operands[1].items[0].items.empty()) return false;
    u64 offset = layout_.offsets.at(variable) + load.operands[1].items[0].bits;
    const u32 size = layout_.interface.parameter_bytes;
    if (offset > size || offset + form.access_bytes > size)
      fail(Status::kInvalidPtx, "a read past the parameters");
    const isa::Slot slot = form.slots[0];
    const u8 bytes = form.access_bytes / slot.count;
    const ptx::Operand& results = load.operands[0];
    for (u32 i = 0; i < slot.count; ++i, offset += bytes) {
      const exec::Constant constant{exec::Constant::Source::kParameter, width_of(slot.type), bytes,
                                    slot.type == isa::Type::kSigned, offset};
      operands_.write(results.items.empty() ? results : results.items[i], {kNone, constant},
                      slot.type);
    }
    return true;
  }

  [[nodiscard]] const ptx::Label& label_of(const ptx::Operand& operand) const {
    if (operand.symbol.kind != SymbolKind::kLabel) fail(Status::kInvalidPtx, "expected a label");
    return source_.labels[operand.symbol.index];
  }

  void branch(const ptx::Instruction& instruction, const Form& form) {
    const bool by_table = form.flow == Flow::kTableBranch;
    if (instruction.operands.size() != (by_table ? 2 : 1))
      fail(Status::kInvalidPtx, "wrong number of operands");
    const ptx::Label& label = label_of(instruction.operands.back());
    Instruction jump = operands_.make(form);
    Block& block = function_.blocks[block_];
    if (by_table) {
      jump.sources = {operands_.read(instruction.operands[0], isa::Type::kUnsigned)};
      for (const ptx::Operand& target : label.targets)
        block.targets.push_back(block_at_[label_of(target).position]);
      if (!jump.is_guarded()) block.next = kNone;
    } else if (jump.is_guarded()) {
      block.targets = {block_at_[label.position]};
    } else {
      block.next = block_at_[label.position];
      // A `break` or a `return` may be nothing but this jump, and a debugger can stop there.
      if (function_.is_as_written) operands_.append(operands_.make(forms_["nothing"]));
      return;
    }
    operands_.append(std::move(jump));
  }

  void leave(const Form& form) {
    if (form.flow == Flow::kReturn) calls_.deliver_results();
    if (form.flow == Flow::kReturn && stack_at_entry_) {
      Instruction restore = operands_.make(forms_["stackrestore.u64"]);
      restore.sources = {*stack_at_entry_};
      operands_.append(std::move(restore));
    }
    Instruction instruction = operands_.make(source_.is_kernel ? forms_["exit"] : form);
    if (!instruction.is_guarded()) function_.blocks[block_].next = kNone;
    operands_.append(std::move(instruction));
  }

  const Request& request_;
  const Layout& layout_;
  Forms& forms_;
  const ptx::Function& source_;
  Function& function_;
  OperandTranslator operands_;
  CallTranslator calls_;
  std::vector<BlockId> block_at_;  // for each instruction, and for the end
  BlockId block_ = 0;
  std::optional<Value> stack_at_entry_;  // of a function that has `alloca`
};

void check_directives(const Request& request) {
  const std::string place = request.module.place(request.kernel.line);
  if (request.module.address_bits != 64)
    fail(Status::kNotSimulated, "{}: 32-bit addresses are not simulated", place);
  for (const char* directive : {"reqnctapercluster", "explicitcluster"}) {
    if (request.kernel.directives.contains(directive) && gpu::architecture(request.config) < 90) {
      fail(Status::kNotSimulated, "{}: '.{}' needs sm_90, and this GPU is sm_{}", place, directive,
           gpu::architecture(request.config));
    }
  }
}

}  // namespace

Program translate(const Request& request, bool is_as_written) {
  check_directives(request);
  const Layout layout(request);
  Program program{.interface = layout.interface, .has_shared_memory = layout.has_shared_memory};
  Refusals refusals;
  for (const u32 index : layout.functions) {
    const ptx::Function& source = request.module.functions[index];
    const u32 frame = layout.frame_bytes.at(index);
    Function& function = program.functions.emplace_back();
    function.name = source.name;
    function.is_kernel = source.is_kernel;
    function.is_as_written = is_as_written;
    function.may_fuse = source.options.fuses;
    function.layout = {.address = function_address(request.module_number, index),
                       .frame_bytes = frame,
                       .stack_bytes = frame};
    function.blocks.emplace_back();
    FunctionTranslator(request, layout, program.forms, source, function).run(refusals);
  }
  refusals.throw_if_any();
  return program;
}

}  // namespace warpsim::lower
