// The PTX of a module, or of several that were linked, by lines.
#pragma once

#include "debugger/code/debug_info.h"

namespace warpsim::debugger {

class PtxText {
 public:
  explicit PtxText(std::shared_ptr<const std::string> text);

  [[nodiscard]] u32 last_line() const { return lines_.size(); }
  // Lines count from 1.
  [[nodiscard]] std::string_view line(u32 number) const {
    return number - 1 < lines_.size() ? lines_[number - 1] : "";
  }
  // Of the module that has this line.
  DebugInfo& debug_info(u32 line);

 private:
  struct Module {
    std::string_view text;
    std::unique_ptr<DebugInfo> debug_info{};  // once it has been asked for
  };

  std::shared_ptr<const std::string> text_;
  std::vector<std::string_view> lines_;
  std::map<u32, Module> modules_;  // by first line
};

}  // namespace warpsim::debugger
