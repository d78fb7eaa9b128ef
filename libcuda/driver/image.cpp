#include "driver/image.h"

#include "config/gpu.h"

namespace warpsim::driver {

device::Module::Function& Entry::operator()(Call& call) const {
  return image->module(call).function(name);
}

Entry* find_entry(const void* handle) {
  KernelFinder* finder = Kernels::all().find(handle);
  return finder == nullptr ? nullptr : finder->target<Entry>();
}

Image::Image(Call& call, std::string bytes, std::string name, const Context* owner)
    : system_(call.system), bytes_(std::move(bytes)), name_(std::move(name)), owner_(owner) {
  for (const ptx::Function* kernel : load_on(selected_device(call)).code().kernels()) {
    const std::string symbol(kernel->name);
    kernels_[symbol] = Kernels::all().add(Entry{this, symbol});
  }
}

Image::~Image() {
  for (const auto& [symbol, kernel] : kernels_) Kernels::all().remove(kernel);
  for (u32 i = 0; i < system_.device_count(); ++i) system_.device(i).unload(this);
  device::AddressSpace& memory = system_.memory();
  for (const auto& [variable, address] : managed_) memory.release(memory.find(address)->address);
}

device::Module& Image::module(Call& call) {
  device::Device& current = call.device();
  require(is_library() || &owner_->device == &current, CUDA_ERROR_INVALID_HANDLE);
  return load_on(current);
}

device::Module& Image::load_on(device::Device& device) {
  return device.module(this, managed_, [&] {
    return device::Code::from_image(bytes_, gpu::architecture(device.config()), name_);
  });
}

}  // namespace warpsim::driver
