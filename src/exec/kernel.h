// A kernel as micro-ops: what lowering makes, and all that execution and timing know of a program.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "exec/cache_hints.h"
#include "exec/consistency.h"
#include "exec/cost.h"
#include "exec/simd.h"

namespace warpsim::exec {

// Each width has registers of its own, so that a lane's value never overlaps another lane's.
enum class Width : u8 { kWord, kWide, kPredicate };
constexpr std::size_t kWidthCount = 3;
using RegisterCounts = std::array<u32, kWidthCount>;

constexpr u32 register_bytes(Width width) {
  return width == Width::kWord ? 4 * kWarpSize : width == Width::kWide ? 8 * kWarpSize : 4;
}

// A register, or a constant that has been copied to every lane.
struct Operand {
  static constexpr u8 kConstants = kWidthCount;

  u32 offset = 0;  // in bytes
  u8 bank = 0;     // a Width, or kConstants
  Width width = Width::kWord;
  bool is_unused = false;  // a result that nothing reads, and so nothing waits for
};

enum class Space : u8 { kNone, kGeneric, kGlobal, kShared, kLocal, kConstant, kParameter };
enum class Rounding : u8 { kNearest, kZero, kDown, kUp };

// How the interpreter treats a micro-op.
enum class Flow : u8 {
  kNext,
  kRounded,     // runs under `rounding`
  kAwait,       // may hold the warp until the others have come as far
  kCollective,  // waits for the lanes that its last source names
  kAligned,     // waits for all lanes
  // From here to kBarrier, other warps or the clock can tell when it ran: no warp runs ahead of it.
  kOrdered,
  kPoll,    // a loop around it may be waiting for another thread
  kSignal,  // may be what another thread waits for
  kBarrier,
  kBranch,       // to `immediate`
  kTableBranch,  // to jump_tables[immediate][source]
  kCall,         // of functions[immediate]
  kIndirectCall,
  kReturn,
  kExit,
};

constexpr bool is_ordered(Flow flow) { return flow >= Flow::kOrdered && flow <= Flow::kBarrier; }

struct alignas(64) MicroOp {
  Handler handler = nullptr;
  const Operand* operands = nullptr;  // results, then sources
  s64 immediate = 0;                  // an address offset or a target
  Operand guard;
  LaneMask guard_inversion = 0;
  u32 mode = 0;  // modifiers, as the handler defines them
  // The instructions of the PTX, as written, that are counted here.
  u32 ptx_count = 0;
  u16 ptx_count_if_active = 0;
  Flow flow = Flow::kNext;
  Rounding rounding = Rounding::kNearest;
  Space space = Space::kNone;
  u8 result_count = 0;
  u8 source_count = 0;
  bool is_conditional = false;  // It has a guard, or counts only for the lanes that take part.
  u32 index = 0;                // in Kernel::ops
  u32 run_end = 0;              // the first micro-op from this one on whose flow is not kNext
  u32 ptx_count_before = 0;     // of all before it

  [[nodiscard]] Operand result(u32 index = 0) const { return operands[index]; }
  [[nodiscard]] Operand source(u32 index = 0) const { return operands[result_count + index]; }
};

// What the interpreter does not need of a micro-op.
struct MicroOpInfo {
  Cost cost;
  u32 ptx_line = 0;
  u32 source_file = 0;  // in Kernel::source_files
  u32 source_line = 0;
  u8 access_bytes = 0;           // for each lane of a load, a store or an atomic
  bool is_within_block = false;  // it cannot reach the shared memory of another
  Consistency consistency{};
  CacheHints hints{};
  Doubt doubt = Doubt::kNone;
  Handler access = nullptr;  // With a cache policy, the handler notes that and then calls this.
};

// The facts of a launch that are the same for all its threads.
enum class LaunchFact : u8 {
  kBlockX,
  kBlockY,
  kBlockZ,
  kGridX,
  kGridY,
  kGridZ,
  kGridId,
  kSms,
  kWarpsPerSm,
  kDynamicShared,
  kTotalShared,
  kAggregateShared,
  kClusterX,
  kClusterY,
  kClusterZ,
  kClustersX,
  kClustersY,
  kClustersZ,
  kClusterBlocks,
  kIsClusterExplicit,
  kEnvironment,  // the first of the driver's registers
};

std::string name_of(LaunchFact fact);

struct Constant {
  enum class Source : u8 { kLiteral, kParameter, kLaunch };

