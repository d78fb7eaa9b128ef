// Where the host's code was when it faulted.
#pragma once

#include <ucontext.h>

#include <string>

namespace warpsim::observe {

struct HostFault {
  // From within the signal's handler.
  static HostFault of(const ucontext_t& state);

  std::string place;  // "in main, at file:line", as far as the program's file tells
  bool writes = false;
};

}  // namespace warpsim::observe
