#include "runtime/registry.h"

#include <dlfcn.h>

#include <map>
#include <mutex>
#include <utility>

#include "common/pool.h"
#include "config/gpu.h"

namespace warpsim::cudart {
namespace {

struct Image {
  const void* wrapper;
  device::ManagedVariables managed{};
  std::map<std::string, void**> managed_pointers{};  // through which the host reaches them
};

struct Symbol {
  Image* image;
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

Image* image_of(void** handle) { return reinterpret_cast<Image*>(handle); }

void add_symbol(std::map<const void*, Symbol>& symbols, const void* host, void** handle,
                const char* name) {
  const std::scoped_lock lock(registry().mutex);
  symbols.insert_or_assign(host, Symbol{image_of(handle), name});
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

device::Module& load(Call& call, Image& image) {
  device::Device& device = call.device();
  device::Module& module =
      call.state().module(&image, image.managed, [&] { return read_code(image.wrapper, device); });
  for (const auto& [name, pointer] : std::exchange(image.managed_pointers, {})) {
    *pointer = exec::host_pointer(module.variable(name).address);
  }
  return module;
}

}  // namespace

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

}  // namespace warpsim::cudart

using namespace warpsim;
using namespace warpsim::cudart;

extern "C" {

void** __cudaRegisterFatBinary(void* wrapper) {
  return reinterpret_cast<void**>(new Image{wrapper});
}

void __cudaRegisterFatBinaryEnd(void** /*handle*/) {}

void __cudaRegisterFunction(void** handle, const char* host_function, char* /*device_function*/,
                            const char* name, int /*thread_limit*/, uint3* /*thread*/,
                            uint3* /*block*/, dim3* /*block_size*/, dim3* /*grid_size*/,
                            int* /*warp_size*/) {
  add_symbol(registry().functions, host_function, handle, name);
}

void __cudaRegisterVar(void** handle, char* host_variable, char* /*device_address*/,
                       const char* name, int /*is_extern*/, size_t /*size*/, int /*is_constant*/,
                       int /*is_global*/) {
  add_symbol(registry().variables, host_variable, handle, name);
}

void __cudaRegisterManagedVar(void** handle, void** host_pointer, char* /*device_address*/,
                              const char* name, int /*is_extern*/, size_t /*size*/,
                              int /*is_constant*/, int /*is_global*/) {
  image_of(handle)->managed_pointers[name] = host_pointer;
}

// Called before the host first touches a managed variable.
char __cudaInitModule(void** handle) {
  return call([handle](Call& call) { load(call, *image_of(handle)); }) == cudaSuccess ? 1 : 0;
}

// At exit, or when a library is closed. Kernels still in flight finish, so that they are reported.
void __cudaUnregisterFatBinary(void** handle) {
  const std::unique_ptr<Image> image(image_of(handle));
  if (device::System::if_started() != nullptr) {
    call([&image](Call& call) {
      call.system.wait_for_all();
      for (u32 i = 0; i < call.system.device_count(); ++i)
        call.system.device(i).unload(image.get());
    });
  }
  const std::scoped_lock lock(registry().mutex);
  for (auto* symbols : {&registry().functions, &registry().variables}) {
    std::erase_if(*symbols,
                  [&image](const auto& entry) { return entry.second.image == image.get(); });
  }
}

}  // extern "C"
