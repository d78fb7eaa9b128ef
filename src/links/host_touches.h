// Finds out which managed memory the program has touched on the host, without a signal handler.
//
// Such memory lies in a file without a name, so Linux can drop it from the process's page table and
// keep its contents. What is in the table again later has been touched since.
#pragma once

#include <map>
#include <optional>

#include "links/homes.h"

namespace warpsim::links {

class HostTouches {
 public:
  HostTouches() = default;
  HostTouches(const HostTouches&) = delete;
  ~HostTouches();

  // For whole pages that hold nothing yet, with physical numbers from `first` on. Throws.
  void watch(u64 address, u64 bytes, u64 first);
  // Frees what they hold.
  void release(u64 address);

  void forget();
  // The first physical page from `number` on that holds anything.
  [[nodiscard]] std::optional<u64> next_used_page(u64 number) const;
  // Of the page that starts at `address`.
  [[nodiscard]] ChunkMask touches_in(u64 address) const;

 private:
  int file_ = -1;
  int page_map_ = -1;
  std::map<u64, u64> ranges_;  // their bytes, by address
};

}  // namespace warpsim::links
