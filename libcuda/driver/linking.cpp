// Linking images into one that can be loaded.
#include "base/log.h"
#include "config/gpu.h"
#include "driver/image.h"
#include "driver/jit_options.h"
#include "ptx/image.h"

namespace warpsim::driver {
namespace {

struct Link {
  JitOptions options;
  u32 architecture;
  ptx::Linker linker{architecture};
  std::string image{};
};

using Links = Handles<CUlinkState, Link>;

void add(Link& link, CUjitInputType type, std::string_view image, const char* name) {
  require(static_cast<u32>(type) < CU_JIT_NUM_INPUT_TYPES);
  // The size of text may count its terminator.
  if (type == CU_JIT_INPUT_PTX) image = image.substr(0, image.find('\0'));
  link.options.run([&] {
    link.linker.add(image, name == nullptr ? "a linked image" : name, link.options.for_ptxas);
  });
}

}  // namespace
}  // namespace warpsim::driver

using namespace warpsim;
using namespace warpsim::driver;

CUresult cuLinkCreate(unsigned count, CUjit_option* options, void** values, CUlinkState* state) {
  return locked([=](Call& call) {
    CUlinkState& out = output(state);
    out = Links::all().add({{count, options, values}, gpu::architecture(call.device().config())});
  });
}

CUresult cuLinkAddData(CUlinkState state, CUjitInputType type, void* data, size_t bytes,
                       const char* name, unsigned count, CUjit_option* options, void** values) {
  return locked([=](Call&) {
    Link& link = Links::all()[state];
    require(data != nullptr && bytes != 0);
    JitOptions(count, options, values).run([&] {
      add(link, type, {static_cast<const char*>(data), bytes}, name);
    });
  });
}

CUresult cuLinkAddFile(CUlinkState state, CUjitInputType type, const char* path, unsigned count,
                       CUjit_option* options, void** values) {
  return locked([=](Call&) {
    Link& link = Links::all()[state];
    JitOptions(count, options, values).run([&] { add(link, type, read_image(path), path); });
  });
}

CUresult cuLinkComplete(CUlinkState state, void** image, size_t* bytes) {
  return locked([=](Call&) {
    Link& link = Links::all()[state];
    try {
      link.options.run([&] {
        link.image = link.linker.complete();
        require_linked(device::Code::from_image(link.image, link.architecture, "the linked image"));
      });
    } catch (const Error& error) {
      // The hardware has no better code for a link that fails.
      log::error_once(error.what());
      pass_on(CUDA_ERROR_UNKNOWN);
    }
    output(image) = link.image.data();
    output_if_wanted(bytes, link.image.size() + 1);
  });
}

CUresult cuLinkDestroy(CUlinkState state) {
  return locked([=](Call&) { Links::all().remove(state); });
}
