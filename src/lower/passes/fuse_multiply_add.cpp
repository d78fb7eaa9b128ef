// Contracts a floating-point multiply and add into one rounding. It is the one pass that changes
// bits, so it follows what ptxas was seen to do: neither may name a rounding mode, they lie in one
// block, and every use of the product must be fusible. Products with one use go first, and an add
// prefers its first operand.
#include <algorithm>
#include <utility>

#include "lower/analysis.h"
#include "lower/pass.h"

namespace warpsim::lower {
namespace {

// ".ftz.f32" for "add.ftz.sat.f32"; empty unless it is `kOpcode` in floating point, left unrounded.
template <Text kOpcode>
std::string precision_of(const Instruction& instruction) {
  if (!instruction.is<kOpcode>()) return "";
  const std::string_view opcode = kOpcode.characters;
  std::string rest = instruction.name().substr(opcode.size());
  if (const std::size_t sat = rest.find(".sat");
      sat != std::string::npos && !instruction.is<"mul">())
    rest.erase(sat, 4);
  const std::string_view type = std::string_view(rest).substr(rest.starts_with(".ftz") ? 4 : 0);
  return type.starts_with(".f") || type.starts_with(".bf") ? rest : "";
}

std::string precision_of_sum(const Instruction& instruction) {
  return precision_of<"add">(instruction) + precision_of<"sub">(instruction);
}

struct Use {
  u32 index;  // of the add
  u32 operand;
  bool is_negated;
};

class BlockFuser {
 public:
  BlockFuser(Function& function, BlockId id, const Definitions& definitions, Forms& forms)
      : function_(function),
        id_(id),
        code_(function.blocks[id].code),
        definitions_(definitions),
        forms_(forms) {}

  // Returns the instructions to insert, each with the index before which it goes.
  std::multimap<u32, Instruction> run() {
    for (u32 index = 0; index < code_.size(); ++index) {
      for (u32 operand = 0; operand < 2; ++operand) note_use(index, operand);
    }
    for (const bool single_use : {true, false}) {
      for (const Register product : products_) {
        const std::vector<Use>& uses = uses_[product];
        if ((uses.size() == 1) != single_use || uses.size() != definitions_.reads(product) ||
            !are_free(uses))
          continue;
        for (const Use& use : uses) fuse(*definitions_.of({product}), use);
      }
    }
    return std::move(insertions_);
  }

  // The same, for the fusions that the function comes with.
  std::multimap<u32, Instruction> repeat() {
    std::map<const ptx::Instruction*, const Instruction*> multiplies;
    for (u32 index = 0; index < code_.size(); ++index) {
      const Instruction& instruction = code_[index];
      if (!precision_of<"mul">(instruction).empty()) multiplies[instruction.origin] = &instruction;
      const auto found = function_.fusions.find(instruction.origin);
      if (found == function_.fusions.end() || precision_of_sum(instruction).empty()) continue;
      const auto [multiply, operand, is_negated] = found->second;
      fuse(*multiplies.at(multiply), {index, operand, is_negated});
    }
    return std::move(insertions_);
  }

 private:
  void note_use(u32 index, u32 operand) {
    const Instruction& add = code_[index];
    const std::string precision = precision_of_sum(add);
    if (precision.empty() || add.sources[0] == add.sources[1]) return;
    Value product = add.sources[operand];
    const Instruction* producer = definitions_.of(product);
    const bool is_negated = producer != nullptr && precision_of<"neg">(*producer) == precision &&
                            definitions_.reads(product.reg) == 1;
    if (is_negated) producer = definitions_.of(product = producer->sources[0]);
    if (producer == nullptr || precision_of<"mul">(*producer) != precision ||
        definitions_.position_of(product.reg).block != id_) {
      return;
    }
    if (uses_[product.reg].empty()) products_.push_back(product.reg);
    uses_[product.reg].push_back({index, operand, is_negated});
  }

  [[nodiscard]] bool are_free(const std::vector<Use>& uses) const {
    return std::ranges::none_of(uses,
                                [this](const Use& use) { return code_[use.index].is<"fma">(); });
  }

  Value insert(u32 before, const Form& form, Value value) {
    Instruction instruction(form, code_[before].origin);
    instruction.results = {function_.add_register(function_.width_of(value))};
    instruction.sources = {value};
    return {insertions_.emplace(before, instruction)->second.results[0]};
  }

  void fuse(const Instruction& multiply, const Use& use) {
    Instruction& add = code_[use.index];
    std::vector<Value> sources = multiply.sources;
    function_.fusions[add.origin] = {multiply.origin, use.operand, use.is_negated};
    if (function_.is_as_written ||
        !definitions_.sources_survive(multiply.results[0], {id_, use.index})) {
      for (Value& factor : sources)
        factor = insert(&multiply - code_.data(), forms_.move(function_.width_of(factor)), factor);
    }
    sources.push_back(add.sources[1 - use.operand]);
    const Form& negate = forms_["neg" + precision_of<"mul">(multiply)];
    const bool subtracts = add.is<"sub">();
    if (use.is_negated != (subtracts && use.operand == 1))
      sources[0] = insert(use.index, negate, sources[0]);
    if (subtracts && use.operand == 0) sources[2] = insert(use.index, negate, sources[2]);
    add.become(forms_["fma.rn" + add.name().substr(3)], std::move(sources));
  }

  Function& function_;
  BlockId id_;
  std::vector<Instruction>& code_;
  const Definitions& definitions_;
  Forms& forms_;
  std::vector<Register> products_;
  std::map<Register, std::vector<Use>> uses_;
  std::multimap<u32, Instruction> insertions_;
};

void run(Function& function, const Target& target) {
  if (!function.may_fuse) return;
  const Definitions definitions(function);
  std::vector<std::multimap<u32, Instruction>> insertions;
  insertions.reserve(function.blocks.size());
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    BlockFuser fuser(function, id, definitions, target.forms);
    insertions.push_back(function.is_as_written ? fuser.repeat() : fuser.run());
  }
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    std::vector<Instruction>& code = function.blocks[id].code;
    std::vector<Instruction> original = std::exchange(code, {});
    auto next = insertions[id].begin();
    for (u32 index = 0; index < original.size(); ++index) {
      for (; next != insertions[id].end() && next->first == index; ++next)
        code.push_back(next->second);
      code.push_back(std::move(original[index]));
    }
  }
}

const Pass kPass{"lower.fuse_multiply_add",
                 "Fuses multiplies and adds as ptxas does; this changes results", run,
                 Pass::Accesses::kKept};

}  // namespace
}  // namespace warpsim::lower
