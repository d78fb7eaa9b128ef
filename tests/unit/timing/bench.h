// What a test needs to build one part of the cycle model alone.
#pragma once

#include "base/append_list.h"
#include "config/reader.h"
#include "support/scratch.h"
#include "timing/site.h"

namespace warpsim::test {

using Settings = std::vector<std::string>;

// An H100's config with some changes, and the site of its first SM.
struct SmBench {
  explicit SmBench(const Settings& settings = {}) : config(config::read_gpu("h100", settings)) {}

  u64 count(std::string_view name) { return site.counts(0).named(name); }

  const config::Config config;
  timing::SmSite site{config, 0};
};

// Throws if the list is too short.
template <class T>
T item_of(const AppendList<T>& list, std::size_t index) {
  return std::vector(list.begin(), list.end()).at(index);
}

// An access to whole sectors.
inline exec::LineAccess sectors_of(u32 line, u8 sectors = exec::kAllSectors) {
  return {line, sectors, 0, static_cast<u8>(std::popcount(sectors) * exec::kSectorBytes)};
}

}  // namespace warpsim::test
