#include "isa/memory/updates.h"

#include <algorithm>

#include "exec/grid.h"
#include "exec/warp/warp.h"

namespace warpsim::isa {
namespace {

void apply_among_threads(Context& context, const exec::OrderedUpdate& wanted) {
  exec::OrderedUpdate update = wanted;
  std::unique_lock lock(context.grid->services, std::defer_lock);
  if (update.service != nullptr) lock.lock();
  update.is_shared_with_host = true;
  update.apply(update);
}

}  // namespace

void submit_update(Context& context, const exec::OrderedUpdate& update, bool overlaps) {
  if (context.is_concurrent) return apply_among_threads(context, update);
  if (context.log == nullptr) return update.apply(update);
  exec::OrderedUpdate& logged = context.log->add_update() = update;
  logged.is_shared_with_host |= context.pages->is_shared_between_processes;
  logged.cycle = context.clock->now(*context.warp);
  context.warp->update_generation = context.log->generation();
  if (update.results == nullptr) return;
  if (overlaps) return context.warp->awaited_registers.push_back(update.results);
  context.request = exec::Request::kAwaitWindow;
}

void read_widened(const Context& context, exec::Operand operand, Lanes<u64>& values) {
  if (operand.width == exec::Width::kWide) {
    std::copy_n(context.lanes<u64>(operand), kWarpSize, values.begin());
  } else {
    std::copy_n(context.lanes<u32>(operand), kWarpSize, values.begin());
  }
}

}  // namespace warpsim::isa
