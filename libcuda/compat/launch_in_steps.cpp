// The launch of CUDA 3, which a program builds up in the function with one call for each part.
#include <algorithm>

#include "driver/image.h"

namespace warpsim::driver {
namespace {

// The most that a kernel's parameters can take.
constexpr u64 kMostArgumentBytes = 32764;

Entry& entry_of(CUfunction function) {
  Entry* entry = find_entry(function);
  require(entry != nullptr, CUDA_ERROR_INVALID_HANDLE);
  return *entry;
}

}  // namespace
}  // namespace warpsim::driver

using namespace warpsim;
using namespace warpsim::driver;

CUresult cuFuncSetBlockShape(CUfunction function, int x, int y, int z) {
  return locked([=](Call&) {
    require(x > 0 && y > 0 && z > 0);
    entry_of(function).block = dim3(x, y, z);
  });
}

CUresult cuFuncSetSharedSize(CUfunction function, unsigned bytes) {
  return locked([=](Call&) { entry_of(function).shared_bytes = bytes; });
}

CUresult cuParamSetSize(CUfunction function, unsigned bytes) {
  return locked([=](Call&) {
    require(bytes <= kMostArgumentBytes);
    entry_of(function).arguments.resize(bytes);
  });
}

CUresult cuParamSetv(CUfunction function, int offset, void* value, unsigned bytes) {
  return locked([=](Call&) {
    std::vector<std::byte>& arguments = entry_of(function).arguments;
    const u64 end = u64{bytes} + offset;
    require(value != nullptr && offset >= 0 && end <= kMostArgumentBytes);
    if (end > arguments.size()) arguments.resize(end);
    std::copy_n(static_cast<const std::byte*>(value), bytes, arguments.begin() + offset);
  });
}

CUresult cuParamSeti(CUfunction function, int offset, unsigned value) {
  return cuParamSetv(function, offset, &value, sizeof value);
}

CUresult cuParamSetf(CUfunction function, int offset, float value) {
  return cuParamSetv(function, offset, &value, sizeof value);
}

CUresult cuLaunchGridAsync(CUfunction function, int width, int height, CUstream stream) {
  return locked([=](Call& call) {
    Entry& entry = entry_of(function);
    size_t bytes = entry.arguments.size();
    void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, entry.arguments.data(),
                     CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes, CU_LAUNCH_PARAM_END};
    launch(call, function, {dim3(width, height), entry.block, entry.shared_bytes, stream}, nullptr,
           bytes == 0 ? nullptr : extra);
  });
}

CUresult cuLaunchGrid(CUfunction function, int width, int height) {
  return cuLaunchGridAsync(function, width, height, nullptr);
}

CUresult cuLaunch(CUfunction function) { return cuLaunchGrid(function, 1, 1); }
