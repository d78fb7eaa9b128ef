// Runs a program as a child, so that whoever started us can hardly tell it from an exec.
#pragma once

#include <functional>

namespace warpsim::cli {

// Calls `become_program` in the child, passes signals on to it, and returns its wait status.
int run_as_child(const std::function<void()>& become_program);

// With the same exit status, or by the same signal.
[[noreturn]] void end_like(int wait_status);

}  // namespace warpsim::cli
