// The interfaces of the policies for managed memory; the built-in ones are in policies/. Each GPU
// has one of each.
#pragma once

#include <span>

#include "config/policy.h"

namespace warpsim::links {

// A page of 2 MiB, as a GPU sees it. Its masks have a bit for each chunk of 64 KiB.
struct PageInfo {
  u64 address = 0;  // as the program knows it
  u32 allocated = 0;
  u32 resident = 0;
  Time last_filled{};  // when a fault or a prefetch last brought some of it
};

class PagePrefetcher {
 public:
  struct Setup {
    const config::Config& config;
  };

  virtual ~PagePrefetcher() = default;

  // A kernel has faulted on a chunk. Returns the page's other chunks that are to come with it.
  virtual u32 on_fault(const PageInfo& page, u32 chunk) = 0;
};

class PageEviction {
 public:
  struct Setup {
    const config::Config& config;
  };

  virtual ~PageEviction() = default;

  // The GPU is full. Returns the index of the page that is to leave. They are in the order of
  // `last_filled`, since the driver sees faults but no other accesses.
  virtual std::size_t victim(std::span<const PageInfo> pages) = 0;
};

}  // namespace warpsim::links
