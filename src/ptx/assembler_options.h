// The options for ptxas that change what a module does or costs. They travel in a comment at the
// end of its text, so that each of several linked modules keeps its own.
#pragma once

#include <string>
#include <string_view>

#include "base/types.h"

namespace warpsim::ptx {

struct AssemblerOptions {
  // From a command line such as "-dlcm=cg --fmad false". Other options are passed over.
  static AssemblerOptions parse(std::string_view command_line);
  static AssemblerOptions in_text(std::string_view module);

  // Gives a global or generic load the cache operator that the options ask for.
  void apply_to(std::string& opcode) const;

  bool fuses = true;      // multiplies and adds
  bool optimises = true;  // not with -O0 or -g
  u32 most_registers = 0;
  std::string default_load_cache{};  // "cg"
  std::string forced_load_cache{};
};

// Adds that comment.
void attach_options(std::string& module, std::string_view command_line);

}  // namespace warpsim::ptx
