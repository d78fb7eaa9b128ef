// The Python clients of examples/python, installed with pip.
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "support/scratch.h"

namespace warpsim::test {
namespace {

// The clients' caches go in the scratch folder.
Outcome run_python(const Scratch& scratch, const std::string& options, const std::string& script) {
  return scratch.run(
      R"(clients=$PROGRAMS/../python-clients
         ")" SOURCE_FOLDER R"(/scripts/install_python_clients.sh" "$clients" &&
         HOME=$PWD warpsim run )" +
      options + R"( -- "$clients/bin/python" ")" + script + '"');
}

struct Example {
  const char* script;
  const char* kernel;
};

class HeavyPython : public testing::TestWithParam<Example> {};
INSTANTIATE_TEST_SUITE_P(Clients, HeavyPython,
                         testing::Values(Example{"pycuda_saxpy", "saxpy"},
                                         Example{"numba_histogram", "histogram"},
                                         Example{"cuda_python_reverse", "reverse"},
                                         Example{"cupy_distances", "distances"},
                                         Example{"triton_softmax", "softmax"}),
                         [](const auto& info) { return info.param.script; });

TEST_P(HeavyPython, RunsItsOwnKernelWithRightResultsAndCycles) {
  const Scratch scratch;
  const Outcome outcome =
      run_python(scratch, "--stats stats.jsonl",
                 fmt::format(SOURCE_FOLDER "/examples/python/{}.py", GetParam().script));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("right"));
  EXPECT_THAT(outcome.err, Not(HasSubstr("warpsim: error")));
  std::vector<int> cycles;
  for (const std::string& line : split(scratch.read("stats.jsonl"), '\n')) {
    const auto record = nlohmann::json::parse(line);
    if (record["type"] == "kernel" &&
        record["name"].get<std::string>().find(GetParam().kernel) != std::string::npos)
      cycles.push_back(record["cycles"]);
  }
  // A launch alone takes some thousands.
  EXPECT_THAT(cycles, ElementsAre(testing::AllOf(testing::Gt(1000), testing::Lt(100000))));
}

TEST(HeavyPythonLibraries, GiveCupyItsProductsTransformsAndRandomNumbers) {
  const Outcome outcome =
      run_python(Scratch(), "--functional", SOURCE_FOLDER "/examples/python/cupy_libraries.py");
  EXPECT_THAT(outcome.out, HasSubstr("right")) << outcome.err;
}

TEST(HeavyPythonNvml, ListsTheDevicesAndLeavesCudaToAForkedChild) {
  const Scratch scratch;
  const Outcome outcome = run_python(scratch, "--gpu t4,h100", scratch.write("list.py", R"(
import ctypes, os, pynvml
pynvml.nvmlInit()
for i in range(pynvml.nvmlDeviceGetCount()):
    print(pynvml.nvmlDeviceGetName(pynvml.nvmlDeviceGetHandleByIndex(i)), flush=True)
if os.fork() == 0:
    os._exit(ctypes.CDLL("libcuda.so.1").cuInit(0))
print(os.wait()[1])
)"));
  EXPECT_EQ(outcome.out, "Tesla T4\nNVIDIA H100 80GB HBM3\n0\n") << outcome.err;
}

}  // namespace
}  // namespace warpsim::test
