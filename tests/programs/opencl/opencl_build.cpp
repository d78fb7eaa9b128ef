// Builds a file, runs its kernel `k(global int*)` on one work-item, and prints the status, the log
// and the result: opencl_build FILE [OPTIONS]
#include "host.h"

int main(int argc, char** argv) {
  must(argc < 2, "reading the arguments");
  Host cl;
  cl.try_build(read_text(argv[1]), argc > 2 ? argv[2] : "");
  std::printf("status %d\n", cl.error);
  std::fputs(cl.log().c_str(), stderr);
  if (cl.error != CL_SUCCESS) return 1;
  cl_mem out = cl.buffer<int>({0});
  MUST(cl.launch(cl.kernel("k", out), {1}));
  cl.print<int>("result", out);
}
