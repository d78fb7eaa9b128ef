// What nvcc's start-up code tells the runtime: which host addresses stand for which kernels and
// variables. Nothing is parsed until it is used.
#pragma once

#include <map>
#include <string>

#include "common/call.h"

namespace warpsim::cuda {

// A fatbinary of the program.
struct RegisteredImage {
  const void* wrapper;
  device::ManagedVariables managed{};
  std::map<std::string, void**> managed_pointers{};  // through which the host reaches them
};

// These need no Call, since they run before main() and must not start the simulator.
void register_function(RegisteredImage& image, const void* host_function, const char* name);
void register_variable(RegisteredImage& image, const void* host_variable, const char* name);
void forget_symbols(const RegisteredImage& image);

// These load the module on the calling thread's device, and throw.
device::Module& load(Call& call, RegisteredImage& image);
device::Module::Function& find_function(Call& call, const void* host_function);
device::Module::Variable find_variable(Call& call, const void* host_variable);

}  // namespace warpsim::cuda
