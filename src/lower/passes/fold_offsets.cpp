// An access takes a number that was added to its address as its offset.
#include "lower/analysis.h"
#include "lower/pass.h"

namespace warpsim::lower {
namespace {

void fold(Instruction& access, Position at, Definitions& definitions) {
  for (;;) {
    const Instruction* add = definitions.of(access.sources[0]);
    if (add == nullptr || !add->is_integer_add() || !add->sources[1].is_literal() ||
        !definitions.sources_survive(add->results[0], at))
      return;
    access.immediate += add->sources[1].number();
    std::vector<Value> sources = access.sources;
    sources[0] = add->sources[0];
    const Cost cost = access.cost;  // the arguments of calls are free
    definitions.rewrite(access, *access.form, std::move(sources));
    access.cost = cost;
  }
}

void run(Function& function, const Target& /*target*/) {
  Definitions definitions(function);
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    std::vector<Instruction>& code = function.blocks[id].code;
    for (u32 index = 0; index < code.size(); ++index) {
      if (code[index].form->space != Space::kNone) fold(code[index], {id, index}, definitions);
    }
  }
}

const Pass kPass{"lower.fold_offsets", "Folds added numbers into the offsets of accesses", run};

}  // namespace
}  // namespace warpsim::lower
