#include "isa/lanewise.h"

namespace warpsim::isa {

Semantics make_lanewise(const exec::Handlers& handlers, std::span<const Type> results,
                        std::span<const Type> sources) {
  Semantics semantics{handlers};
  semantics.slots.reserve(results.size() + sources.size());
  for (const Type type : results) semantics.slots.push_back(result(type));
  for (const Type type : sources) semantics.slots.push_back(source(type));
  return semantics;
}

Semantics with_slots(Semantics semantics, std::vector<Slot> slots) {
  semantics.slots = std::move(slots);
  return semantics;
}

}  // namespace warpsim::isa
