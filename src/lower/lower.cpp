#include "lower/lower.h"

#include <algorithm>

#include "base/text.h"
#include "config/gpu.h"
#include "lower/emit.h"
#include "lower/pass.h"
#include "lower/symbols.h"
#include "lower/translate.h"

namespace warpsim::lower {
namespace {

constexpr std::string_view kTranslation = "translate";
constexpr std::string_view kFusion = "fuse_multiply_add";

const config::Option<bool> kSymbols{"lower.symbols", "false",
                                    "Keeps the names of the PTX; warpsim debug sets it"};
const config::Option<bool> kAsWritten{
    "lower.as_written", "false",
    "With the names, each instruction and register; warpsim debug sets it, but for --timing"};

// clang-format off
constexpr std::string_view kPipeline[] = {
    "order_blocks",
    "split_registers",
    "propagate_copies",
    "remove_dead_code",
    "fuse_multiply_add",
    "share_expressions",
    "fold_offsets",
    "fold_integers",
    "remove_dead_code",
    "merge_shared_loads",
    "specialise",
    "share_reciprocals",
    "combine_instructions",
    "join_tests",
    "order_blocks",
    "predicate_branches",
    "order_blocks",
    "unroll_loops",
    "repeat_atomics",
    "order_blocks",
    "split_registers",
    "propagate_copies",
    "fold_offsets",
    "remove_dead_code",
    "merge_shared_loads",
    "aggregate_atomics",
    "use_uniform_pipe",
    "spill_registers",
    "schedule",
    "straighten_branches",
    "charge_moves",
    "charge_constants",
    "charge_reconvergence",
    "allocate_registers",
    "mark_load_waits",
    "mark_shared_reuse",
};
// clang-format on

// What ptxas aims for when nothing is known: full occupancy.
constexpr u32 kUsualRegisters = 32;

void run_passes(Program& program, const Request& request, std::string_view last) {
  const Target target{
      program.forms,
      gpu::architecture(request.config),
      request.resources ? request.resources->registers : kUsualRegisters,
      request.resources ? std::optional(request.resources->local_bytes) : std::nullopt,
      program.has_shared_memory,
      program.interface.parameter_bytes};
  const auto* end = std::end(kPipeline);
  if (!last.empty()) end = std::find(std::rbegin(kPipeline), std::rend(kPipeline), last).base();
  for (const std::string_view name : std::span(std::begin(kPipeline), end)) {
    const Pass& pass = **std::ranges::find(enrolled<Pass>(), name, &Pass::name);
    const bool optimises = !request.module.is_debug && request.kernel.options.optimises &&
                           (!program.functions[0].is_as_written || name == kFusion);
    if (pass.enabled && !(optimises && request.config[*pass.enabled])) continue;
    for (Function& function : program.functions) pass.run(function, target);
  }
}

Program run_passes(const Request& request, std::string_view last) {
  Program program = translate(request);
  run_passes(program, request, last);
  return program;
}

// Its results and its occupancy are those of the usual lowering, so that a fault is the same.
std::unique_ptr<exec::Kernel> lower_as_written(const Request& request, const Program& usual,
                                               u32 registers_per_thread) {
  Program program = translate(request, true);
  for (u32 index = 0; index < program.functions.size(); ++index)
    program.functions[index].fusions = usual.functions[index].fusions;
  run_passes(program, request, {});
  std::unique_ptr<exec::Kernel> kernel = emit(program, request);
  kernel->registers_per_thread = registers_per_thread;
  kernel->symbols = std::make_shared<exec::Symbols>(symbols_of(program, request));
  return kernel;
}

}  // namespace

std::vector<std::string> pass_names() {
  std::vector<std::string> names{std::string(kTranslation)};
  names.insert(names.end(), std::begin(kPipeline), std::end(kPipeline));
  return names;
}

std::vector<std::string> overrides_that_keep_accesses() {
  std::vector<std::string> overrides;
  for (const Pass* pass : enrolled<Pass>()) {
    if (pass->enabled && !pass->keeps_accesses)
      overrides.push_back(fmt::format("{}=false", pass->enabled->name));
  }
  return overrides;
}

std::unique_ptr<exec::Kernel> lower(const Request& request) {
  Program program = run_passes(request, {});
  std::unique_ptr<exec::Kernel> kernel = emit(program, request);
  if (!request.config[kSymbols]) return kernel;
  if (request.config[kAsWritten] || request.module.is_debug)
    return lower_as_written(request, program, kernel->registers_per_thread);
  kernel->symbols = std::make_shared<exec::Symbols>(symbols_of(program, request));
  return kernel;
}

std::string lower_to_text(const Request& request, std::string_view last) {
  const Program program = run_passes(request, last);
  std::vector<std::string> texts;
  texts.reserve(program.functions.size());
  for (const Function& function : program.functions) texts.push_back(to_text(function));
  return joined(texts, "\n");
}

}  // namespace warpsim::lower
