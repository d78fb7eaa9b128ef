// Self-contained HTML pages. Their text and the chart library are built into the simulator.
#pragma once

#include <string>
#include <string_view>

// Defines `const char name[]` as the text of a file. report/assets.cmake gives the paths.
#define WARPSIM_EMBED(name, path)                                                             \
  asm(".pushsection .rodata\n.globl " #name "\n.hidden " #name "\n" #name ": .incbin \"" path \
      "\"\n.byte 0\n.popsection");                                                            \
  extern "C" const char name[]  // NOLINT(*-macro-parentheses): it is a declarator

namespace warpsim::report {

enum class Charts { kLibrary, kItsOwn };

// In place of the line `<!-- scripts -->`, gives the page's own script `data`, and the library's
// `Chart` if it uses that.
std::string page(std::string_view html, std::string_view data_as_json,
                 Charts charts = Charts::kLibrary);

}  // namespace warpsim::report
