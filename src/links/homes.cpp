#include "links/homes.h"

#include "exec/trace.h"

namespace warpsim::links {

void Homes::note(u64 page) {
  if (page >= homes_.size()) homes_.resize(page + 1, kManaged);
}

void Homes::set(u64 page, Node home) {
  note(page);
  homes_[page] = static_cast<s8>(home);
  for (Node gpu = 0; gpu < std::ssize(far_); ++gpu) {
    if (gpu != home) set_far(gpu, page, {kAllChunks, kAllChunks});
  }
}

void Homes::set_far(Node gpu, u64 page, Far far) {
  // A request numbers its line in 32 bits, so pages that far apart share their entry.
  page %= (u64{1} << 32) / (kPageBytes / exec::kLineBytes);
  std::vector<Far>& pages = far_[gpu];
  if (page >= pages.size() && far.for_writes == 0) return;
  if (page >= pages.size()) pages.resize(page + 1);
  pages[page] = far;
}

}  // namespace warpsim::links
