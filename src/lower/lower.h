// From the syntax tree to a kernel of micro-ops. Lowering stands in for ptxas.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "config/config.h"
#include "exec/kernel.h"
#include "ptx/resources.h"

namespace warpsim::lower {

struct Request {
  const ptx::Module& module;
  const ptx::Function& kernel;
  const config::Config& config;
  // Where a global or constant variable lies; it throws for one that has no place.
  std::function<u64(const ptx::Variable&)> address_of;
  std::optional<ptx::Resources> resources{};
  exec::Simd simd = exec::Simd::kPortable;
  u32 module_number = 0;  // among those that the device has loaded
};

// Throws Status::kNotSimulated, naming each instruction that is not, or Status::kInvalidPtx.
std::unique_ptr<exec::Kernel> lower(const Request& request);

// The kernel as text after the pass called `last`, or after all if that is empty.
std::string lower_to_text(const Request& request, std::string_view last);

// In the order in which they run. The first is the translation itself.
std::vector<std::string> pass_names();

// Overrides of the config under which accesses and branches stay as they were written.
std::vector<std::string> overrides_that_keep_accesses();

// The value of a pointer to Module::functions[index].
constexpr u64 function_address(u32 module_number, u32 index) {
  return u64{module_number} << exec::Function::kModuleShift | (u64{index} + 1) << 8;
}

// The module's number and the index, if it is such an address.
constexpr std::pair<u32, u32> function_at(u64 address) {
  return {address >> exec::Function::kModuleShift, (static_cast<u32>(address) >> 8) - 1};
}

}  // namespace warpsim::lower
