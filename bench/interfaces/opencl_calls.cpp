// The launches of calls.cu, through OpenCL: opencl_calls WAY SIZE
#include "../../tests/programs/opencl/host.h"

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const int launches = std::stoi(argv[2]);
  Host cl;
  cl.build("kernel void count(global int* counts) { ++counts[get_global_id(0)]; }");
  cl_mem counts = cl.buffer(std::vector<int>(32));
  cl_kernel kernel = cl.kernel("count", counts);
  for (int i = 0; i < launches; ++i) MUST(cl.launch(kernel, {32}, {32}));
  const bool passed = cl.read<int>(counts) == std::vector<int>(32, launches);
  std::printf("opencl_calls: %s\n", passed ? "PASS" : "FAIL");
}
