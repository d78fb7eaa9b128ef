#include "debugger/code/routine.h"

#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "device/code.h"

namespace warpsim::debugger {
namespace {

// Where the parenthesis opens that the text ends with.
std::size_t opening_of(std::string_view text) {
  int depth = 0;
  for (std::size_t at = text.size(); at-- > 0;) {
    depth += text[at] == ')' ? 1 : text[at] == '(' ? -1 : 0;
    if (depth == 0) return at;
  }
  return text.size();
}

bool ends_in_name(std::string_view whole, std::string_view name) {
  return whole == name || whole.ends_with("::" + std::string(name));
}

}  // namespace

std::string function_name(const std::string& symbol) {
  std::string name = symbol.starts_with("_Z") ? demangled(symbol) : symbol;
  const std::size_t end = name.rfind(')');
  if (end == std::string::npos) return name;
  name.resize(opening_of(name.substr(0, end + 1)));
  // Only a template has its result's type before it.
  int depth = 0;
  for (std::size_t at = name.ends_with('>') ? name.size() : 0; at-- > 0;) {
    depth += name[at] == '>' || name[at] == ')' ? 1 : name[at] == '<' || name[at] == '(' ? -1 : 0;
    if (depth == 0 && name[at] == ' ') name.erase(0, std::exchange(at, 0) + 1);
  }
  // nvcc gives static functions a namespace of their file.
  if (name.starts_with("_INTERNAL_")) name.erase(0, name.find("::") + 2);
  return name;
}

std::string Routine::stem() const {
  std::string stem;
  int depth = 0;
  for (const char letter : name) {
    depth += letter == '<' ? 1 : 0;
    if (depth == 0) stem += letter;
    depth -= letter == '>' && depth != 0 ? 1 : 0;
  }
  return stem;
}

bool Routine::is_called(std::string_view typed) const {
  return typed == symbol || ends_in_name(name, typed) || ends_in_name(stem(), typed) ||
         (typed.ends_with(')') && demangled(symbol).ends_with(typed));
}

u32 Routine::line_from(u32 line) const {
  const auto found = lines.lower_bound(line);
  return found == lines.end() || line < *lines.begin() ? 0 : *found;
}

bool is_file(const std::string& path, const std::string& typed) {
  namespace fs = std::filesystem;
  const std::string whole = fs::path(path).lexically_normal();
  const std::string tail = fs::path(typed).lexically_normal();
  std::error_code ignored;
  return whole == tail || whole.ends_with('/' + tail) || fs::equivalent(path, typed, ignored);
}

std::vector<Routine> routines_in_program(const std::string& path, u32 architecture) {
  std::vector<device::Code> modules;
  try {
    u32 without_ptx = 0;
    modules = device::Code::all_in_file(path, architecture, without_ptx);
  } catch (const Error&) {
    return {};
  }
  std::vector<Routine> routines;
  for (const device::Code& code : modules) {
    for (const ptx::Function& function : code.syntax().functions) {
      if (!function.has_body) continue;
      const std::string symbol(function.name);
      Routine& routine =
          routines.emplace_back(Routine{symbol, function_name(symbol), function.is_kernel});
      for (const ptx::Instruction& instruction : function.code) {
        const auto file = code.syntax().files.find(instruction.source.file);
        if (instruction.source.line == 0 || file == code.syntax().files.end()) continue;
        if (routine.file.empty()) routine.file = file->second;
        if (routine.file == file->second) routine.lines.insert(instruction.source.line);
      }
    }
  }
  return routines;
}

}  // namespace warpsim::debugger
