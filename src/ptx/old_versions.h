// What early PTX meant by less than today's has to say.
#pragma once

#include "ptx/syntax.h"

namespace warpsim::ptx {

// Rewrites a module, before its names are resolved, into what the newest version would write.
void modernise(Module& module);

}  // namespace warpsim::ptx
