// What a program has loaded: a module, which dies with its context, or a library, which serves all.
#pragma once

#include "common/kernel.h"
#include "driver/call.h"

namespace warpsim::driver {

class Image;

// What a kernel's handle leads to. It is both the CUfunction and the CUkernel.
struct Entry {
  Image* image;
  std::string name;

  // The launch that the calls of CUDA 3 build up.
  dim3 block{};
  unsigned shared_bytes = 0;
  std::vector<std::byte> arguments{};

  device::Module::Function& operator()(Call& call) const;
};

// Null for a handle of the runtime's, or a stale one.
Entry* find_entry(const void* handle);

class Image {
 public:
  // Loads it on the current device, or throws. A library has no `owner`.
  Image(Call& call, std::string bytes, std::string name, Context* owner);
  Image(const Image&) = delete;
  // Its kernels must have finished.
  ~Image();

  [[nodiscard]] bool is_library() const { return owner_ == nullptr; }
  [[nodiscard]] Context* owner() const { return owner_; }
  // The handle of each kernel, by name.
  [[nodiscard]] const std::map<std::string, const void*>& kernels() const { return kernels_; }
  [[nodiscard]] bool is_managed(const char* variable) const { return managed_.contains(variable); }

  // A module's own copy, or a library's in the current context.
  device::Module& module(Call& call);

  // Both the CUmodule and the CUlibrary.
  const void* handle = nullptr;

 private:
  device::Module& load_in(device::Context& context);

  device::System& system_;
  const std::string bytes_;
  const std::string name_;
  Context* const owner_;
  device::ManagedVariables managed_;
  std::map<std::string, const void*> kernels_;
};

using Images = Handles<const void*, std::unique_ptr<Image>>;

// For `within`: the context of a module's kernel, which need not be current to be asked about.
inline auto home_of(const void* kernel) {
  return [=](Call&) {
    const Entry* entry = find_entry(kernel);
    return entry == nullptr ? nullptr : entry->image->owner();
  };
}

// Throws Status::kInvalidPtx if a kernel uses a name that only linking could give it.
void require_linked(const device::Code& code);

// A handle under the type that the API gives it.
template <class Handle>
Handle as(const void* handle) {
  return static_cast<Handle>(const_cast<void*>(handle));
}

}  // namespace warpsim::driver
