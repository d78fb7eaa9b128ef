// Launches, and how many clusters of one would fit.
#include "driver/image.h"

namespace warpsim::driver {
namespace {

cudaLaunchConfig_t converted(const CUlaunchConfig* given) {
  const CUlaunchConfig& how = output(given);
  return {{how.gridDimX, how.gridDimY, how.gridDimZ},
          {how.blockDimX, how.blockDimY, how.blockDimZ},
          how.sharedMemBytes,
          how.hStream,
          as<cudaLaunchAttribute*>(how.attrs),
          how.numAttrs};
}

}  // namespace
}  // namespace warpsim::driver

using namespace warpsim;
using namespace warpsim::driver;

CUresult cuLaunchKernelEx(const CUlaunchConfig* how, CUfunction function, void** arguments,
                          void** extra) {
  return locked([=](Call& call) {
    const ContextScope scope(&call.stream(output(how).hStream)->context);
    launch(call, function, converted(how), arguments, extra);
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** arguments, void** extra) {
  const CUlaunchConfig how{grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream};
  return cuLaunchKernelEx(&how, function, arguments, extra);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y,
                                   unsigned grid_z, unsigned block_x, unsigned block_y,
                                   unsigned block_z, unsigned shared_bytes, CUstream stream,
                                   void** arguments) {
  CUlaunchAttribute cooperative{.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value = {.cooperative = 1}};
  const CUlaunchConfig how{grid_x,  grid_y,       grid_z, block_x,      block_y,
                           block_z, shared_bytes, stream, &cooperative, 1};
  return cuLaunchKernelEx(&how, function, arguments, nullptr);
}

PER_THREAD(cuLaunchKernelEx, _ptsz)
PER_THREAD(cuLaunchKernel, _ptsz)
PER_THREAD(cuLaunchCooperativeKernel, _ptsz)

CUresult cuOccupancyMaxActiveClusters(int* count, CUfunction function, const CUlaunchConfig* how) {
  return guarded([=] {
    const cudaLaunchConfig_t launch = converted(how);
    pass_on(cudaOccupancyMaxActiveClusters(count, function, &launch));
  });
}

CUresult cuOccupancyMaxPotentialClusterSize(int* blocks, CUfunction function,
                                            const CUlaunchConfig* how) {
  return guarded([=] {
    const cudaLaunchConfig_t launch = converted(how);
    pass_on(cudaOccupancyMaxPotentialClusterSize(blocks, function, &launch));
  });
}
