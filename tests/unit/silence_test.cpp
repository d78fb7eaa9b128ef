// When the devices run on without a host that makes no call.
#include "device/silence.h"

#include <cstring>

#include "config/reader.h"
#include "support/scratch.h"

namespace warpsim::test {
namespace {

using namespace std::chrono_literals;

device::Command launch_with(u64 argument) {
  exec::Launch launch{std::make_shared<exec::Kernel>()};
  launch.arguments.resize(sizeof argument);
  std::memcpy(launch.arguments.data(), &argument, sizeof argument);
  return {.work = device::KernelRun{std::make_unique<exec::Grid>(launch, config::read_gpu("t4"))}};
}

TEST(Silence, IsShortOnlyWhileTheHostCouldSeeAKernelsWork) {
  device::AddressSpace memory({kGiB});
  const u64 on_device = memory.allocate({.bytes = 4});
  const u64 pinned = memory.allocate({.bytes = 4, .kind = device::MemoryKind::kPinned});
  device::Silence silence(memory);
  EXPECT_FALSE(silence.note(launch_with(on_device)));
  EXPECT_EQ(silence.limit(), 1s);
  EXPECT_TRUE(silence.note(launch_with(pinned)));
  EXPECT_EQ(silence.limit(), 32ms);
  for (int round = 0; round < 20; ++round) silence.note_passed();
  EXPECT_EQ(silence.limit(), 250us);
  silence.note_idle();
  EXPECT_EQ(silence.limit(), 1s);
}

}  // namespace
}  // namespace warpsim::test
