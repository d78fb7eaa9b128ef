// The keys that both the APIs report and the model obeys.
#pragma once

#include "config/config.h"

namespace warpsim::gpu {

using config::Option;

extern const Option<std::string> kName;
extern const Option<u32> kCount;
extern const Option<std::string> kComputeCapability;
extern const Option<bool> kEcc;
extern const Option<u32> kCopyEngines;

extern const Option<u32> kSms;
extern const Option<double> kSmClock;
extern const Option<u32> kThreadsPerSm;
extern const Option<u32> kBlocksPerSm;
extern const Option<u32> kRegistersPerSm;
extern const Option<u32> kSubCores;
extern const Option<Bytes> kSharedPerSm;
extern const Option<Bytes> kReservedShared;

extern const Option<Bytes> kL2Size;

extern const Option<Bytes> kDramSize;
extern const Option<double> kDramClock;
extern const Option<u32> kDramBusBits;

// Limits that every GPU since Volta shares.
constexpr u32 kMostThreadsPerBlock = 1024;
constexpr u32 kMostSubCores = 16;
constexpr u32 kMostRegistersPerThread = 255;
constexpr u32 kMostRegistersPerBlock = 65536;
constexpr u32 kDefaultSharedPerBlock = 48 * kKiB;
constexpr u32 kConstantMemory = 64 * kKiB;
constexpr u32 kMostLocalPerThread = 512 * kKiB;
constexpr Dim3 kLargestBlock{1024, 1024, 64};
constexpr Dim3 kLargestGrid{2147483647, 65535, 65535};

// 90 for compute capability 9.0.
u32 architecture(const config::Config& config);
// The most that DRAM can move in one cycle of the SMs.
double dram_bytes_per_cycle(const config::Config& config);

// The most shared memory that a block can have after opting in.
u32 most_shared_per_block(const config::Config& config);

}  // namespace warpsim::gpu
