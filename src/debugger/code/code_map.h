// For each micro-op of a kernel: its function, its lines, its scope, and whether a stop there is
// at the start of anything that a user knows.
#pragma once

#include "debugger/code/ptx_text.h"
#include "debugger/code/routine.h"
#include "exec/symbols.h"

namespace warpsim::debugger {

class CodeMap {
 public:
  struct Place {
    [[nodiscard]] u32 inline_depth() const { return scope == nullptr ? 0 : scope->inline_depth; }

    u32 function = 0;  // in Kernel::functions
    u32 ptx_line = 0;
    const std::string* file = nullptr;  // null without a source line
    u32 line = 0;
    const Scope* scope = nullptr;
    bool starts_instruction = false;
    bool starts_line = false;  // or an instruction, in a kernel without source lines
    bool is_library = false;
  };

  // A function or an inlined call of one, with the micro-op that follows its prologue.
  struct Entry {
    Routine routine;
    u32 op = 0;
  };

  CodeMap(std::shared_ptr<const exec::Kernel> kernel, PtxText& text);

  [[nodiscard]] std::vector<Routine> routines() const;
  // Whether this source, or the lack of one, is the toolkit's while the kernel is the user's own.
  [[nodiscard]] bool is_library(const std::string* file) const;
  // Those in which the variable may be when a thread comes to `op`; none if it has no value yet.
  const std::vector<const Variable::Location*>& locations_at(const Variable& variable, u32 op);
  // Of a function, as the PTX names them or else as `warpsim lower` does.
  [[nodiscard]] const std::vector<exec::Symbols::Register>& registers_of(u32 function) const {
    return symbols.is_as_written ? symbols.functions[function].registers
                                 : lowered_registers_[function];
  }
  // The one that has this name at `op`, or null.
  [[nodiscard]] const exec::Symbols::Register* find_register(std::string_view name, u32 op) const;

  const std::shared_ptr<const exec::Kernel> kernel;
  const exec::Symbols& symbols;
  PtxText& text;
  std::vector<Place> places;
  std::vector<Entry> entries;  // first those of Kernel::functions, in their order

 private:
  void place_function(u32 function);
  [[nodiscard]] u32 end_of(u32 function) const;
  [[nodiscard]] u32 end_of_prologue(u32 function) const;
  void link_predecessors();
  [[nodiscard]] bool is_new_line(u32 before, u32 op) const;
  [[nodiscard]] bool is_loop_within_line(u32 head, u32 branch) const;
  void list_inlined_calls();
  [[nodiscard]] bool writes(u32 op, const Variable::Location& location) const;

  std::vector<std::vector<u32>> predecessors_;
  std::map<u32, u32> first_ops_;  // by line of the PTX
  std::vector<std::vector<exec::Symbols::Register>> lowered_registers_;
  std::vector<std::multimap<std::string_view, const exec::Symbols::Register*>> registers_by_name_;
  std::map<std::pair<const Variable*, u32>, std::vector<const Variable::Location*>> locations_;
};

}  // namespace warpsim::debugger
