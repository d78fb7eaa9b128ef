// NVIDIA's driver evicts the page that it filled longest ago. To evict the newest keeps most of a
// sweep that is a little too large.
#include "links/page_policies.h"

namespace warpsim::links {
namespace {

template <bool kTakesOldest>
class ByAge : public PageEviction {
 public:
  explicit ByAge(const Setup& /*setup*/) {}

  std::size_t victim(std::span<const PageInfo> pages) override {
    return kTakesOldest ? 0 : pages.size() - 1;
  }
};

const config::Policy<PageEviction> kOldest{"oldest", std::type_identity<ByAge<true>>()};
const config::Policy<PageEviction> kNewest{"newest", std::type_identity<ByAge<false>>()};

}  // namespace
}  // namespace warpsim::links
