#include "exec/engine.h"

namespace warpsim::exec {

const config::Option<Cycles> kLaunchCycles{
    "launch.overhead",
    "4300",
    {0, 1e7},
    "Cycles of a launch on an idle GPU in which no block is on its way or running"};

}  // namespace warpsim::exec
