// No hash at all: a stride of a whole stripe always comes to the same slice and channel.
#include "timing/address_hash.h"

namespace warpsim::timing {
namespace {

class Modulo : public AddressHash {
 public:
  explicit Modulo(const Setup& /*setup*/) {}

  [[nodiscard]] u32 first_unit(u32 /*stripe*/, u32 /*units*/) const override { return 0; }
};

const config::Policy<AddressHash> kPolicy{"modulo", std::type_identity<Modulo>()};

}  // namespace
}  // namespace warpsim::timing
