#include "ptx/builder.h"

#include <algorithm>
#include <bit>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "ptx/textures.h"
#include "ptx/vocabulary.h"

namespace warpsim::ptx {
namespace {

constexpr u32 kMostRegisters = 1 << 24;
constexpr u32 kMostInRange = 1 << 16;  // of other variables
constexpr u32 kNewestVersion = 9;
constexpr u64 kLargestVariable = 1024 * kGiB;
constexpr u64 kLargestAlignment = 2 * kMiB;

}  // namespace

Builder::Builder(Module& module, std::string_view part, u32 line,
                 std::span<const std::string_view> unread)
    : module_(module),
      unread_(unread),
      is_lone_function_(part.size() != module.text->size()),
      position_(part.data() - module.text->data()),
      previous_word_(position_),
      line_(line) {}

std::string_view Builder::take(std::size_t length) {
  line_ += std::ranges::count(token_, '\n');
  if (!unread_.empty() && unread_[0].data() == module_.text->data() + position_) {
    if (in_function_) function().is_unread = true;
    line_ += std::ranges::count(unread_[0], '\n');
    position_ += unread_[0].size();
    unread_ = unread_.subspan(1);
  }
  token_ = std::string_view(*module_.text).substr(position_, length);
  if (token_[0] == '.' && (token_ == ".entry" || token_ == ".func")) {
    const std::string_view text = *module_.text;
    const std::string before = trimmed(text.substr(previous_word_, position_ - previous_word_));
    function_start_ = before == ".visible" || before == ".weak" || before == ".extern"
                          ? previous_word_
                          : position_;
    function_line_ =
        line_ - std::ranges::count(text.substr(function_start_, position_ - function_start_), '\n');
  }
  if (token_[0] > ' ') previous_word_ = position_;
  position_ += length;
  return token_;
}

void Builder::nest(int change) {
  if (change < 0 && depth_ == 0) return;
  depth_ += change;
  if (depth_ > kDeepestNesting) {
    fail(Status::kInvalidPtx, "brackets nest more than {} deep", kDeepestNesting);
  }
}

void Builder::set_version(std::string_view number) {
  const std::vector<std::string> parts = split(number, '.');
  const std::optional<u32> major = parse_number<u32>(parts.front());
  const std::optional<u32> minor = parse_number<u32>(parts.back());
  if (!major || !minor) fail(Status::kInvalidPtx, "'{}' is not a version", number);
  if (*major > kNewestVersion)
    fail(Status::kUnknownPtxVersion, "PTX version {} is not known; the newest is {}", number,
         kNewestVersion);
  module_.version = *major * 10 + *minor;
  // Before there was `.address_size`, addresses were the host's.
  if (module_.version < 23) module_.address_bits = 64;
}

void Builder::add_target(std::string_view word) {
  if (word.starts_with("sm_") || word.starts_with("compute_")) {
    module_.target = word;
  } else if (word == "debug") {
    module_.is_debug = true;
  } else if (word == "map_f64_to_f32") {
    // It was meant for GPUs without doubles. For today's, ptxas ignores it.
    if (module_.architecture() >= 13)
      fail(Status::kInvalidPtx, "'{}' is only for targets before sm_13", word);
  } else if (word != "texmode_unified" && word != "texmode_independent") {
    fail(Status::kInvalidPtx, "unknown target '{}'", word);
  }
}

void Builder::set_address_size(u64 bits) {
  if (bits != 32 && bits != 64) fail(Status::kInvalidPtx, "the address size must be 32 or 64");
  module_.address_bits = bits;
}

void Builder::add_alias(std::string_view alias, std::string_view original) {
  aliases.emplace_back(alias, original);
}

void Builder::qualify(Variable& variable, std::string_view word) {
  if (const std::optional<u32> bytes = type_bytes(word)) {
    variable.type = word;
    variable.scalar_bytes = *bytes;
  } else if (word == "v2" || word == "v4" || word == "v8") {
    variable.vector_width = word[1] - '0';
  } else if (word == "managed") {
    variable.is_managed = true;
  } else if (word != "ptr" && word != "unified") {
    fail(Status::kInvalidPtx, "'.{}' is not a type", word);
  }
}

void Builder::align(Variable& variable, u64 alignment) {
  if (!std::has_single_bit(alignment) || alignment > kLargestAlignment) {
    fail(Status::kInvalidPtx, "an alignment must be a power of two up to {}", kLargestAlignment);
  }
  // After the type of a parameter, it describes what the pointer points to.
  if (variable.space != Space::kParameter || variable.type.empty() || variable.type == "b8") {
    variable.stated_alignment = alignment;
  }
}

Variable Builder::qualified(Variable declarator, const Variable& qualifiers) {
  Variable variable = qualifiers;
  variable.name = declarator.name;
  variable.range = declarator.range;
  variable.dimensions = std::move(declarator.dimensions);
  variable.initialiser = std::move(declarator.initialiser);
  variable.line = declarator.line;
  if (variable.type.empty()) fail(Status::kInvalidPtx, "'{}' has no type", variable.name);
  // A 128-bit register is a pair of wide ones.
  if (variable.space == Space::kRegister && variable.type == "b128") {
    variable.scalar_bytes /= 2;
    variable.vector_width *= 2;
  }
  if (variable.range > kMostRegisters) {
    fail(Status::kInvalidPtx, "more than {} registers in one declaration", kMostRegisters);
  }
  if (variable.initialiser && !variable.dimensions.empty() && variable.dimensions[0] == 0) {
    variable.dimensions[0] = variable.initialiser->items.size();
  }
  u128 bytes = u128{variable.scalar_bytes} * variable.vector_width;
  for (const u64 extent : variable.dimensions) {
    bytes *= extent;
    if (bytes > kLargestVariable) fail(Status::kInvalidPtx, "'{}' is over 1 TiB", variable.name);
  }
  return variable;
}

void Builder::append_each(std::vector<Variable>& list, Variable variable) {
  const u64 count = std::exchange(variable.range, 0);
  if (count == 0) return list.push_back(std::move(variable));
  if (count > kMostInRange)
    fail(Status::kInvalidPtx, "more than {} variables in one declaration", kMostInRange);
  if (variable.initialiser) fail(Status::kInvalidPtx, "a range of variables cannot have a value");
  for (u64 number = 0; number < count; ++number)
    list.emplace_back(variable).name =
        module_.numbered_names.emplace_back(fmt::format("{}{}", variable.name, number));
}

void Builder::declare(Variable variable) {
  variable.scope = scope_;
  if (in_function_ && variable.space == Space::kRegister)
    return function().variables.push_back(std::move(variable));
  append_each(in_function_ ? function().variables : module_.variables, std::move(variable));
}

void Builder::begin_function(Linkage linkage, bool is_kernel, std::string_view name,
                             std::vector<Variable> results, std::vector<Variable> parameters) {
  module_.functions.push_back({.name = name,
                               .is_kernel = is_kernel,
                               .linkage = linkage,
                               .line = line_,
                               .first_line = function_line_});
  std::vector<Variable>& variables = function().variables;
  for (Variable& result : results) append_each(variables, std::move(result));
  function().result_count = variables.size();
  for (Variable& parameter : parameters) append_each(variables, std::move(parameter));
  function().parameter_count = variables.size() - function().result_count;
  in_function_ = true;
  source_ = {};
}

void Builder::add_directive(std::string_view name, std::vector<u64> values) {
  function().directives[name] = std::move(values);
}

void Builder::end_function() {
  function().text =
      std::string_view(*module_.text).substr(function_start_, position_ - function_start_);
  in_function_ = false;
}

void Builder::open_scope() {
  function().has_body = true;
  function().enclosing_scope.push_back(scope_);
  scope_ = function().enclosing_scope.size() - 1;
}

void Builder::close_scope() { scope_ = function().enclosing_scope[scope_]; }

void Builder::add_label(std::string_view name, std::vector<Operand> targets) {
  const u32 position = function().code.size();
  function().labels.push_back({name, position, std::move(targets), line_, scope_});
}

void Builder::add_pragma(std::string_view text) {
  if (in_function_ && text == "nounroll") function().no_unroll.push_back(function().code.size());
}

void Builder::set_caller(Position position) {
  callers_.push_back(
      {static_cast<u32>(position[0]), static_cast<u32>(position[1]), last_inlined_at_[position]});
  caller_ = callers_.size();
}

void Builder::set_source(Position position) {
  // After a line 0, nvcc comes back to a place without naming its caller again.
  u32& caller = last_inlined_at_[position];
  if (caller_ != 0 || source_.line != 0) caller = std::exchange(caller_, 0);
  source_ = {static_cast<u32>(position[0]), static_cast<u32>(position[1]), caller};
}

void Builder::attribute_to_callers() {
  std::set<u32> headers;
  for (const auto& [index, name] : module_.files) {
    if (is_system_header(name)) headers.insert(index);
  }
  for (Function& function : module_.functions) {
    for (Instruction& instruction : function.code) {
      SourceLine caller = instruction.source;
      while (caller.inlined_at != 0 && headers.contains(caller.file))
        caller = callers_[caller.inlined_at - 1];
      if (!headers.contains(caller.file)) instruction.source = caller;
    }
  }
}

void Builder::add_instruction(Instruction instruction, std::string_view guard, bool negated) {
  const std::string_view opcode = instruction.opcode;
  if (!is_opcode(opcode.substr(0, opcode.find('.')))) {
    fail(Status::kInvalidPtx, "'{}' is not a PTX instruction", opcode);
  }
  if (!guard.empty()) {
    instruction.guard = Operand{.kind = Operand::Kind::kName, .negated = negated, .name = guard};
  }
  instruction.source = source_;
  instruction.scope = scope_;
  flatten_texture_operands(instruction);
  function().code.push_back(std::move(instruction));
}

}  // namespace warpsim::ptx
