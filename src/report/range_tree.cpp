#include "report/range_tree.h"

#include <algorithm>
#include <numeric>

namespace warpsim::report {

void RangeTree::add(const std::vector<std::string>& ranges, const std::string& kernel,
                    double microseconds, double joules) {
  std::size_t index = 0;
  for (u32 depth = 0; depth < ranges.size(); ++depth) {
    index = nodes_[index].children.try_emplace(ranges[depth], nodes_.size()).first->second;
    if (index == nodes_.size()) nodes_.push_back({{ranges[depth], depth}});
    Node& node = nodes_[index];
    ++node.row.launches;
    node.row.microseconds += microseconds;
    node.row.joules += joules;
    node.kernels[kernel] += microseconds;
  }
}

std::vector<RangeTree::Row> RangeTree::rows(std::size_t most) const {
  // A range is no shorter than one within it, and comes before it.
  std::vector<std::size_t> longest(size());
  std::iota(longest.begin(), longest.end(), 1);
  std::ranges::stable_sort(longest, std::greater(),
                           [this](std::size_t index) { return nodes_[index].row.microseconds; });
  std::vector<bool> is_kept(nodes_.size());
  for (std::size_t i = 0; i < std::min(most, size()); ++i) is_kept[longest[i]] = true;

  std::vector<Row> rows;
  for (std::vector<std::size_t> open{0}; !open.empty();) {
    const Node& node = nodes_[open.back()];
    if (open.back() != 0) {
      rows.emplace_back(node.row).longest_kernel =
          std::ranges::max_element(node.kernels, {}, [](const auto& each) {
            return each.second;
          })->first;
    }
    open.pop_back();
    const std::ptrdiff_t others = std::ssize(open);
    for (const auto& [name, index] : node.children) {
      if (is_kept[index]) open.push_back(index);
    }
    std::sort(open.begin() + others, open.end(), std::greater());
  }
  return rows;
}

}  // namespace warpsim::report
