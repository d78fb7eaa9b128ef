// Programs and kernels.
#pragma once

#include "platform/executable.h"

namespace warpsim::opencl {

// The size of group that NVIDIA's driver advises and chooses, though it runs larger ones.
constexpr u64 kUsualGroup = 256;

struct Program : Handled<_cl_program, CL_INVALID_PROGRAM> {
  // What it is for one device.
  struct Build {
    cl_build_status status = CL_BUILD_NONE;
    std::string options;
    std::string log;
    std::string binary;
    std::shared_ptr<Executable> executable;
  };

  // Any device's. Refuses if none has been built.
  [[nodiscard]] const Executable& some_executable() const;

  std::shared_ptr<Context> context;
  Devices devices;
  std::optional<std::string> source;
  std::map<cl_device_id, Build> builds;
  u32 kernel_objects = 0;
  bool tells_arguments = false;  // it was built with -cl-kernel-arg-info
};

struct Kernel : Handled<_cl_kernel, CL_INVALID_KERNEL> {
  struct Argument {
    bool is_set = false;
    std::vector<std::byte> value;
    u64 local_bytes = 0;
    // A kernel does not keep its memory objects alive.
    std::optional<std::weak_ptr<Object>> memory;
  };

  Kernel(const std::shared_ptr<Program>& of, Signature with);
  ~Kernel() override;

  // Both refuse if the program was not built for that device.
  [[nodiscard]] std::shared_ptr<Executable> executable(cl_device_id device) const;
  [[nodiscard]] device::Module::Function& function(cl_device_id device) const;

  const std::shared_ptr<Program> program;
  const std::shared_ptr<Context> context;
  const Signature signature;
  std::vector<Argument> arguments;
};

// Where the arguments in local memory go: after the kernel's own.
struct LocalLayout {
  LocalLayout(const Kernel& kernel, const exec::KernelInterface& code);

  std::vector<u64> offsets;  // for each argument
  u64 bytes = 0;
};

}  // namespace warpsim::opencl
