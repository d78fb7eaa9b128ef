// `--observe sectors`, an example to start from: for each kernel, how many sectors its loads ask of
// L2 in a request.
#include <array>
#include <bit>

#include "base/log.h"
#include "base/text.h"
#include "device/observers.h"
#include "exec/grid.h"
#include "timing/request.h"

namespace warpsim::observe {
namespace {

class Sectors : public Observer {
 public:
  explicit Sectors(const Setup& /*setup*/) { watches_issues = true; }

  void on_request(const timing::TimedRequest& timed) override {
    if (timed.request.kind == timing::RequestKind::kRead)
      ++requests_[std::popcount(timed.request.access.sectors)];
  }

  void on_kernel_end(const exec::Grid& grid, const Queue& /*queue*/) override {
    log::info(fmt::format("{}: reads of 1, 2, 3 and 4 sectors: {}, {}, {}, {}",
                          demangled(grid.kernel().symbol), requests_[1], requests_[2], requests_[3],
                          requests_[4]));
    requests_ = {};
  }

 private:
  std::array<u64, 5> requests_{};
};

const Plugin kPlugin{"sectors", std::type_identity<Sectors>{}};

}  // namespace
}  // namespace warpsim::observe
