#include "config/gpu.h"

namespace warpsim::gpu {

using config::kRequired;

const Option<std::string> kName{"device.name", kRequired, "The name that the APIs report"};
const Option<u32> kCount{"device.count", "1", {1, 64}, "How many such GPUs the program sees"};
const Option<std::string> kComputeCapability{
    "device.compute_capability", kRequired, "Chooses the PTX, and the instructions allowed", [] {
      return std::vector<std::string_view>{"2.0", "2.1", "3.0", "3.2", "3.5",  "3.7", "5.0", "5.2",
                                           "5.3", "6.0", "6.1", "6.2", "7.0",  "7.2", "7.5", "8.0",
                                           "8.6", "8.7", "8.9", "9.0", "12.0", "12.1"};
    }};
const Option<bool> kEcc{"device.ecc", "true", "Whether the APIs report error correction"};
const Option<u32> kCopyEngines{
    "device.copy_engines", "3", {1, 16}, "Copies that can be under way at once"};

const Option<u32> kSms{"sm.count", kRequired, {1, 1024}, "Streaming multiprocessors"};
const Option<double> kSmClock{"sm.clock_mhz", kRequired, {10, 100000}, "The SM clock, in MHz"};
const Option<u32> kThreadsPerSm{"sm.max_threads", "2048", {32, 8192}, "Resident threads of an SM"};
const Option<u32> kBlocksPerSm{"sm.max_blocks", "32", {1, 256}, "Resident blocks of an SM"};
const Option<u32> kRegistersPerSm{
    "sm.registers", "65536", {4096, 1 << 20}, "32-bit registers of an SM"};
const Option<u32> kSubCores{"sm.sub_cores",
                            "4",
                            {1, kMostSubCores},
                            "Parts of an SM, each with its own warp scheduler and pipes"};
const Option<Bytes> kSharedPerSm{
    "shared.size", kRequired, {4 * kKiB, 8 * kMiB}, "The most shared memory of an SM"};
const Option<Bytes> kReservedShared{
    "shared.reserved", "1KiB", {0, 2 * kKiB}, "Shared memory that the driver keeps of each block"};

const Option<Bytes> kL2Size{"l2.size", kRequired, {16 * kKiB, 2 * kGiB}, "All slices together"};

const Option<Bytes> kDramSize{"dram.size", kRequired, {16 * kMiB, 4096 * kGiB}, "Device memory"};
const Option<double> kDramClock{
    "dram.clock_mhz", kRequired, {10, 100000}, "The memory clock, in MHz; two transfers a clock"};
const Option<u32> kDramBusBits{
    "dram.bus_bits", kRequired, {16, 65536}, "The width of all channels together"};

namespace {

const config::Constraint kWholeWarps{[](const config::Config& config) {
  const u32 threads = config[kThreadsPerSm];
  config.require(threads % 32 == 0, {&kThreadsPerSm}, "an SM holds whole warps of 32 threads");
  config.require(threads / 32 <= 64 * config[kSubCores], {&kThreadsPerSm, &kSubCores},
                 "a sub-core holds at most 64 warps");
  config.require(config[kReservedShared].count % 128 == 0, {&kReservedShared},
                 "shared memory is handed out in multiples of 128 bytes");
}};

}  // namespace

double dram_bytes_per_cycle(const config::Config& config) {
  return 2 * config[kDramClock] * config[kDramBusBits] / 8 / config[kSmClock];
}

u32 architecture(const config::Config& config) {
  const std::string& text = config[kComputeCapability];
  return std::stoi(text) * 10 + (text.back() - '0');
}

u32 most_shared_per_block(const config::Config& config) {
  return config[kSharedPerSm].count - config[kReservedShared].count;
}

}  // namespace warpsim::gpu
