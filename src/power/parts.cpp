// The energies of the GPU's own parts. Most have a key for their work on zeros, and one for what
// toggling data adds. calibrate/energies.py works them out, and the defaults are an H100's.
#include <cmath>

#include "config/gpu.h"
#include "exec/toggles.h"
#include "exec/trace.h"
#include "power/energy.h"

namespace warpsim::power {
namespace {

using config::Option;
using exec::Toggles;
using Amount = Energy::Amount;
using enum Domain;

constexpr config::Range kRange{0, 1e9};

// A key with the one energy that it is for.
struct Cost {
  Cost(std::string_view part, Domain domain, std::string_view name, std::string_view value,
       std::string_view help, Amount amount)
      : key(name, value, kRange, help), energy(part, domain, key, std::move(amount)) {}

  const Option<double> key;
  const Energy energy;
};

// The counter is declared elsewhere, perhaps later, so it is looked up at its first use. Energies
// are worked out under the simulator's lock.
Amount count(std::string_view name, double scale = 1) {
  return [=, counter = static_cast<const Counter*>(nullptr)](const Activity& activity) mutable {
    if (counter == nullptr) counter = &Counter::named(name);
    return scale * static_cast<double>(activity.counts[*counter]);
  };
}

Amount operator+(Amount a, Amount b) {
  return [a = std::move(a), b = std::move(b)](const Activity& activity) {
    return a(activity) + b(activity);
  };
}

Amount issues() { return count("issued_warp_instructions"); }

// Lanes that take no part are switched off.
Amount by_lanes(Amount amount) {
  return [amount = std::move(amount), lanes = count("issued_thread_instructions"),
          issued = issues()](const Activity& activity) {
    return amount(activity) * lanes(activity) / std::max(exec::kWarpSize * issued(activity), 1.0);
  };
}

// A pipe counts the cycles for which its instructions held it.
Amount instructions_of(std::string_view pipe, std::string_view interval) {
  return [=, busy = count(pipe)](const Activity& activity) {
    const double cycles = busy(activity);
    if (cycles == 0) return cycles;
    return cycles / static_cast<double>(
                        std::get<Cycles>(activity.config.value_of(std::string(interval))).count);
  };
}

// Scales the sample's bits up to all of `amount`.
Amount toggled(Toggles bits, Toggles sample, Amount amount) {
  return [=, amount = std::move(amount)](const Activity& activity) {
    return amount(activity) * activity.toggles.mean(bits, sample);
  };
}

Amount operand_bits(Toggles pipe) { return toggled(pipe, Toggles::kInstructions, issues()); }

Amount factor_bits(Toggles factors) {
  return toggled(factors, Toggles::kTensorWork,
                 count("tensor.work", 1.0 / exec::ToggleCounts::kFactorWords));
}

Amount sector_bits(Amount sectors) {
  return toggled(Toggles::kSectorBits, Toggles::kSectors, std::move(sectors));
}

Amount l2_reads() { return count("l2.read_sectors") + count("l2.coalesced_sectors"); }
Amount l2_writes() { return count("l2.write_sectors") + count("l2.atomic_sectors"); }
Amount dram_reads() { return count("dram.read_bytes", 1.0 / exec::kSectorBytes); }
Amount dram_writes() { return count("dram.write_bytes", 1.0 / exec::kSectorBytes); }

// Of all channels together. An open row draws for as long as it is open, whatever the SMs' clock.
double awake_nanoseconds(const Activity& activity) {
  static const Counter& kAwake = Counter::named("dram.awake_cycles");
  return 1000 * static_cast<double>(activity.counts[kAwake]) / activity.config[gpu::kSmClock];
}

const Option<double> kBroadcastShare{
    "power.broadcast_share",
    "0.7",
    {0, 1},
    "What is left of power.data_toggle_pj where all lanes get the same word"};

// A word that several lanes get is read once, but written to the register of each.
Amount data_bits() {
  return [all = operand_bits(Toggles::kData),
          distinct = operand_bits(Toggles::kDistinctData)](const Activity& activity) {
    return std::lerp(distinct(activity), all(activity), activity.config[kBroadcastShare]);
  };
}

const Option<double> kConstantWatts{"power.constant_watts", "91.8", kRange,
                                    "What the board and its DRAM draw at rest"};
const Option<double> kStaticWatts{"power.sm_static_watts", "0.41", kRange,
                                  "What each SM adds to that by leakage and its running clock"};
const StaticPower kConstant{"constant", kBoard, kConstantWatts};
const StaticPower kStatic{"static", kSm, kStaticWatts, &gpu::kSms};

const Cost kCosts[] = {
    {"issue", kSm, "power.issue_pj", "90.2", "To fetch and issue a warp's instruction", issues()},
    {"issue", kSm, "power.sm_active_pj", "30.6", "For each cycle in which an SM holds a block",
     count("sm.active_cycles")},
    {"issue", kSm, "power.branch_pj", "507", "More for a branch",
     instructions_of("pipe.branch", "pipe.branch_interval")},
    {"launch", kSm, "power.launch_pj", "2290", "For each cycle of a launch's overhead",
     count("launch.overhead_cycles")},
    {"registers", kSm, "power.register_pj", "32.2", "To read a register of all 32 lanes",
     by_lanes(count("registers.reads"))},

    {"fp32", kSm, "power.fp32_toggle_pj", "0.198",
     "For each bit that toggles among the operands and results of single-precision arithmetic",
     operand_bits(Toggles::kFp32)},
    {"fp64", kSm, "power.fp64_pj", "115", "For a warp's double-precision instruction, on zeros",
     by_lanes(instructions_of("pipe.fp64", "pipe.fp64_interval"))},
    {"fp64", kSm, "power.fp64_toggle_pj", "0.286", "For each bit that toggles in double precision",
     operand_bits(Toggles::kFp64)},
    {"fp16", kSm, "power.fp16_pj", "95.2", "For a warp's half-precision instruction, on zeros",
     by_lanes(instructions_of("pipe.fp16", "pipe.fp16_interval"))},
    {"fp16", kSm, "power.fp16_toggle_pj", "0.265", "For each bit that toggles in half precision",
     operand_bits(Toggles::kFp16)},
    {"integer", kSm, "power.integer_toggle_pj", "0.179",
     "For each bit that toggles in integer adds and logic", operand_bits(Toggles::kInteger)},
    {"integer", kSm, "power.multiply_toggle_pj", "0.17",
     "For each bit that toggles in integer multiplies", operand_bits(Toggles::kMultiply)},
    {"special", kSm, "power.special_pj", "236",
     "For a warp's transcendental or conversion, on zeros",
     by_lanes(instructions_of("pipe.special", "pipe.special_interval"))},
    {"special", kSm, "power.special_toggle_pj", "0.503", "For each bit that toggles in those",
     operand_bits(Toggles::kSpecial)},

    {"tensor", kSm, "power.tensor_pj", "374", "For a unit of tensor.work, on zeros",
     count("tensor.work")},
    {"tensor", kSm, "power.tensor_f16_toggle_pj", "152",
     "More for each bit that toggles from word to word of its factors, if they have 16 bits",
     factor_bits(Toggles::kHalfFactors)},
    {"tensor", kSm, "power.tensor_tf32_toggle_pj", "116", "The same for factors of tf32",
     factor_bits(Toggles::kTf32Factors)},
    {"tensor", kSm, "power.tensor_8bit_toggle_pj", "62.8",
     "The same for factors of 8 bits or fewer", factor_bits(Toggles::kByteFactors)},
    {"tensor", kSm, "power.tensor_f64_toggle_pj", "62.4", "The same in double precision",
     factor_bits(Toggles::kDoubleFactors)},
    {"tensor", kSm, "power.mma_toggle_pj", "17.5",
     "More again where the factors come from registers, as those of mma do",
     factor_bits(Toggles::kRegisterFactors)},

    {"l1_and_shared", kSm, "power.shared_pass_pj", "275",
     "For a pass over the banks of shared memory, on zeros",
     count("shared.passes") + count("bulk.bytes", 1.0 / exec::kLineBytes)},
    {"l1_and_shared", kSm, "power.l1_access_pj", "400",
     "For a warp's access to global or local memory", count("lsu.global_instructions")},
    {"l1_and_shared", kSm, "power.l1_sector_pj", "46.5", "More for each of its sectors",
     count("l1.load_sectors") + count("l1.store_sectors")},
    {"l1_and_shared", kSm, "power.data_toggle_pj", "0.577",
     "For each bit that toggles in what loads, stores and shuffles move", data_bits()},

    {"interconnect", kInterconnect, "power.request_pj", "909",
     "For a request to L2, with its look-up and its response", count("interconnect.requests")},
    {"l2", kL2, "power.l2_read_pj", "362", "To bring a sector of zeros from L2 to an SM",
     l2_reads()},
    {"l2", kL2, "power.l2_read_toggle_pj", "4.5", "More for each of its bits that toggles",
     sector_bits(l2_reads())},
    {"l2", kL2, "power.l2_write_pj", "670",
     "To take a sector of zeros from an SM to its home in L2", count("l2.write_sectors")},
    {"l2", kL2, "power.l2_atomic_pj", "991", "The same for a sector of an atomic",
     count("l2.atomic_sectors")},
    {"l2", kL2, "power.l2_write_toggle_pj", "6.07", "More for each bit of either that toggles",
     sector_bits(l2_writes())},

    {"dram", kDram, "power.dram_awake_pj", "402", "For each ns in which a channel has a row open",
     awake_nanoseconds},
    {"dram", kDram, "power.dram_activate_pj", "1460", "To open and close a row",
     count("dram.activates")},
    {"dram", kDram, "power.dram_read_pj", "1580", "To bring a sector of zeros from DRAM to L2",
     dram_reads()},
    {"dram", kDram, "power.dram_read_toggle_pj", "7.31", "More for each of its bits that toggles",
     sector_bits(dram_reads())},
    {"dram", kDram, "power.dram_write_pj", "842",
     "To write a sector of zeros to DRAM, with its share of a row", dram_writes()},
    {"dram", kDram, "power.dram_write_toggle_pj", "5.07", "More for each of its bits that toggles",
     sector_bits(dram_writes())}};

}  // namespace
}  // namespace warpsim::power
