// A policy is one file that registers its name, and a config key chooses among them. The file can
// be part of the simulator or of a plug-in.
#pragma once

#include <algorithm>
#include <memory>
#include <string_view>
#include <type_traits>
#include <typeindex>

#include "base/event.h"
#include "config/config.h"

namespace warpsim::config {

// What all policies have, whatever their interface.
class PolicyName {
 public:
  PolicyName(const PolicyName&) = delete;

  // Ends the run with a message that names the policy and its plug-in.
  [[noreturn]] void blame(std::string_view what) const;

  const std::type_index interface;
  const std::string_view name;

 protected:
  PolicyName(std::type_index interface, std::string_view name);

  static std::vector<std::string_view> names_of(std::type_index interface);
  static const PolicyName& find(std::type_index interface, std::string_view name);
  // Call it while handling an exception of the policy's constructor.
  [[noreturn]] void blame_for_exception() const;

 private:
  std::string_view plugin_;  // the file, or empty for a policy that is built in
};

// `Interface::Setup` is what each implementation is constructed from.
template <class Interface>
class Policy : public PolicyName {
 public:
  using Setup = Interface::Setup;

  template <class Implementation>
  Policy(std::string_view name, std::type_identity<Implementation> /*type*/)
      : PolicyName(typeid(Interface), name),
        make_([](const Setup& setup) -> std::unique_ptr<Interface> {
          return std::make_unique<Implementation>(setup);
        }) {}

  static std::vector<std::string_view> names() { return names_of(typeid(Interface)); }

  // `name` comes from a key whose choices are names().
  static const Policy& named(std::string_view name) {
    return static_cast<const Policy&>(find(typeid(Interface), name));
  }
  static std::unique_ptr<Interface> make(std::string_view name, const Setup& setup) {
    const Policy& policy = named(name);
    try {
      return policy.make_(setup);
    } catch (...) {
      policy.blame_for_exception();
    }
  }

 private:
  std::unique_ptr<Interface> (*make_)(const Setup&);
};

// A part's instance of the policy that the config chose. The listeners that its constructor adds
// end with it.
template <class Interface>
class Chosen {
 public:
  Chosen() = default;
  Chosen(std::string_view name, const Interface::Setup& setup)
      : policy_(&Policy<Interface>::named(name)), life_(std::make_shared<char>()) {
    const ListenerScope scope(life_);
    instance_ = Policy<Interface>::make(name, setup);
  }

  Interface* operator->() const { return instance_.get(); }
  [[noreturn]] void blame(std::string_view what) const { policy_->blame(what); }

 private:
  std::unique_ptr<Interface> instance_;
  const PolicyName* policy_ = nullptr;
  std::shared_ptr<void> life_;
};

}  // namespace warpsim::config
