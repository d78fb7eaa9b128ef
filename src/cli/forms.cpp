// `warpsim forms`: the table of forms, as the page docs/ptx.md.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "cli/command.h"
#include "isa/table.h"
#include "ptx/vocabulary.h"

namespace warpsim::cli {
namespace {

constexpr const char* kIntroduction = R"(# PTX that is simulated

This page is made from the simulator's table of forms: `bin/warpsim forms >docs/ptx.md`.
`warpsim check FILE` answers the same question for one program, and
[What is simulated](support.md) says how close the results are.
)";

constexpr const char* kNotation =
    R"(`{ }` is optional and `( )` is a choice. Modifiers may come in any order, but types, layouts and
state spaces each keep theirs. A form that needs newer hardware than a T4 names it at the end.
A pattern may cover combinations that PTX does not have.
)";

constexpr u32 kOldestArchitecture = 75;

std::string in_code(const std::set<std::string>& words) {
  return words.empty() ? "None." : "`" + joined({words.begin(), words.end()}, "`, `") + "`";
}

void run(const Arguments& /*arguments*/) {
  std::map<std::string, std::set<std::string>> forms;  // by opcode
  std::set<std::string> registers;
  std::set<std::string> functions;
  for (const isa::Table::Row& row : isa::Table::instance().rows()) {
    const std::string stem = row.pattern.substr(0, row.pattern.find_first_of(".{("));
    if (stem == "service") functions.insert(row.pattern.substr(stem.size() + 1));
    if (stem.starts_with('%')) registers.insert(stem);
    // Lowering has rows of its own.
    if (!ptx::is_opcode(stem)) continue;
    forms[stem].insert(row.least_architecture > kOldestArchitecture
                           ? fmt::format("{}  sm_{}", row.pattern, row.least_architecture)
                           : row.pattern);
  }
  std::set<std::string> absent;
  std::ranges::copy_if(ptx::opcodes(), std::inserter(absent, absent.end()),
                       [&](const std::string& opcode) { return !forms.contains(opcode); });
  std::ranges::copy_if(ptx::special_registers(), std::inserter(absent, absent.end()),
                       [&](const std::string& name) { return !registers.contains(name); });

  fmt::print("{}\n## Not simulated in any form\n\n{}\n\n", kIntroduction, in_code(absent));
  fmt::print("## Special registers\n\n{}\n\n", in_code(registers));
  fmt::print("## Functions that kernels may call\n\n{}\n\n", in_code(functions));
  fmt::print("## Instructions\n\n{}", kNotation);
  for (const auto& [opcode, patterns] : forms)
    fmt::print("\n### {}\n\n    {}\n", opcode,
               joined({patterns.begin(), patterns.end()}, "\n    "));
}

const Command kForms{{"forms", "", "Prints every form of PTX that is simulated, in Markdown", 0,
                      false, nullptr, run, "warpsim forms | grep cp.async"}};

}  // namespace
}  // namespace warpsim::cli
