// How the console and the program reach each other: through a folder that only their user can open.
// The program connects whenever it has something to say, so each of its processes can stop.
#pragma once

#include <atomic>

#include "debugger/control/breakpoint.h"

namespace warpsim::debugger {

struct Message {
  // The program's. The console answers unless it is kRunning.
  enum class State : u8 { kRunning, kStarting, kStopped };

  State state = State::kRunning;
  std::string text{};  // a command, or what that has printed
  std::string error{};
  std::vector<std::string> commands{};  // of the breakpoints that were hit
  Table table{};
};

class Channel {
 public:
  // Both throw Status::kBadSetting.
  static Channel connect(const std::string& folder);
  static int listen(const std::string& folder);

  explicit Channel(int socket) : socket_(socket) {}
  Channel(const Channel&) = delete;
  ~Channel();

  // If the other end has gone, the first does nothing and the second returns nothing.
  void send(const Message& message) const;
  [[nodiscard]] std::optional<Message> receive() const;

 private:
  const int socket_;
};

// The user has pressed Ctrl-C. A signal would not do, since the program's handlers are its own.
class Interrupt {
 public:
  explicit Interrupt(const std::string& folder);
  Interrupt(const Interrupt&) = delete;
  ~Interrupt();

  [[nodiscard]] bool is_set() const { return flag_->load(std::memory_order_relaxed); }
  void set(bool is_set) { flag_->store(is_set); }

 private:
  std::atomic<bool>* flag_;
};

}  // namespace warpsim::debugger
