#include "unit/simulation.h"

#include <cstring>

#include "base/text.h"
#include "config/reader.h"
#include "device/address_space.h"
#include "exec/functional/functional_engine.h"
#include "lower/lower.h"
#include "timing/engine/gpu.h"

namespace warpsim::test {

std::string kernel_around(const std::string& body) {
  return ".version 9.0 .target sm_90 .address_size 64 .entry k(.param .u64 buffer) {"
         ".reg .b32 %r<32>, %t; .reg .b64 %rd<16>, %out; .reg .f32 %f<16>; .reg .pred %p<8>;"
         "ld.param.u64 %out, [buffer]; mov.u32 %t, %tid.x;\n" +
         body + "\n}";
}

Simulation::Result Simulation::run(const std::string& body) const {
  // Unless a test asks otherwise, the SMs have all the code from the start.
  std::vector<std::string> settings{"fetch.size=8MiB", "fetch.lines_ahead=65536"};
  settings.insert(settings.end(), overrides.begin(), overrides.end());
  const config::Config config = config::read_gpu(gpu, settings);
  const ptx::Module module = ptx::parse(kernel_around(body), "test.ptx");
  device::AddressSpace memory({kGiB});
  const u64 buffer = memory.allocate({.bytes = u64{words} * 4});

  exec::Launch launch{lower::lower({module, module.functions[0], config, {}, resources, simd}),
                      grid, block};
  launch.cluster = cluster;
  launch.is_cluster_explicit = cluster.volume() > 1;
  launch.arguments.resize(sizeof buffer);
  std::memcpy(launch.arguments.data(), &buffer, sizeof buffer);
  exec::Grid running(launch, config);
  Workers workers(threads);
  std::unique_ptr<exec::Engine> engine;
  if (is_timed) {
    engine = std::make_unique<timing::Gpu>(config, memory.pages(), workers,
                                           timing::Gpu::Options{true, steps_in_reverse, simd});
  } else {
    engine = std::make_unique<exec::FunctionalEngine>(config, memory.pages(), workers);
  }
  engine->submit(running);
  while (engine->run(kNever).empty()) {
  }
  const auto* data = reinterpret_cast<const u32*>(exec::host_pointer(buffer));
  return {{data, data + words},
          (running.end - running.start).count,
          running.counts,
          running.fault ? running.fault->what() : "",
          running.toggles};
}

std::string lowered(const std::string& body, const std::string& last_pass) {
  const config::Config config = config::read_gpu("h100");
  const ptx::Module module = ptx::parse(kernel_around(body), "test.ptx");
  std::string text;
  for (const std::string& line :
       split(lower::lower_to_text({module, module.functions[0], config, {}}, last_pass), '\n')) {
    if (line != "k:" && line != "B0:") text += trimmed(line.substr(0, line.find("//"))) + '\n';
  }
  return text;
}

}  // namespace warpsim::test
