// Writes the cubins that NVRTC and nvJitLink make when nobody asks them for line information.
#include <nvJitLink.h>
#include <nvrtc.h>

#include <fstream>
#include <string>

namespace {

nvrtcProgram compile(int option_count) {
  const char* const options[] = {"--gpu-architecture=sm_90", "-dlto"};
  nvrtcProgram program = nullptr;
  nvrtcCreateProgram(&program, "__global__ void late(int* p) { *p = 42; }", "late.cu", 0, nullptr,
                     nullptr);
  nvrtcCompileProgram(program, option_count, options);
  return program;
}

template <class Handle, class Size, class Get>
std::string output_of(Handle handle, Size get_size, Get get) {
  std::size_t size = 0;
  get_size(handle, &size);
  std::string bytes(size, '\0');
  get(handle, bytes.data());
  return bytes;
}

}  // namespace

int main() {
  std::ofstream("compiled.cubin") << output_of(compile(1), nvrtcGetCUBINSize, nvrtcGetCUBIN);

  const std::string code = output_of(compile(2), nvrtcGetLTOIRSize, nvrtcGetLTOIR);
  const char* options[] = {"-arch=sm_90", "-lto"};
  nvJitLinkHandle linker = nullptr;
  nvJitLinkCreate(&linker, 2, options);
  nvJitLinkAddData(linker, NVJITLINK_INPUT_LTOIR, code.data(), code.size(), "late");
  nvJitLinkComplete(linker);
  std::ofstream("linked.cubin") << output_of(linker, nvJitLinkGetLinkedCubinSize,
                                             nvJitLinkGetLinkedCubin);
}
