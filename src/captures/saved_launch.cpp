// The fields' names are those of the format, so to rename one here needs a new version.
#include "captures/saved_launch.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "exec/memory/footprint.h"

// NOLINTBEGIN(readability-identifier-naming): the library's macro
namespace warpsim {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Dim3, x, y, z)
}  // namespace warpsim

namespace warpsim::exec {
NLOHMANN_JSON_SERIALIZE_ENUM(Eviction, {{Eviction::kNormal, "normal"},
                                        {Eviction::kFirst, "first"},
                                        {Eviction::kLast, "last"},
                                        {Eviction::kDemote, "demote"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AccessWindow, start, bytes, hit_ratio, hit, miss)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Persistence, bytes, resets)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Launch, grid, block, dynamic_shared_bytes, arguments, id,
                                   stack_limit, cluster, is_cluster_explicit, is_cooperative,
                                   environment, compiler, carve_out, window, persistence, ranges)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelOrigin, module_name, module_number, is_read_on_demand,
                                   registers, local_bytes, variables)
}  // namespace warpsim::exec

namespace warpsim::captures {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Region, address, bytes, physical, is_on_host)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SavedAllocation, address, bytes, id, kind, is_read_only)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SavedHeap, start, bytes, blocks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SavedLaunch, launch, symbol, origin, registers_source, code, gpu,
                                   architecture, has_waited_for_others, regions, allocations, heap,
                                   chunks)
// NOLINTEND(readability-identifier-naming)

namespace {

bool is_consistent(const SavedLaunch& saved) {
  constexpr u64 kAddressLimit = u64{1} << 47;
  const auto is_possible = [](const Region& region) {
    return region.bytes != 0 && region.physical != 0 && region.physical < kAddressLimit &&
           region.address < kAddressLimit && region.bytes < kAddressLimit - region.address;
  };
  const auto is_mapped = [&saved](u64 chunk) {
    constexpr u64 kBytes = exec::Footprint::kChunkBytes;
    return chunk % kBytes == 0 && std::ranges::any_of(saved.regions, [chunk](const Region& region) {
             return chunk + kBytes > region.address && chunk < region.address + region.bytes;
           });
  };
  return std::ranges::all_of(saved.regions, is_possible) && std::ranges::is_sorted(saved.chunks) &&
         std::ranges::all_of(saved.chunks, is_mapped) && saved.launch.cluster.volume() != 0;
}

}  // namespace

std::string SavedLaunch::encoded() const {
  std::string bytes;
  nlohmann::json::to_msgpack(*this, bytes);
  return bytes;
}

SavedLaunch SavedLaunch::decoded(std::string_view bytes) {
  try {
    SavedLaunch saved = nlohmann::json::from_msgpack(bytes);
    if (!is_consistent(saved)) fail(Status::kBadSetting, "is damaged: its addresses do not agree");
    return saved;
  } catch (const nlohmann::json::exception&) {
    fail(Status::kBadSetting, "is damaged: it does not describe a launch");
  }
}

}  // namespace warpsim::captures
