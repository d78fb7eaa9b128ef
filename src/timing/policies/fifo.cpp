// Evicts the line that came first, however much it is used.
#include <vector>

#include "timing/replacement.h"

namespace warpsim::timing {
namespace {

class FirstInFirstOut : public Replacement {
 public:
  explicit FirstInFirstOut(const Setup& setup) : ways_(setup.ways), next_(setup.sets) {}

  void on_hit(u32 /*set*/, u32 /*way*/) override {}
  void on_fill(u32 set, u32 way) override { next_[set] = (way + 1) % ways_; }
  u32 victim(u32 set) override { return next_[set]; }

 private:
  u32 ways_;
  std::vector<u8> next_;
};

const config::Policy<Replacement> kPolicy{"fifo", std::type_identity<FirstInFirstOut>()};

}  // namespace
}  // namespace warpsim::timing
