// An observer is one file that declares a Plugin. A run passes each event to those that it names.
#pragma once

#include <memory>
#include <vector>

#include "config/policy.h"
#include "config/settings.h"
#include "device/command_order.h"
#include "exec/observer.h"

namespace warpsim::observe {

struct Setup {
  const config::Settings& settings;
  const config::Config& config;  // of the first device; it lasts only for the constructor
  const device::AddressSpace& memory;
  device::CommandOrder& order;
  Observer* all = nullptr;  // passes an event to every observer of the run
};

using Plugin = config::Policy<Observer>;

// Throws Status::kBadSetting for a name that is no observer's.
void check_names(const config::Settings& settings);

// All that the settings name, as one; null if they name none. Throws Status::kBadSetting.
std::unique_ptr<Observer> make_observer(const Setup& setup);

}  // namespace warpsim::observe
