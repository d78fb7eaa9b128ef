// Collects what the parser reads into a Module, so that the grammar holds no logic.
#pragma once

#include <array>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "ptx/syntax.h"

namespace warpsim::ptx {

class Builder {
 public:
  // How deep brackets and blocks may nest.
  static constexpr u32 kDeepestNesting = 256;

  // It reads `part` of the module's text, which starts on `line`, and leaves out the `unread`
  // bodies.
  Builder(Module& module, std::string_view part, u32 line,
          std::span<const std::string_view> unread);

  // For the grammar's choice between a module and one function. True once, if this is a function.
  bool starts_lone_function() { return std::exchange(is_lone_function_, false); }

  // The scanner reports each token, which is how names become views and errors get their line.
  std::string_view take(std::size_t length);
  void nest(int change);
  [[nodiscard]] u32 line() const { return line_; }
  [[nodiscard]] std::string_view last_token() const { return token_; }

  void set_version(std::string_view number);
  void add_target(std::string_view word);
  void set_address_size(u64 bits);
  void add_file(u64 index, std::string_view name) { module_.files[index] = name; }
  void add_alias(std::string_view alias, std::string_view original);

  // Applies `.f32`, `.v4`, `.ptr` and the like to a declaration.
  static void qualify(Variable& variable, std::string_view word);
  static void align(Variable& variable, u64 alignment);
  // Joins a name, with its extents and initialiser, to the qualifiers that stand before it.
  static Variable qualified(Variable declarator, const Variable& qualifiers);
  void declare(Variable variable);

  void begin_function(Linkage linkage, bool is_kernel, std::string_view name,
                      std::vector<Variable> results, std::vector<Variable> parameters);
  void add_directive(std::string_view name, std::vector<u64> values);
  void end_function();
  void open_scope();
  void close_scope();
  void add_label(std::string_view name, std::vector<Operand> targets = {});
  void add_pragma(std::string_view text);
  using Position = std::array<u64, 3>;  // file, line and column
  void set_caller(Position position);
  void set_source(Position position);
  // What was inlined from the toolkit's or the system's headers gets the line that called it.
  void attribute_to_callers();
  void add_instruction(Instruction instruction, std::string_view guard = {}, bool negated = false);

  // For the checker: each alias and the function that it stands for.
  std::vector<std::pair<std::string_view, std::string_view>> aliases;

 private:
  Function& function() { return module_.functions.back(); }

  // Appends the variable, or each one of its range.
  void append_each(std::vector<Variable>& list, Variable variable);

  Module& module_;
  std::span<const std::string_view> unread_;  // those still ahead
  bool is_lone_function_;
  std::size_t position_;
  std::size_t previous_word_;  // where the last token that is no space starts
  std::size_t function_start_ = 0;
  std::string_view token_;
  u32 line_;
  u32 function_line_ = 0;
  u32 depth_ = 0;
  bool in_function_ = false;
  u32 scope_ = 0;
  SourceLine source_;
  u32 caller_ = 0;
  std::vector<SourceLine> callers_;
  std::map<Position, u32> last_inlined_at_;
};

}  // namespace warpsim::ptx
