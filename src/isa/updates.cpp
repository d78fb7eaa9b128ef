#include "isa/updates.h"

#include <algorithm>

#include "exec/warp.h"

namespace warpsim::isa {

void submit_update(Context& context, const exec::OrderedUpdate& update) {
  if (context.log == nullptr) {
    update.apply(update);
    return;
  }
  exec::OrderedUpdate& logged = context.log->add_update() = update;
  logged.cycle = context.clock->now(*context.warp);
  context.warp->update_generation = context.log->generation();
  if (update.results != nullptr) context.request = exec::Request::kAwaitWindow;
}

void read_widened(const Context& context, exec::Operand operand, Lanes<u64>& values) {
  if (operand.width == exec::Width::kWide) {
    std::copy_n(context.lanes<u64>(operand), kWarpSize, values.begin());
  } else {
    std::copy_n(context.lanes<u32>(operand), kWarpSize, values.begin());
  }
}

}  // namespace warpsim::isa
