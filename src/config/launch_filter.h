// The launches that --time-kernels, --time-launches, --time-ranges and --profile-from-start choose
// to be timed.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/types.h"

namespace warpsim::config {

class LaunchFilter {
 public:
  LaunchFilter() = default;
  // Each text may be empty, to let all pass. Throws Status::kBadSetting.
  LaunchFilter(const std::string& kernels, const std::string& launches, const std::string& ranges,
               bool profiles_from_start);

  [[nodiscard]] bool is_set() const { return !text_.empty(); }
  // The options, as the user gave them.
  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] bool passes(const std::string& symbol, u64 launch, bool is_profiled,
                            std::span<const std::string> open_ranges) const;

 private:
  struct Pattern;

  std::string text_;
  std::shared_ptr<const Pattern> pattern_;
  std::vector<std::string> ranges_;
  bool needs_profiler_ = false;
  u64 first_ = 0;
  u64 last_ = ~u64{0};
};

}  // namespace warpsim::config
