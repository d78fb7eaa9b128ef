// Where all lanes update one address, ptxas has the warp combine its operands and one lane do the
// atomic. This charges the instructions around it, which `atomics` of bench/lowering counts.
#include "lower/control_flow.h"
#include "lower/pass.h"

namespace warpsim::lower {
namespace {

Cost overhead_of(const Instruction& atomic, bool has_uniform_operand) {
  // A vote, the lane's number, the leader, and whether this lane is it.
  const Cost election = Cost(Unit::kSpecialRegister).beside(Unit::kUniform, 2).then(Unit::kInteger);
  if (atomic.results.empty())
    return election.then(Unit::kSpecial).then(Unit::kAdd, has_uniform_operand ? 0 : 1);
  // Each lane adds what those below it added: a count of them, or else a scan.
  if (has_uniform_operand)
    return election.beside(Unit::kSpecial, 2).beside(Unit::kShuffle).beside(Unit::kAdd, 3);
  return election.then(Unit::kShuffle, 7).beside(Unit::kAdd, 13);
}

void run(Function& function, const Target& /*target*/) {
  std::optional<Divergence> divergence;  // few kernels need it
  for (Block& block : function.blocks) {
    for (Instruction& atomic : block.code) {
      const std::string& name = atomic.name();
      if (!atomic.is<"atom.", "red.">() || atomic.cost.instructions() != 1 ||
          !contains<".add.">(name) || name.find('f', name.rfind('.')) != std::string::npos) {
        continue;
      }
      if (!divergence) divergence.emplace(function);
      const Value& operand = atomic.sources[1];
      // Shared memory counts increments by itself.
      const bool is_counted = atomic.form->space == Space::kShared && atomic.results.empty() &&
                              operand == Value::literal(1);
      const bool is_uniform = divergence->is_uniform(operand);
      if (divergence->is_uniform(atomic.sources[0]) && !is_counted &&
          (is_uniform || function.width_of(operand) == Width::kWord)) {
        atomic.cost = overhead_of(atomic, is_uniform).then(atomic.cost);
      }
    }
  }
}

const Pass kPass{"lower.aggregate_atomics",
                 "Charges the election of one lane for an atomic add on one address", run};

}  // namespace
}  // namespace warpsim::lower
