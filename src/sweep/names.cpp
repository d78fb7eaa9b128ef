#include "sweep/names.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "base/types.h"

namespace warpsim::sweep {
namespace {

// With their fingerprints, the two must fit in the 255 bytes of a file's name.
constexpr std::size_t kLongestPrefix = 48;
constexpr std::size_t kLongestName = 160;

// Where a letter had to go, a fingerprint keeps the names apart.
std::string name_of(const std::vector<std::string>& keys, const std::vector<std::string>& values,
                    std::size_t longest) {
  const auto is_unfit = [](u8 letter) {
    return std::isalnum(letter) == 0 && letter != '.' && letter != '_' && letter != '-';
  };
  std::vector<std::string> parts;
  std::vector<std::string> fit_parts;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    std::string fit = values[i];
    std::ranges::replace_if(fit, is_unfit, '_');
    parts.push_back(keys[i] + '=' + values[i]);
    fit_parts.push_back(keys[i] + '=' + fit);
  }
  std::string name = joined(fit_parts, "+");
  if (parts == fit_parts && name.size() <= longest) return name;
  return name.substr(0, longest) + '@' + fingerprint(joined(parts, ","));
}

}  // namespace

std::string point_name(const std::vector<std::string>& keys,
                       const std::vector<std::string>& values) {
  return name_of(keys, values, kLongestName);
}

std::string program_prefix(const std::string& program) {
  return name_of({"program"}, {program}, kLongestPrefix) + '+';
}

std::string prefix_in(const std::string& folder) {
  return folder.starts_with("program=") ? folder.substr(0, folder.find('+') + 1) : "";
}

std::string fingerprint(const std::string& bytes) {
  return fmt::format("{:016x}", std::hash<std::string>()(bytes));
}

}  // namespace warpsim::sweep
