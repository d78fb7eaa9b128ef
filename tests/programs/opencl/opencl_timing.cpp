// Prints what profiling says of a copy kernel and an FMA kernel, in ns: the median of N launches.
//   opencl_timing FILE.cl|FILE.ptx N
#include <algorithm>

#include "host.h"

namespace {

void measure(Host& cl, const char* name, cl_kernel kernel, size_t items, int launches) {
  std::vector<cl_ulong> times;
  for (int i = 0; i < launches; ++i) {
    MUST(cl.launch(kernel, {items}, {256}));
    MUST(clFinish(cl.queue));
    times.push_back(info<cl_ulong>(clGetEventProfilingInfo, cl.event, CL_PROFILING_COMMAND_END) -
                    info<cl_ulong>(clGetEventProfilingInfo, cl.event, CL_PROFILING_COMMAND_START));
  }
  std::sort(times.begin(), times.end());
  std::printf("%s %lu\n", name, times[times.size() / 2]);
}

}  // namespace

int main(int argc, char** argv) {
  must(argc != 3, "reading the arguments");
  constexpr size_t kFloats = size_t{16} << 20;  // with the copy, well above the L2's size
  const int launches = std::stoi(argv[2]);
  Host cl;
  cl.build(read_text(argv[1]));
  cl_mem in = cl.buffer(std::vector<float>(kFloats, 1));
  cl_mem out = cl.buffer(std::vector<float>(kFloats));
  measure(cl, "copy", cl.kernel("copy", in, out), kFloats, launches);
  measure(cl, "fma", cl.kernel("fma_chains", out, 0.999F, 256), size_t{132} * 2048, launches);
}
