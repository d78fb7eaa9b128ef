#include "sweep/baseline.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace warpsim::sweep {

Baseline Baseline::of(const std::vector<std::string>& texts, const Plan& plan) {
  Baseline baseline{std::vector<std::optional<std::size_t>>(plan.axes.size())};
  for (const std::string& text : texts) {
    const auto refuse = [&](const std::string& cause) {
      fail(Status::kBadSetting, "--baseline {}: {}", text, cause);
    };
    const std::vector<std::string> settings = split(text, ',');
    if (settings.empty()) refuse("expected KEY=VALUE,..");
    for (const std::string& setting : settings) {
      const std::size_t equals = setting.find('=');
      if (equals == std::string::npos) refuse("expected KEY=VALUE,..");
      const std::string key = lowercase(trimmed(setting.substr(0, equals)));
      const std::string value = trimmed(setting.substr(equals + 1));
      const auto axis = std::ranges::find(plan.axes, key, &Axis::key);
      if (axis == plan.axes.end())
        refuse(fmt::format("'{}' is not varied; the keys are {}", key, joined(plan.keys(), ", ")));
      std::optional<std::size_t>& choice = baseline.choices[axis - plan.axes.begin()];
      if (choice) refuse(key + " is given twice");
      choice = axis->find(value);
      if (!choice) {
        refuse(fmt::format("{} is never '{}'; its values are {}", key, value,
                           joined(axis->values, ", ")));
      }
    }
  }
  return baseline;
}

bool Baseline::is_given() const {
  return std::ranges::any_of(choices, &std::optional<std::size_t>::has_value);
}

std::size_t Baseline::reference_for(std::size_t point, const Plan& plan) const {
  std::size_t reference = 0;
  std::size_t stride = plan.points.size();
  for (std::size_t i = 0; i < plan.axes.size(); ++i) {
    const std::size_t length = plan.axes[i].values.size();
    stride /= length;
    reference += choices[i].value_or(point / stride % length) * stride;
  }
  return reference;
}

}  // namespace warpsim::sweep
