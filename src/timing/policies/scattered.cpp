// Starts each stripe at a unit that depends on all its address bits, so no stride is a bad one.
#include "timing/address_hash.h"
#include "timing/memory/interleave.h"

namespace warpsim::timing {
namespace {

class Scattered : public AddressHash {
 public:
  explicit Scattered(const Setup& /*setup*/) {}

  [[nodiscard]] u32 first_unit(u32 stripe, u32 units) const override {
    return scatter(stripe, units);
  }
};

const config::Policy<AddressHash> kPolicy{"scattered", std::type_identity<Scattered>()};

}  // namespace
}  // namespace warpsim::timing
