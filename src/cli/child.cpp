#include "cli/child.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <system_error>

namespace warpsim::cli {

int run_as_child(const std::function<void()>& become_program) {
  sigset_t awaited;
  sigset_t before;
  sigemptyset(&awaited);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM})
    sigaddset(&awaited, signal);
  sigprocmask(SIG_BLOCK, &awaited, &before);
  // While it is ignored, a child leaves no status.
  const sighandler_t on_child = std::signal(SIGCHLD, SIG_DFL);

  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    std::signal(SIGCHLD, on_child);
    sigprocmask(SIG_SETMASK, &before, nullptr);
    if (getppid() == parent) become_program();
    _exit(EXIT_FAILURE);
  }

  // The other ends of pipes must notice when the program closes its own.
  close(STDIN_FILENO);
  close(STDOUT_FILENO);
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t info{};
    const int signal = sigwaitinfo(&awaited, &info);
    const bool child_has_it_too =
        (signal == SIGINT || signal == SIGQUIT) && info.si_code == SI_KERNEL;
    if (signal > 0 && signal != SIGCHLD && !child_has_it_too) kill(child, signal);
  }
  return status;
}

void end_like(int wait_status) {
  if (WIFSIGNALED(wait_status)) {
    // The core file is the program's.
    prctl(PR_SET_DUMPABLE, 0);
    std::signal(WTERMSIG(wait_status), SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, WTERMSIG(wait_status));
    sigprocmask(SIG_UNBLOCK, &only, nullptr);
    std::raise(WTERMSIG(wait_status));
  }
  std::exit(WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status));
}

}  // namespace warpsim::cli
