// Which launches are timed, by --time-kernels and --time-launches. The rest run functionally.
#pragma once

#include <memory>
#include <string>

#include "base/types.h"

namespace warpsim::config {

class LaunchFilter {
 public:
  LaunchFilter() = default;
  // Either may be empty, to let all pass. Throws Status::kBadSetting.
  LaunchFilter(const std::string& kernels, const std::string& launches);

  [[nodiscard]] bool is_set() const { return !text_.empty(); }
  // The options, as the user gave them.
  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] bool passes(const std::string& symbol, u64 launch) const;

 private:
  struct Pattern;

  std::string text_;
  std::shared_ptr<const Pattern> pattern_;
  u64 first_ = 0;
  u64 last_ = ~u64{0};
};

}  // namespace warpsim::config
