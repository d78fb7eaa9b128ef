#include "common/registry.h"

#include <dlfcn.h>

#include <map>
#include <mutex>
#include <utility>

#include "common/pool.h"
#include "config/gpu.h"

namespace warpsim::cuda {
namespace {

struct Symbol {
  RegisteredImage* image;
  std::string name;
};

struct Registry {
  std::mutex mutex;
  std::map<const void*, Symbol> functions;
  std::map<const void*, Symbol> variables;
};

// Never destroyed: programs unregister from their exit handlers.
Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

void add_symbol(std::map<const void*, Symbol>& symbols, const void* host, Symbol symbol) {
  const std::scoped_lock lock(registry().mutex);
  symbols.insert_or_assign(host, std::move(symbol));
}

Symbol find_symbol(const std::map<const void*, Symbol>& symbols, const void* host,
                   cudaError_t if_absent) {
  const std::scoped_lock lock(registry().mutex);
  const auto found = symbols.find(host);
  require(found != symbols.end(), if_absent);
  return found->second;
}

device::Code read_code(const void* wrapper, const device::Device& device) {
  Dl_info owner{};
  const std::string file = dladdr(wrapper, &owner) != 0 ? owner.dli_fname : "the program";
  return device::Code::from_memory(wrapper, gpu::architecture(device.config()), file);
}

}  // namespace

device::Module& load(Call& call, RegisteredImage& image) {
  device::Device& device = call.device();
  device::Module& module =
      call.state().module(&image, image.managed, [&] { return read_code(image.wrapper, device); });
  for (const auto& [name, pointer] : std::exchange(image.managed_pointers, {})) {
    *pointer = exec::host_pointer(module.variable(name).address);
  }
  return module;
}

device::Module::Function& find_function(Call& call, const void* host_function) {
  const Symbol symbol = find_symbol(
      registry().functions, host_function,
      host_function == nullptr ? cudaErrorInvalidDeviceFunction : cudaErrorInvalidResourceHandle);
  return load(call, *symbol.image).function(symbol.name);
}

device::Module::Variable find_variable(Call& call, const void* host_variable) {
  // The host names a managed variable by the memory itself.
  const device::Allocation* managed = call.system.memory().find(exec::address_of(host_variable));
  if (managed != nullptr && managed->survives_reset &&
      managed->kind == device::MemoryKind::kManaged && pool_of(managed->address) == nullptr)
    return {managed->address, managed->bytes};
  const Symbol symbol = find_symbol(registry().variables, host_variable, cudaErrorInvalidSymbol);
  return load(call, *symbol.image).variable(symbol.name);
}

void register_function(RegisteredImage& image, const void* host_function, const char* name) {
  add_symbol(registry().functions, host_function, {&image, name});
}

void register_variable(RegisteredImage& image, const void* host_variable, const char* name) {
  add_symbol(registry().variables, host_variable, {&image, name});
}

void forget_symbols(const RegisteredImage& image) {
  const std::scoped_lock lock(registry().mutex);
  for (auto* symbols : {&registry().functions, &registry().variables})
    std::erase_if(*symbols, [&image](const auto& entry) { return entry.second.image == &image; });
}

}  // namespace warpsim::cuda
