// A program's PTX on one device, and the signatures of its kernels.
#pragma once

#include "platform/context.h"

namespace warpsim::opencl {

struct Parameter {
  enum class Kind : u8 { kValue, kBuffer, kLocal, kImage, kSampler };

  bool operator==(const Parameter&) const = default;

  Kind kind = Kind::kValue;
  u64 bytes = 0;
  // For clGetKernelArgInfo. The name is empty if the PTX has no notes.
  cl_kernel_arg_address_qualifier space = CL_KERNEL_ARG_ADDRESS_PRIVATE;
  cl_kernel_arg_access_qualifier access = CL_KERNEL_ARG_ACCESS_NONE;
  cl_kernel_arg_type_qualifier qualifiers = 0;
  std::string name{};
  std::string type{};
};

struct Signature {
  std::string name;
  std::vector<Parameter> parameters{};
  std::string attributes{};
  std::vector<u64> required_group{0, 0, 0};
};

class Executable {
 public:
  // Throws an Error if the PTX is malformed or calls a function that it lacks.
  Executable(device::Device& device, const std::string& ptx);
  Executable(const Executable&) = delete;
  ~Executable();

  [[nodiscard]] const std::string& compiler() const { return compiler_; }
  [[nodiscard]] const std::vector<Signature>& kernels() const { return kernels_; }
  // Null if it has no such kernel.
  [[nodiscard]] const Signature* find(std::string_view name) const;
  // Throws if the kernel cannot be simulated.
  device::Module::Function& function(const std::string& name);

 private:
  device::Module& module();
  void read_notes();

  device::Device& device_;
  std::string ptx_;
  std::string compiler_ = "unknown";
  std::vector<Signature> kernels_;
};

}  // namespace warpsim::opencl
