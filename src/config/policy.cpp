#include "config/policy.h"

#include "base/error.h"
#include "config/plugins.h"

namespace warpsim::config {

PolicyName::PolicyName(std::type_index interface, std::string_view name)
    : interface(interface), name(name), plugin_(plugin_being_loaded()) {
  enrolled<PolicyName>().push_back(this);
}

std::vector<std::string_view> PolicyName::names_of(std::type_index interface) {
  std::vector<std::string_view> names;
  for (const PolicyName* policy : enrolled<PolicyName>()) {
    if (policy->interface == interface) names.push_back(policy->name);
  }
  std::ranges::sort(names);
  return names;
}

const PolicyName& PolicyName::find(std::type_index interface, std::string_view name) {
  for (const PolicyName* policy : enrolled<PolicyName>()) {
    if (policy->name == name && policy->interface == interface) return *policy;
  }
  fail(Status::kBadSetting, "there is no policy called {}", name);
}

void PolicyName::blame(std::string_view what) const {
  fail(Status::kBadSetting, "the policy {}{}{} {}", name, plugin_.empty() ? "" : " of the plug-in ",
       plugin_, what);
}

void PolicyName::blame_for_exception() const {
  try {
    throw;
  } catch (const Error&) {
    throw;  // It names its own cause, as that of Config::require does.
  } catch (...) {
    blame("threw an exception: " + text_of_current_exception());
  }
}

}  // namespace warpsim::config