  Source source = Source::kLiteral;
  Width width = Width::kWord;
  u8 bytes = 0;  // of a parameter
  bool is_signed = false;
  u64 value = 0;  // the bits, the parameter's offset, or a LaunchFact

  auto operator<=>(const Constant&) const = default;
};

struct Function {
  static constexpr u32 kModuleShift = 32;  // above this, an address names its module

  // A wild pointer has more in the place of a module's number.
  static constexpr bool is_module_number(u64 number) { return number != 0 && number < 0x4000; }

  u64 address = 0;  // the value of a pointer to it
  u32 entry = 0;
  RegisterCounts registers{};
  u32 frame_bytes = 0;  // a callee's frame starts here
  u32 stack_bytes = 0;  // the frame and the arguments that it passes on
};

struct Parameter {
  u32 offset = 0;
  u32 bytes = 0;
  Space pointee = Space::kNone;  // from `.ptr`
  u32 pointee_alignment = 0;
};

struct SharedVariable {
  std::string name;
  u32 offset = 0;
  u32 bytes = 0;
};

// What a launch must know before there is any code.
struct KernelInterface {
  std::string symbol;
  std::vector<Parameter> parameters;
  u32 parameter_bytes = 0;
  u32 static_shared_bytes = 0;
  u32 dynamic_shared_start = 0;  // past the reserved and the static shared memory
  u32 shared_gaps = 0;           // of that, what the sanitizer leaves between variables
  std::vector<SharedVariable> shared_variables;  // the static ones, by offset
  u32 most_threads = 0;                          // of a block; 0 if the kernel does not say
  Dim3 required_block{0, 0, 0};
  Dim3 required_cluster{0, 0, 0};
  u32 most_cluster_blocks = 0;  // 0 if the kernel does not say
  bool needs_cluster = false;   // its launch must give a cluster's size
  bool counts_grid_in_clusters = false;
  // Its shared addresses hold the block's rank in its cluster, as on hardware. Other kernels cannot
  // tell, and are quicker without.
  bool has_cluster_addresses = false;
};

// What lowering had besides the PTX and the config, so that a capture can do it again.
struct KernelOrigin {
  std::string module_name;
  u32 module_number = 0;
  bool is_read_on_demand = false;
  u32 registers = 0;  // from the assembler; 0 if it gave none
  u32 local_bytes = 0;
  std::map<std::string, u64> variables;  // the addresses of those that it uses
};

// It converts floats to doubles and back, and stores no double.
constexpr std::string_view kFloatsAsDoubles = "floats_as_doubles";
// Most of its multiplications are of two values from memory, as in a product of matrices.
constexpr std::string_view kFloatProducts = "float_products";
constexpr std::string_view kHalfProducts = "half_products";

struct Symbols;

struct Kernel : KernelInterface {
  Kernel() = default;
  Kernel(const Kernel&) = delete;  // `ops` point into `operands`

  std::vector<MicroOp> ops;
  std::vector<MicroOpInfo> infos;
  std::vector<Operand> operands;
  std::vector<std::pair<Constant, u32>> constants;  // each with its offset
  u32 constant_bytes = 0;
  std::vector<Function> functions;  // the first is the kernel itself
  std::vector<std::vector<u32>> jump_tables;
  std::vector<std::string> source_files;
  std::shared_ptr<const std::string> ptx;  // of its module, for reports; it may be null
  std::shared_ptr<const Symbols> symbols;  // null unless it is being debugged
  KernelOrigin origin;
  Simd simd = Simd::kPortable;  // of its handlers

  u32 registers_per_thread = 0;
  std::string registers_source;  // "cubin", "ptxas" or "estimate"
  u32 local_bytes = 0;
  std::vector<std::string_view> traits;  // of those above
  bool reads_clock = false;
  bool prints = false;
  bool uses_heap = false;
  bool calls_runtime = false;  // CUDA's on the device
  bool signals_host = false;   // it has a volatile store, or an operation of the system's scope

  // "PTX line 40", with the source file and line where they are known.
  [[nodiscard]] std::string place(u32 op) const;
};

}  // namespace warpsim::exec
