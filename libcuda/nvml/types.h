// The part of NVML's binary interface that is simulated.
#pragma once

#include "base/types.h"

namespace warpsim::nvml {

enum class Result : int {
  kSuccess = 0,
  kUninitialised = 1,
  kInvalidArgument = 2,
  kNotSupported = 3,
  kNotFound = 6,
  kInsufficientSize = 7,
  kFunctionNotFound = 13,
  kVersionMismatch = 25,
  kUnknown = 999,
};

enum class Clock : u32 { kGraphics, kSm, kMemory };

struct Memory {
  u64 total;
  u64 free;
  u64 used;
};

struct DetailedMemory {
  u32 version;  // the size, with the number 2 in the top byte
  u64 total;
  u64 reserved;
  u64 free;
  u64 used;
};

// One of the values that nvmlDeviceGetFieldValues is asked for.
struct Field {
  enum class Id : u32 {
    kEnergy = 83,
    kMeanPower = 185,
    kPresentPower,
    kLeastLimit,
    kGreatestLimit,
    kDefaultLimit,
    kPresentLimit,
  };
  enum class Type : u32 { kUnsigned = 1, kUnsignedLongLong = 3 };

  Id id;
  u32 scope;  // for power, 0 is the GPU
  s64 microseconds_since_1970;
  s64 latency;
  Type type;
  Result result;
  u64 value;
};

struct Pci {
  char short_id[16];
  u32 domain;
  u32 bus;
  u32 device;
  u32 device_and_vendor;
  u32 subsystem;
  char id[32];  // from the third version on
};

}  // namespace warpsim::nvml
