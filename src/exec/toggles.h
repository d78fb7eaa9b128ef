// Measures how much a kernel's data toggles, on a sample of its instructions and of its traffic.
// A wire takes energy only when its value changes, so a kernel draws far less power on zeros.
#pragma once

#include "exec/kernel.h"

namespace warpsim::exec {

struct Context;
class PageTable;

// Sums over the sample. Each kind of bits is to be divided by the size of its sample.
enum class Toggles : u8 {
  kInstructions,  // machine instructions, the sample for the next eight
  kFp32,          // bits of operands and results that differ from the pipe's last ones
  kFp64,
  kFp16,
  kInteger,
  kMultiply,
  kSpecial,
  kData,          // the same, of what loads, stores and shuffles move
  kDistinctData,  // the same, where lanes with equal values count as one
  kTensorWork,    // in units of Unit::kTensor, the sample for the next five
  kHalfFactors,   // for each unit, the bits that differ between kFactorWords pairs of its words
  kTf32Factors,
  kByteFactors,
  kDoubleFactors,
  kRegisterFactors,  // of all those, the ones that came from registers
  kSectors,          // between the SMs and L2, the sample for the next
  kSectorBits,       // that differ from the neighbouring sector's
};

class ToggleCounts {
 public:
  static constexpr u32 kFactorWords = 8;

  u64& operator[](Toggles kind) { return sums_[static_cast<std::size_t>(kind)]; }
  u64 operator[](Toggles kind) const { return sums_[static_cast<std::size_t>(kind)]; }
  bool operator==(const ToggleCounts&) const = default;
  // The bits for each item of the sample; 0 without one.
  [[nodiscard]] double mean(Toggles bits, Toggles sample) const;

  // Several host threads may do this at once.
  void add_atomically(const ToggleCounts& more);
  // The sector at `address` stands for so many. Nothing is noted unless it is global memory.
  void note_sector(const PageTable& pages, u64 address, u64 weight);

 private:
  std::array<u64, static_cast<std::size_t>(Toggles::kSectorBits) + 1> sums_{};
};

// It follows one warp for one run.
class ToggleMeter {
 public:
  // Whether the warp is in the sample just now. The warps of a grid take turns by how far they
  // have come, so that the sample covers all of a kernel and hardly depends on its timing.
  static bool samples(u64 warp, u64 instructions_executed) {
    constexpr u64 kStretch = 256;
    constexpr u64 kOneIn = 31;  // a prime, so that each warp of a block has its turn
    return (warp + instructions_executed / kStretch) % kOneIn == 0;
  }

  // The micro-op has just run.
  void note(const Context& context, const MicroOp& op, LaneMask lanes);
  // For a warpgroup's product, whose factors are not its operands: 32 words of each.
  void note_factors(const Cost& cost, const u32* left, const u32* right);

  ToggleCounts counts;

 private:
  static constexpr u32 kLanes = 4;  // that are looked at
  static constexpr u32 kPorts = 4;  // of a pipe: three operands and a result
  static constexpr std::size_t kPipes = static_cast<std::size_t>(Toggles::kData) + 1;
  using Values = std::array<u64, kLanes>;

  u32 toggled(Toggles pipe, u32 port, const Values& values);
  void note_product(const Context& context, const MicroOp& op, const Cost& cost, u32 work);

  std::array<std::array<Values, kPorts>, kPipes> last_;
  u64 used_ports_ = 0;  // a bit for each of `last_` that holds values
};

}  // namespace warpsim::exec
