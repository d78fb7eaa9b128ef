#include "timing/sm/register_file.h"

namespace warpsim::timing {
namespace {

const config::Option<u32> kReadPorts{
    "registers.read_ports",
    "0",
    {0, 255},
    "32-bit operands of a warp that a sub-core reads in a cycle; 0 for no limit"};
const config::Option<Cycles> kLatency{
    "registers.latency", "0", {0, 10000}, "Cycles that are added to the result of all arithmetic"};

}  // namespace

const Counter kRegisterReads{"registers.reads", "warp registers",
                             "32-bit operands that warps read, predicates and constants aside"};
const Counter kRegisterWrites{"registers.writes", "warp registers",
                              "32-bit results that warps wrote"};

RegisterFile::RegisterFile(const config::Config& config)
    : latency_(config[kLatency]), read_ports_(config[kReadPorts] == 0 ? ~0U : config[kReadPorts]) {}

}  // namespace warpsim::timing
