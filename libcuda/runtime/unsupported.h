// The build lists every function that NVIDIA's runtime exports as UNSUPPORTED. Those are weak, so
// the ones written in this folder replace them.
#pragma once

namespace warpsim::cudart {

// Names the function, once, and returns cudaErrorNotSupported.
int refuse_unsupported(const char* function) noexcept;

}  // namespace warpsim::cudart

#define UNSUPPORTED(name) \
  extern "C" [[gnu::weak]] int name() { return warpsim::cudart::refuse_unsupported(#name); }
