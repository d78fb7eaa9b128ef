#include "timing/pipe.h"

namespace warpsim::timing {
namespace {

constexpr std::string_view kPipeUnit = "sub-core cycles";
const Counter kPipeCycles[kPipeCount] = {
    {"pipe.fp32", kPipeUnit, "The single-precision pipe was busy",
     "sm__pipe_fma_cycles_active.sum"},
    {"pipe.fp64", kPipeUnit, "The double-precision pipe was busy",
     "sm__pipe_fp64_cycles_active.sum"},
    {"pipe.fp16", kPipeUnit, "The half-precision pipe was busy"},
    {"pipe.add", kPipeUnit, "Integer adds were issued"},
    {"pipe.integer", kPipeUnit, "The logic pipe was busy", "sm__pipe_alu_cycles_active.sum"},
    {"pipe.multiply", kPipeUnit, "The integer multiplier was busy",
     "sm__pipe_fmaheavy_cycles_active.sum"},
    {"pipe.special", kPipeUnit, "The special-function pipe was busy"},
    {"pipe.tensor", kPipeUnit, "The tensor core was busy", "sm__pipe_tensor_cycles_active.sum"},
    {"pipe.uniform", kPipeUnit, "The warp-wide pipe was busy"},
    {"pipe.constant", kPipeUnit, "The constant cache was busy"},
    {"pipe.memory", kPipeUnit, "Memory instructions were issued"},
    {"pipe.branch", kPipeUnit, "Branches were issued"}};

}  // namespace

const Counter& counter_of(Pipe pipe) { return kPipeCycles[static_cast<std::size_t>(pipe)]; }

}  // namespace warpsim::timing
