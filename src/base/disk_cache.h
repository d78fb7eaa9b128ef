// Keeps the results of slow outside tools between runs, in the user's cache folder.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace warpsim {

// Any number of processes may share one. Where it cannot be written, nothing is ever found.
class DiskCache {
 public:
  // In $XDG_CACHE_HOME/warpsim/`name`, by default under ~/.cache.
  explicit DiskCache(std::string_view name);

  // A key holds all that its value depends on, the tool's version included. Values are not empty.
  [[nodiscard]] std::optional<std::string> find(std::string_view key) const;
  void store(std::string_view key, std::string_view value) const;

 private:
  [[nodiscard]] std::string file_for(std::string_view key) const;

  std::string folder_;  // empty if the user has none
};

}  // namespace warpsim
