#include "report/listing.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

#include "base/text.h"

namespace warpsim::report {
namespace {

constexpr std::size_t kLongestLine = 300;

// Lines between two that have code are shown if there are few: they are of the same function.
bool is_among(const std::set<u32>& used, u32 number, u32 margin, u32 longest_gap) {
  const auto above = used.lower_bound(number);
  const bool has_above = above != used.end();
  const bool has_below = above != used.begin();
  return (has_above && *above - number <= margin) ||
         (has_below && number - *std::prev(above) <= margin) ||
         (has_above && has_below && *above - *std::prev(above) <= longest_gap);
}

std::map<u32, std::string> read_around(const std::string& path, const std::set<u32>& used) {
  std::map<u32, std::string> lines;
  std::error_code ignored;
  if (used.empty() || !std::filesystem::is_regular_file(path, ignored)) return lines;
  std::ifstream file(path);
  u32 number = 0;
  for (std::string text; number < *used.rbegin() + 1 && std::getline(file, text);) {
    if (is_among(used, ++number, 2, 20)) lines[number] = text.substr(0, kLongestLine);
  }
  return lines;
}

}  // namespace

std::vector<Listing::Line> ptx_of(const exec::Kernel& kernel) {
  std::map<u32, const exec::MicroOpInfo*> origins;
  std::set<u32> used;
  for (const exec::MicroOpInfo& info : kernel.infos) {
    origins.emplace(info.ptx_line, &info);
    used.insert(info.ptx_line);
  }
  used.erase(0);
  std::vector<Listing::Line> lines;
  std::string_view rest = kernel.ptx && !used.empty() ? *kernel.ptx : std::string_view();
  for (u32 number = 1; !rest.empty() && number <= *used.rbegin(); ++number) {
    const std::string_view raw = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(raw.size() + 1, rest.size()));
    if (!is_among(used, number, 0, 100)) continue;
    Listing::Line line{number, trimmed(raw.substr(0, kLongestLine))};
    std::ranges::replace(line.text, '\t', ' ');
    line.text = joined(split(line.text, ' '), " ");
    if (const auto origin = origins.find(number); origin != origins.end()) {
      line.file = origin->second->source_file;
      line.source_line = origin->second->source_line;
    } else if (line.text.empty() || line.text.starts_with(".loc") || line.text.starts_with("//")) {
      continue;
    }
    lines.push_back(line);
  }
  return lines;
}

Listing Listing::of(const exec::Kernel& kernel) {
  std::vector<std::set<u32>> used(kernel.source_files.size());
  for (const exec::MicroOpInfo& info : kernel.infos) {
    if (info.source_line != 0) used[info.source_file].insert(info.source_line);
  }
  Listing listing{ptx_of(kernel)};
  for (std::size_t i = 0; i < used.size(); ++i) {
    const std::string& path = kernel.source_files[i];
    listing.files.push_back(
        {std::filesystem::path(path).lexically_normal(), read_around(path, used[i])});
  }
  return listing;
}

}  // namespace warpsim::report
