#include "common/kernel.h"

#include <bit>
#include <map>
#include <mutex>

#include "common/compiler.h"
#include "common/status.h"

namespace warpsim::standins {
namespace {

// Only the simulator takes it.
void offer(CUkernel kernel, const HostRoutine& routine) {
  const void* table = nullptr;
  const auto id = std::bit_cast<CUuuid>(HostRoutineTable::kId);
  if (cuGetExportTable(&table, &id) == CUDA_SUCCESS)
    check(static_cast<CUresult>(
        static_cast<const HostRoutineTable*>(table)->attach(kernel, routine)));
}

}  // namespace

Kernel::Kernel(std::string name, std::string_view file, int threads, int blocks_per_sm)
    : threads(threads), name_(std::move(name)), file_(file) {
  constant("kThreads", threads).constant("kBlocksPerSm", blocks_per_sm);
}

Kernel& Kernel::type(std::string_view name, Type value) {
  definitions_ += fmt::format("using {} = {};\n", name, name_of(value));
  return *this;
}

Kernel& Kernel::constant(std::string_view name, Index value) {
  definitions_ += fmt::format("constexpr int {} = {};\n", name, value);
  return *this;
}

Kernel& Kernel::macro(std::string_view name, std::string_view value) {
  definitions_ += fmt::format("#define {} {}\n", name, value);
  return *this;
}

CUkernel Kernel::load(std::string_view library, const Gpu& gpu) const {
  // Never destroyed: static destructors may still call the libraries. A CUlibrary belongs to no
  // context, so it outlasts a reset.
  static auto* const loaded = new std::map<std::pair<CUdevice, std::string>, CUkernel>;
  static std::mutex mutex;
  // The statistics know a stand-in by the start of its name.
  const std::string symbol = fmt::format("warpsim_{}_{}", library, name_);
  const std::string source =
      fmt::format("#include \"numbers.cuh\"\n#define NAME {}\n{}#include \"{}\"\n", symbol,
                  definitions_, file_);
  const std::scoped_lock lock(mutex);
  CUkernel& kernel = (*loaded)[{gpu.device, source}];
  if (kernel != nullptr) return kernel;

  CUlibrary image = nullptr;
  CUkernel found = nullptr;
  check(cuLibraryLoadData(&image, compile(source, gpu.architecture).data(), nullptr, nullptr, 0,
                          nullptr, nullptr, 0));
  check(cuLibraryGetKernel(&found, image, symbol.c_str()));
  if (shared_bytes != 0)
    check(cuKernelSetAttribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared_bytes, found,
                               gpu.device));
  if (host_routine) offer(found, host_routine);
  return kernel = found;
}

}  // namespace warpsim::standins
