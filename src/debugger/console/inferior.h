// The program that the console has started, and its connection while it is stopped.
#pragma once

#include <sys/types.h>

#include "debugger/channel.h"

namespace warpsim::debugger {

class Inferior {
 public:
  // Makes the folder, and names it in the environment. Throws.
  Inferior();
  Inferior(const Inferior&) = delete;
  ~Inferior();

  // `arguments` is text for the shell, as in gdb, or empty for those of `command`.
  void start(const std::vector<std::string>& command, const std::string& arguments);
  void kill();
  [[nodiscard]] bool was_interrupted() const { return interrupt_.is_set(); }
  [[nodiscard]] bool is_alive() const { return child_ != 0; }

  // Waits until a process of the program connects. Returns nothing once it has ended.
  std::optional<Message> wait();
  // Of the program that has ended last, as `waitpid` gives it.
  [[nodiscard]] int status() const { return status_; }

  std::optional<Channel> channel;

 private:
  std::string folder_;
  int listener_;
  Interrupt interrupt_;
  pid_t child_ = 0;
  int status_ = 0;
};

// How often Ctrl-C has been pressed since the last call.
u32 take_interrupts();

}  // namespace warpsim::debugger
