// A module on one device: its variables in memory, and its kernels, each lowered at its first use.
#pragma once

#include <map>
#include <optional>

#include "base/error.h"
#include "base/host_job.h"
#include "device/address_space.h"
#include "device/code.h"

namespace warpsim::device {

// Managed variables by name. All devices' copies of a module share them.
using ManagedVariables = std::map<std::string, u64, std::less<>>;

// In the order of CUDA's numbers.
enum class CachePreference : u8 { kNone, kShared, kL1, kEqual };

class Module {
 public:
  // What a program can set of a kernel.
  struct Settings {
    u32 most_dynamic_shared = 0;
    int carve_out = -1;  // in percent of an SM's shared memory
    CachePreference cache_preference = CachePreference::kNone;
    Dim3 cluster{0, 0, 0};
    bool allows_large_cluster = false;
    int cluster_policy = 0;
    std::shared_ptr<const HostRoutine> host_routine{};  // from a stand-in
  };

  struct Function {
    std::shared_ptr<const exec::Kernel> kernel;
    std::shared_ptr<Settings> settings;
    u32 ptx_architecture = 0;
    u64 constant_bytes = 0;  // of the module
    Module* module = nullptr;
  };

  // What its copies in all contexts of a device have in common.
  struct Shared {
    u32 number = 0;  // which pointers to its functions hold
    std::map<std::string, std::shared_ptr<Settings>> settings;
  };

  struct Variable {
    u64 address;
    u64 bytes;
  };

  struct Home {
    const config::Config& config;
    AddressSpace& memory;
    u32 device;
    exec::Simd simd;
    Shared& shared;
  };

  Module(Code code, const Home& home, ManagedVariables& managed);

  [[nodiscard]] const Code& code() const { return code_; }

  // Both throw. A kernel that cannot be simulated says so at every call.
  Function& function(const std::string& symbol);
  [[nodiscard]] Variable variable(std::string_view name) const;
  // Whether function() has been called for it.
  [[nodiscard]] bool has_tried(const std::string& symbol) const {
    return functions_.contains(symbol) || refusals_.contains(symbol);
  }
  // The kernel that a pointer in device code stands for. Throws if it is another module's.
  [[nodiscard]] std::optional<std::string> kernel_at(u64 address) const;

  // Frees its variables.
  void unload();

 private:
  // Gives the variables that have no place yet their memory and their values.
  void place_variables(ManagedVariables& managed);
  // Returns whether the variable still needs its initial value.
  bool place(const ptx::Variable& variable, ManagedVariables& managed);
  [[nodiscard]] u64 address_of(const ptx::Variable& variable) const;
  void initialise(const ptx::Variable& variable, const ptx::Function* scope) const;
  [[nodiscard]] u64 value_of(const ptx::Operand& operand, std::string_view type,
                             const ptx::Function* scope) const;

  Code code_;
  Home home_;
  std::map<const ptx::Variable*, u64> addresses_;
  std::map<std::string, Function> functions_;
  std::map<std::string, Error> refusals_;
};

}  // namespace warpsim::device
