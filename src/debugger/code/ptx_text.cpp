#include "debugger/code/ptx_text.h"

#include "ptx/link.h"

namespace warpsim::debugger {

PtxText::PtxText(std::shared_ptr<const std::string> text) : text_(std::move(text)) {
  for (std::string_view rest = *text_; !rest.empty();) {
    lines_.push_back(rest.substr(0, rest.find('\n')));
    rest.remove_prefix(std::min(lines_.back().size() + 1, rest.size()));
  }
  for (const std::string_view module : ptx::modules_in(*text_))
    modules_[1 + std::count(text_->data(), std::to_address(module.begin()), '\n')].text = module;
}

DebugInfo& PtxText::debug_info(u32 line) {
  auto& [first_line, module] = *std::prev(modules_.upper_bound(std::max(line, 1U)));
  if (!module.debug_info) module.debug_info = std::make_unique<DebugInfo>(module.text, first_line);
  return *module.debug_info;
}

}  // namespace warpsim::debugger
