// Gives every line that is read a place in the cache, unless the instruction says otherwise.
#include "timing/cache_bypass.h"

namespace warpsim::timing {
namespace {

class NoBypass : public CacheBypass {
 public:
  explicit NoBypass(const Setup& /*setup*/) {}

  bool bypasses(const Request& /*request*/) override { return false; }
};

const config::Policy<CacheBypass> kPolicy{"none", std::type_identity<NoBypass>()};

}  // namespace
}  // namespace warpsim::timing
