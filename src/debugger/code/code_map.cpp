#include "debugger/code/code_map.h"

#include <fmt/format.h>

#include "base/text.h"
#include "ptx/syntax.h"

namespace warpsim::debugger {
namespace {

using exec::Flow;
using Place = CodeMap::Place;

std::vector<exec::Symbols::Register> lowered_registers(const exec::Function& function) {
  static constexpr const char* kTypes[] = {"b32", "b64", "pred"};
  std::vector<exec::Symbols::Register> registers;
  for (u8 bank = 0; bank < exec::kWidthCount; ++bank) {
    const auto width = static_cast<exec::Width>(bank);
    for (u32 slot = 0; slot < function.registers[bank]; ++slot) {
      registers.push_back({fmt::format("${}{}", "rdp"[bank], slot),
                           kTypes[bank],
                           {slot * exec::register_bytes(width), bank, width}});
    }
  }
  return registers;
}

// Its line, or within an inlined call deeper than `depth` the line of that call.
u32 line_at_depth(const Place& place, u32 depth) {
  u32 line = place.line;
  for (const Scope* scope = place.scope; scope != nullptr && scope->inline_depth > depth;
       scope = scope->parent) {
    if (!scope->function.empty()) line = scope->call_line;
  }
  return line;
}

const Scope* function_around(const Scope* scope) {
  while (scope != nullptr && scope->function.empty()) scope = scope->parent;
  return scope;
}

void add_line(Routine& routine, const Place& place) {
  if (place.file == nullptr) return;
  if (routine.file.empty()) routine.file = *place.file;
  if (routine.file == *place.file) routine.lines.insert(place.line);
}

}  // namespace

CodeMap::CodeMap(std::shared_ptr<const exec::Kernel> code, PtxText& text)
    : kernel(std::move(code)), symbols(*kernel->symbols), text(text), places(kernel->ops.size()) {
  for (u32 function = 0; function < kernel->functions.size(); ++function) {
    place_function(function);
    lowered_registers_.push_back(symbols.is_as_written
                                     ? std::vector<exec::Symbols::Register>()
                                     : lowered_registers(kernel->functions[function]));
    auto& by_name = registers_by_name_.emplace_back();
    for (const exec::Symbols::Register& named : registers_of(function))
      by_name.emplace(named.name, &named);
  }
  link_predecessors();
  for (u32 op = 0; op < places.size(); ++op) {
    Place& place = places[op];
    const u32 body = entries[place.function].op;
    place.is_library = is_library(place.file);
    place.starts_line =
        op == body ||
        (op > body && place.starts_instruction &&
         (place.file == nullptr || std::ranges::any_of(predecessors_[op], [&](u32 before) {
            return is_new_line(before, op);
          })));
  }
  list_inlined_calls();
}

bool CodeMap::is_library(const std::string* file) const {
  const std::string& own_file = entries[0].routine.file;
  if (own_file.empty() || file == nullptr) return !own_file.empty();
  return *file != own_file && ptx::is_system_header(*file) && !ptx::is_system_header(own_file);
}

u32 CodeMap::end_of(u32 function) const {
  return function + 1 < kernel->functions.size() ? kernel->functions[function + 1].entry
                                                 : places.size();
}

// A micro-op that has no instruction of its own carries the lines of the one before it.
void CodeMap::place_function(u32 function) {
  const u32 entry = kernel->functions[function].entry;
  const std::string& symbol = symbols.functions[function].name;
  Routine routine{symbol, function_name(symbol), function == 0};
  std::optional<u32> first;
  for (u32 op = entry; op < end_of(function); ++op) {
    const exec::MicroOpInfo& info = kernel->infos[op];
    Place& place = places[op];
    place = op == entry ? Place{function} : places[op - 1];
    place.starts_instruction = info.ptx_line != (op == 0 ? 0 : kernel->infos[op - 1].ptx_line);
    if (!place.starts_instruction) continue;
    first_ops_.emplace(place.ptx_line = info.ptx_line, op);
    if (symbols.is_as_written) place.scope = text.debug_info(info.ptx_line).scope_at(info.ptx_line);
    if (info.source_line != 0) {
      place.file = &kernel->source_files[info.source_file];
      place.line = info.source_line;
    }
    if (place.inline_depth() == 0) add_line(routine, place);
    if (!first) first = op;
  }
  for (u32 op = entry; op < first.value_or(entry); ++op) {
    places[op] = places[*first];
    places[op].starts_instruction = false;
  }
  entries.push_back({std::move(routine), first.value_or(entry)});
  entries.back().op = end_of_prologue(function);
}

// Compilers put what fetches the parameters under a `.loc` with a column of 0.
u32 CodeMap::end_of_prologue(u32 function) const {
  const u32 first = entries[function].op;
  for (u32 op = first + 1;
       symbols.is_as_written && op < end_of(function) && kernel->ops[op - 1].flow < Flow::kBranch;
       ++op) {
    for (u32 line = places[op - 1].ptx_line + 1; line < places[op].ptx_line; ++line) {
      const std::string directive = trimmed(text.line(line));
      if (directive.starts_with(".loc") && !directive.starts_with(".local") &&
          !directive.ends_with(" 0"))
        return op;
    }
  }
  return first;
}

void CodeMap::link_predecessors() {
  predecessors_.resize(places.size());
  for (const exec::MicroOp& op : kernel->ops) {
    if (op.flow == Flow::kBranch) predecessors_[op.immediate].push_back(op.index);
    if (op.flow == Flow::kTableBranch) {
      for (const u32 target : kernel->jump_tables[op.immediate])
        predecessors_[target].push_back(op.index);
    }
    const bool jumps =
        op.flow >= Flow::kBranch && op.flow != Flow::kCall && op.flow != Flow::kIndirectCall;
    const bool is_guarded = op.guard.bank != exec::Operand::kConstants;
    if (op.index + 1 < end_of(places[op.index].function) && (!jumps || is_guarded))
      predecessors_[op.index + 1].push_back(op.index);
  }
}

bool CodeMap::is_loop_within_line(u32 head, u32 branch) const {
  return head <= branch && std::all_of(&places[head], &places[branch], [&](const Place& place) {
           return line_at_depth(place, places[head].inline_depth()) == places[head].line;
         });
}

bool CodeMap::is_new_line(u32 before, u32 op) const {
  const Place& from = places[before];
  const Place& to = places[op];
  if (from.inline_depth() > to.inline_depth())
    return line_at_depth(from, to.inline_depth()) != to.line;
  return from.line != to.line || from.file != to.file ||
         function_around(from.scope) != function_around(to.scope) ||
         is_loop_within_line(op, before);
}

void CodeMap::list_inlined_calls() {
  std::map<const Scope*, std::size_t> positions;
  for (u32 op = 0; op < places.size(); ++op) {
    for (const Scope* call = function_around(places[op].scope);
         call != nullptr && call->inline_depth != 0; call = function_around(call->parent)) {
      const auto [position, is_new] = positions.emplace(call, entries.size());
      if (is_new) entries.push_back({{call->function, function_name(call->function)}, op});
      if (call->inline_depth == places[op].inline_depth())
        add_line(entries[position->second].routine, places[op]);
    }
  }
}

std::vector<Routine> CodeMap::routines() const {
  std::vector<Routine> all;
  all.reserve(entries.size());
  for (const Entry& entry : entries) all.push_back(entry.routine);
  return all;
}

const exec::Symbols::Register* CodeMap::find_register(std::string_view name, u32 op) const {
  const auto [first, end] = registers_by_name_[places[op].function].equal_range(name);
  const exec::Symbols::Register* found = nullptr;
  for (auto each = first; each != end; ++each) {
    if (found == nullptr || each->second->line <= places[op].ptx_line) found = each->second;
  }
  return found;
}

bool CodeMap::writes(u32 op, const Variable::Location& location) const {
  if (!location.lines.hold(places[op].ptx_line + 1)) return false;
  const exec::Symbols::Register* named = find_register(location.register_name(), op);
  const exec::MicroOp& writer = kernel->ops[op];
  return named != nullptr && std::any_of(writer.operands, writer.operands + writer.result_count,
                                         [named](exec::Operand result) {
                                           return result.bank == named->operand.bank &&
                                                  result.offset == named->operand.offset;
                                         });
}

// DWARF says that a location holds until the next one starts in the text. After a branch that is
// wrong: an `else` would get the register of its `if`. So this goes back along the branches, to the
// places at which locations start.
const std::vector<const Variable::Location*>& CodeMap::locations_at(const Variable& variable,
                                                                    u32 op) {
  const auto [known, is_new] = locations_.try_emplace({&variable, op});
  std::vector<const Variable::Location*>& found = known->second;
  if (!is_new) return found;
  if (variable.locations.size() == 1 && variable.locations[0].lines.first == 0)
    return found = {variable.locations.data()};
  std::map<u32, const Variable::Location*> starts;  // by micro-op
  for (const Variable::Location& location : variable.locations) {
    const auto start = first_ops_.lower_bound(location.lines.first);
    if (start != first_ops_.end()) starts[start->second] = &location;
  }
  std::set<const Variable::Location*> reaching;
  std::set<u32> seen{op};
  for (std::vector<u32> pending{op}; !pending.empty();) {
    const u32 at = pending.back();
    pending.pop_back();
    if (const auto start = starts.find(at); start != starts.end()) {
      reaching.insert(start->second);
      continue;
    }
    for (const u32 before : predecessors_[at]) {
      const auto written = std::ranges::find_if(
          variable.locations, [&](const auto& each) { return writes(before, each); });
      if (written != variable.locations.end()) {
        reaching.insert(&*written);
      } else if (seen.insert(before).second) {
        pending.push_back(before);
      }
    }
  }
  for (const Variable::Location* location : reaching) {
    const std::string name = location->register_name();
    if (name.empty() || std::ranges::count(found, name, &Variable::Location::register_name) == 0)
      found.push_back(location);
  }
  return found;
}

}  // namespace warpsim::debugger
