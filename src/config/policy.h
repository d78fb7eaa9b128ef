// Plug-ins: a policy is one file that registers its name, and a config key chooses among them.
#pragma once

#include <algorithm>
#include <memory>
#include <string_view>
#include <type_traits>

#include "config/config.h"

namespace warpsim::config {

// `Interface::Setup` is what each implementation is constructed from.
template <class Interface>
class Policy {
 public:
  using Setup = Interface::Setup;

  template <class Implementation>
  Policy(std::string_view name, std::type_identity<Implementation> /*type*/)
      : name_(name), make_([](const Setup& setup) -> std::unique_ptr<Interface> {
          return std::make_unique<Implementation>(setup);
        }) {
    enrolled<Policy>().push_back(this);
  }
  Policy(const Policy&) = delete;

  static std::vector<std::string_view> names() {
    std::vector<std::string_view> names;
    for (const Policy* policy : enrolled<Policy>()) names.push_back(policy->name_);
    std::ranges::sort(names);
    return names;
  }

  // `name` comes from a key whose choices are names().
  static std::unique_ptr<Interface> make(std::string_view name, const Setup& setup) {
    return (*std::ranges::find(enrolled<Policy>(), name, &Policy::name_))->make_(setup);
  }

 private:
  std::string_view name_;
  std::unique_ptr<Interface> (*make_)(const Setup&);
};

}  // namespace warpsim::config
