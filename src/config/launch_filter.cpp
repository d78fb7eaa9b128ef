#include "config/launch_filter.h"

#include <regex.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"

namespace warpsim::config {

// POSIX's, since std::regex runs out of stack on the long names of templates.
struct LaunchFilter::Pattern {
  explicit Pattern(const std::string& text) {
    const int problem = regcomp(&compiled, text.c_str(), REG_EXTENDED | REG_NOSUB);
    if (problem == 0) return;
    std::array<char, 128> cause{};
    regerror(problem, &compiled, cause.data(), cause.size());
    fail(Status::kBadSetting,
         "--time-kernels (WARPSIM_TIME_KERNELS) takes a regular expression, not '{}': {}", text,
         cause.data());
  }
  Pattern(const Pattern&) = delete;
  ~Pattern() { regfree(&compiled); }

  [[nodiscard]] bool is_in(const std::string& name) const {
    return regexec(&compiled, name.c_str(), 0, nullptr, 0) == 0;
  }

  regex_t compiled{};
};

LaunchFilter::LaunchFilter(const std::string& kernels, const std::string& launches,
                           const std::string& ranges, bool profiles_from_start)
    : needs_profiler_(!profiles_from_start) {
  std::vector<std::string> options;
  if (!kernels.empty()) {
    pattern_ = std::make_shared<const Pattern>(kernels);
    options.push_back(fmt::format("--time-kernels '{}'", kernels));
  }
  if (!launches.empty()) {
    const std::size_t dash = launches.find('-');
    const std::string after = trimmed(launches.substr(dash + 1));  // all, if there is no dash
    const auto first = parse_number<u64>(trimmed(launches.substr(0, dash)));
    const auto last = after.empty() ? last_ : parse_number<u64>(after);
    if (!first || !last || *last < *first) {
      fail(Status::kBadSetting,
           "--time-launches (WARPSIM_TIME_LAUNCHES) takes a rising range of launches, which count "
           "from 0, such as 3-5, 3- or 3, not '{}'",
           launches);
    }
    first_ = *first;
    last_ = *last;
    options.push_back("--time-launches " + launches);
  }
  if (!ranges.empty()) {
    // A name may have a comma of its own.
    ranges_ = split(ranges, ',');
    ranges_.push_back(ranges);
    options.push_back(fmt::format("--time-ranges '{}'", ranges));
  }
  if (needs_profiler_) options.emplace_back("--profile-from-start off");
  text_ = joined(options, " ");
}

bool LaunchFilter::passes(const std::string& symbol, u64 launch, bool is_profiled,
                          std::span<const std::string> open_ranges) const {
  if (launch < first_ || launch > last_ || (needs_profiler_ && !is_profiled)) return false;
  if (!ranges_.empty() && std::ranges::find_first_of(open_ranges, ranges_) == open_ranges.end())
    return false;
  if (!pattern_) return true;
  // A template's name starts with its result type, which nobody means by `^`.
  constexpr std::string_view kResult = "void ";
  const std::string name = demangled(symbol);
  return pattern_->is_in(name) || pattern_->is_in(symbol) ||
         (name.starts_with(kResult) && pattern_->is_in(name.substr(kResult.size())));
}

}  // namespace warpsim::config
