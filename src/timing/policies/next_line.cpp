// Fetches the same sectors of the lines that follow.
#include "timing/prefetcher.h"

namespace warpsim::timing {
namespace {

const config::Option<u32> kDegree{
    "l1.prefetch_degree", "2", {1, 64}, "Lines that the next_line prefetcher runs ahead"};

class NextLine : public Prefetcher {
 public:
  explicit NextLine(const Setup& setup) : degree_(setup.config[kDegree]) {}

  void on_demand(const exec::LineAccess& access, std::vector<exec::LineAccess>& wanted) override {
    for (u32 ahead = 1; ahead <= degree_; ++ahead)
      wanted.push_back({access.line + ahead, access.sectors});
  }

 private:
  u32 degree_;
};

const config::Policy<Prefetcher> kPolicy{"next_line", std::type_identity<NextLine>()};

}  // namespace
}  // namespace warpsim::timing
