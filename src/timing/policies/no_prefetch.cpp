// Fetches only what is asked for, as NVIDIA's GPUs do.
#include "timing/prefetcher.h"

namespace warpsim::timing {
namespace {

class NoPrefetch : public Prefetcher {
 public:
  explicit NoPrefetch(const Setup& /*setup*/) {}

  void on_demand(const exec::LineAccess& /*access*/,
                 std::vector<exec::LineAccess>& /*wanted*/) override {}
};

const config::Policy<Prefetcher> kPolicy{"none", std::type_identity<NoPrefetch>()};

}  // namespace
}  // namespace warpsim::timing
