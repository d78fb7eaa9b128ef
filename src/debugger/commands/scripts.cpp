// The commands that are for files of commands.
#include <boost/algorithm/string/replace.hpp>

#include "debugger/command.h"
#include "debugger/session.h"

namespace warpsim::debugger {
namespace {

using enum Command::Group;

void echo(Session& session, const std::string& text) {
  session.out += boost::replace_all_copy(text, "\\n", "\n");
  if (!session.out.ends_with('\n')) session.out += '\n';
}

const Command kSource{kScripts, "source", "", "FILE", "Runs the commands in a file", nullptr};
const Command kEcho{kScripts, "echo", "", "TEXT", "Prints a line", echo};

}  // namespace
}  // namespace warpsim::debugger
