// A command of the debugger declares itself in a file of commands/.
#pragma once

#include <string>
#include <vector>

#include "base/registry.h"
#include "base/types.h"

namespace warpsim::debugger {

class Session;

struct Command {
  enum class Group : u8 { kRunning, kBreakpoints, kData, kPlaces, kTiming, kScripts };
  using Run = void (*)(Session& session, const std::string& arguments);

  // A name may have two words, as "info warps" has. Without `run`, it is the console's.
  Command(Group group, std::string_view name, std::string_view aliases, std::string_view usage,
          std::string_view job, Run run)
      : group(group), name(name), aliases(aliases), usage(usage), job(job), run(run) {
    enrolled<Command>().push_back(this);
  }
  Command(const Command&) = delete;

  const Group group;
  const std::string_view name;
  const std::string_view aliases;  // with commas between them
  const std::string_view usage;    // what follows the name
  const std::string_view job;
  const Run run;
};

// By its name, an alias, or a start that no other has. Refuses anything else.
std::pair<const Command*, std::string> find_command(const std::string& line);

// The words that can follow these, which are none or "info".
std::vector<std::string> command_words(std::string_view before);

}  // namespace warpsim::debugger
