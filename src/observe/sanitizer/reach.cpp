#include "observe/sanitizer/reach.h"

#include "base/text.h"

namespace warpsim::observe {

using exec::Unit;

namespace {

// `cp.async` may read less than it writes.
bool has_own_size(const MicroOp& op, Unit unit, Action action) {
  return (unit == Unit::kCopy || unit == Unit::kCopyPastL1) && action == Action::kRead &&
         op.source(3).width == exec::Width::kWord;
}

}  // namespace

Reach Reach::of(const Context& context, const MicroOp& op, const exec::Access& access, u32 lane,
                u64 address) {
  Reach reach{address, access.bytes, access.space};
  const Unit unit = unit_of(context, op);
  if (access.intent != exec::Intent::kRead)
    reach.action = unit == Unit::kAtomic ? Action::kUpdate : Action::kWrite;

  const u64 window = exec::window_of(address);
  if (reach.space == Space::kGeneric || reach.space == Space::kConstant)
    reach.space = space_of(address);
  if (reach.space != Space::kGlobal) reach.address -= window;

  if (reach.space == Space::kShared) {
    const u32 rank =
        context.block->rank_of(window == 0 ? address : shared_of_generic(*context.block, address));
    if (rank < context.grid->launch.cluster.volume()) {
      reach.is_in_other_block = rank != context.block->rank();
      reach.address &= exec::kOffsetMask;
    }
  }
  if (has_own_size(op, unit, reach.action))
    reach.bytes = std::min<u64>(reach.bytes, value_of(context, op.source(3), lane));
  return reach;
}

std::optional<WarpReach> WarpReach::of(const Context& context, const MicroOp& op,
                                       const exec::Access& access, LaneMask lanes,
                                       const Lanes<u64>& addresses) {
  const exec::Bounds bounds =
      exec::run_vectorised<exec::Bounds::of>(context.grid->kernel().simd, addresses, lanes);
  // Each block's shared memory, and so each window, starts at such a multiple.
  if (lanes == 0 || (bounds.lowest ^ bounds.highest) > exec::kOffsetMask) return std::nullopt;
  Reach whole = Reach::of(context, op, access, std::countr_zero(lanes), bounds.lowest);
  if (has_own_size(op, unit_of(context, op), whole.action)) return std::nullopt;
  whole.bytes += bounds.highest - bounds.lowest;
  return WarpReach{whole, access.bytes, whole.address - bounds.lowest};
}

std::string Reach::text() const {
  static constexpr const char* kActions[] = {"read", "write", "atomic update"};
  return fmt::format("{} of {} byte{} at {} address {:#x}",
                     kActions[static_cast<std::size_t>(action)], bytes, bytes == 1 ? "" : "s",
                     space == Space::kShared  ? "shared"
                     : space == Space::kLocal ? "local"
                                              : "global",
                     address);
}

Unit unit_of(const Context& context, const MicroOp& op) {
  const auto parts = context.grid->kernel().infos[op.index].cost.parts();
  const auto special = std::ranges::find_if(parts, [](const exec::Cost::Part& part) {
    const exec::UnitClass kind = exec::class_of(part.unit);
    return exec::reaches_memory(kind) || kind == exec::UnitClass::kBackground;
  });
  return special != parts.end() ? special->unit : parts.empty() ? Unit::kAdd : parts[0].unit;
}

bool moves_elements(const Context& context, const MicroOp& op) {
  return context.grid->kernel().infos[op.index].access_bytes != 0;
}

u64 value_of(const Context& context, exec::Operand operand, u32 lane) {
  if (operand.width == exec::Width::kPredicate) return (context.predicate(operand) >> lane) % 2;
  return operand.width == exec::Width::kWide ? context.lanes<u64>(operand)[lane]
                                             : context.lanes<u32>(operand)[lane];
}

std::string position_in(u64 address, u64 start, u64 bytes) {
  if (address < start) return fmt::format("{} bytes before", start - address);
  if (address - start < bytes) return fmt::format("byte {} of", address - start);
  return fmt::format("{} bytes past the end of", address - start - bytes);
}

std::string shared_place(const exec::Grid& grid, u64 offset) {
  std::vector<exec::SharedVariable> variables = grid.kernel().shared_variables;
  if (grid.launch.dynamic_shared_bytes != 0 || variables.empty()) {
    variables.push_back({"", grid.kernel().dynamic_shared_start, grid.launch.dynamic_shared_bytes});
  }
  const exec::SharedVariable& nearest =
      *std::ranges::min_element(variables, {}, [offset](const exec::SharedVariable& each) {
        const u64 end = each.offset + each.bytes;
        return offset < each.offset ? each.offset - offset : offset < end ? 0 : offset - end + 1;
      });
  const std::string name = demangled(nearest.name);
  return fmt::format(
      "{} {} ({} bytes)", position_in(offset, nearest.offset, nearest.bytes),
      name.empty() ? "the dynamic shared memory" : name.substr(name.find_last_of(':') + 1),
      nearest.bytes);
}

}  // namespace warpsim::observe
