// What an instruction promises under PTX's memory model. Execution keeps more order than that, so
// only the sanitizer needs it.
#pragma once

#include "base/types.h"

namespace warpsim::exec {

// The threads for which an access is atomic, or a fence orders. A weak access has none.
enum class Scope : u8 { kWeak, kBlock, kCluster, kGpu, kSystem };

struct Consistency {
  Scope scope = Scope::kWeak;
  bool acquires = false;
  bool releases = false;
  bool is_update = false;        // it reads and writes as one
  bool is_asynchronous = false;  // a copy that goes on in the background
};

}  // namespace warpsim::exec
