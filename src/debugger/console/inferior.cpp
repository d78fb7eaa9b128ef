#include "debugger/console/inferior.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>

#include "base/log.h"
#include "base/system.h"

namespace warpsim::debugger {
namespace {

constexpr int kPollMilliseconds = 200;

std::atomic<u32> interrupts;

std::string make_folder() {
  std::string folder =
      std::filesystem::absolute(std::filesystem::temp_directory_path() / "warpsim-XXXXXX");
  if (mkdtemp(folder.data()) == nullptr)
    fail(Status::kBadSetting, "cannot make {}: {}", folder, std::strerror(errno));
  return folder;
}

// Without SA_RESTART, so that the signal ends a wait.
void handle(int signal, void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  sigaction(signal, &action, nullptr);
}

}  // namespace

u32 take_interrupts() { return interrupts.exchange(0); }

Inferior::Inferior()
    : folder_(make_folder()), listener_(Channel::listen(folder_)), interrupt_(folder_) {
  setenv("WARPSIM_DEBUGGER", folder_.c_str(), 1);
  handle(SIGINT, [](int) { ++interrupts; });
  handle(SIGCHLD, [](int) {});
}

Inferior::~Inferior() {
  kill();
  close(listener_);
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

void Inferior::start(const std::vector<std::string>& command, const std::string& arguments) {
  const std::vector<std::string> words =
      arguments.empty()
          ? command
          : std::vector<std::string>{"/bin/sh", "-c", "exec \"$0\" " + arguments, command[0]};
  interrupt_.set(false);
  child_ = fork();
  if (child_ < 0) {
    child_ = 0;
    refuse("cannot start a process: {}", std::strerror(errno));
  }
  if (child_ != 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // The terminal sends it to both, and it is meant for the debugger.
  std::signal(SIGINT, SIG_IGN);
  execvp(words[0].c_str(), argument_vector(words).data());
  log::error(fmt::format("cannot run {}: {}", words[0], std::strerror(errno)));
  std::_Exit(EXIT_FAILURE);
}

void Inferior::kill() {
  if (child_ != 0) ::kill(child_, SIGKILL);
  channel.reset();
  while (wait()) channel.reset();
}

std::optional<Message> Inferior::wait() {
  for (bool has_warned = false;;) {
    if (child_ != 0 && waitpid(child_, &status_, WNOHANG) == child_) child_ = 0;
    // What it has said before its end is still heard.
    pollfd waiting{listener_, POLLIN};
    const int ready = poll(&waiting, 1, child_ == 0 ? 0 : kPollMilliseconds);
    if (ready > 0) {
      if (std::optional<Message> message =
              channel.emplace(accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)).receive())
        return message;
      channel.reset();
    } else if (child_ == 0) {
      return std::nullopt;
    } else if (take_interrupts() != 0) {
      if (interrupt_.is_set() && has_warned) ::kill(child_, SIGKILL);
      interrupt_.set(true);
    } else if (ready == 0 && interrupt_.is_set() && !std::exchange(has_warned, true)) {
      log::info("no kernel runs, so the program stops in its next one; Ctrl-C again ends it");
    }
  }
}

}  // namespace warpsim::debugger
