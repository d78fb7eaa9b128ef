// NVIDIA's prefetcher for managed memory, and the two extremes.
#include <bit>

#include "links/page_policies.h"

namespace warpsim::links {
namespace {

// The chunks are the leaves of a binary tree. The largest subtree around the fault that is more
// than half resident is filled (Ganguly et al., ISCA 2019).
class Tree : public PagePrefetcher {
 public:
  explicit Tree(const Setup& /*setup*/) {}

  u32 on_fault(const PageInfo& page, u32 chunk) override {
    u32 wanted = 1U << chunk;
    for (u32 size = 2; size <= 32; size *= 2) {
      const u32 subtree = ~0U >> (32 - size) << (chunk / size * size) & page.allocated;
      if (2 * std::popcount((page.resident | wanted) & subtree) > std::popcount(subtree))
        wanted = subtree;
    }
    return wanted;
  }
};

template <u32 kChunks>
class Always : public PagePrefetcher {
 public:
  explicit Always(const Setup& /*setup*/) {}

  u32 on_fault(const PageInfo& /*page*/, u32 /*chunk*/) override { return kChunks; }
};

const config::Policy<PagePrefetcher> kTree{"tree", std::type_identity<Tree>()};
const config::Policy<PagePrefetcher> kNone{"none", std::type_identity<Always<0>>()};
const config::Policy<PagePrefetcher> kWholePage{"whole_page", std::type_identity<Always<~0U>>()};

}  // namespace
}  // namespace warpsim::links
