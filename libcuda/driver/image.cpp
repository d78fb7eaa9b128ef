#include "driver/image.h"

#include "config/gpu.h"
#include "lower/validate.h"

namespace warpsim::driver {
namespace {

// The driver itself, or the device's runtime, provides these.
bool is_provided(std::string_view name) {
  return name == "vprintf" || name == "malloc" || name == "free" || name.starts_with("cuda") ||
         name.starts_with("__");
}

bool is_missing(const ptx::Module& module, ptx::Symbol symbol) {
  if (symbol.kind == ptx::Symbol::Kind::kFunction) {
    const ptx::Function& function = module.functions[symbol.index];
    return !function.has_body && function.linkage == ptx::Linkage::kExtern;
  }
  if (symbol.kind != ptx::Symbol::Kind::kModuleVariable) return false;
  const ptx::Variable& variable = module.variables[symbol.index];
  return variable.linkage == ptx::Linkage::kExtern && variable.space != ptx::Space::kShared;
}

void require_defined(const ptx::Module& module, const std::vector<ptx::Operand>& operands,
                     u32 line) {
  for (const ptx::Operand& operand : operands) {
    if (is_missing(module, operand.symbol) && !is_provided(operand.name)) {
      fail(Status::kInvalidPtx, "{}: '{}' is declared .extern, and no linked PTX defines it",
           module.place(line), operand.name);
    }
    require_defined(module, operand.items, line);
  }
}

}  // namespace

void require_linked(const device::Code& code) {
  for (const ptx::Function* kernel : code.kernels()) {
    for (const ptx::Instruction& instruction : kernel->code)
      require_defined(code.syntax(), instruction.operands, instruction.line);
  }
}

device::Module::Function& Entry::operator()(Call& call) const {
  call.device();
  require(image->is_library() || image->owner() == current_context(), CUDA_ERROR_INVALID_HANDLE);
  return image->module(call).function(name);
}

Entry* find_entry(const void* handle) {
  KernelFinder* finder = Kernels::all().find(handle);
  return finder == nullptr ? nullptr : finder->target<Entry>();
}

Image::Image(Call& call, std::string bytes, std::string name, Context* owner)
    : system_(call.system), bytes_(std::move(bytes)), name_(std::move(name)), owner_(owner) {
  Context& first = current_context() != nullptr && current_context()->is_active
                       ? *current_context()
                       : primary_context(selected_device(call));
  for (const ptx::Function* kernel : load_in(*first.state()).code().kernels()) {
    const std::string symbol(kernel->name);
    kernels_[symbol] = Kernels::all().add(Entry{this, symbol});
  }
}

Image::~Image() {
  for (const auto& [symbol, kernel] : kernels_) Kernels::all().erase(kernel);
  for (u32 i = 0; i < system_.device_count(); ++i) system_.device(i).unload(this);
  device::AddressSpace& memory = system_.memory();
  for (const auto& [variable, address] : managed_) memory.release(memory.find(address)->address);
}

device::Module& Image::module(Call& call) {
  return load_in(is_library() ? call.state() : *owner_->state());
}

device::Module& Image::load_in(device::Context& context) {
  return context.module(this, managed_, [&] {
    const bool is_text = ptx::is_text(bytes_);
    if (is_text && bytes_.find(".version") == std::string::npos)
      fail(Status::kInvalidImage, "{} is not PTX, a cubin or a fatbinary", name_);
    const u32 architecture = gpu::architecture(context.device.config());
    auto code = device::Code::from_image(bytes_, architecture, name_);
    // What nvcc embeds has been through its compiler. Text can come from anywhere.
    if (is_text) {
      require_linked(code);
      lower::validate(code.syntax(), architecture);
      ptx::check_with_ptxas(code.syntax(), architecture);
    }
    return code;
  });
}

}  // namespace warpsim::driver
