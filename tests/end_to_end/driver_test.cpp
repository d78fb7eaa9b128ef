// What the driver does that one real GPU cannot record: files, several devices, stale handles, and
// what is not simulated. The programs are Python, which calls the library with no build.
#include "support/scratch.h"

namespace warpsim::test {
namespace {

constexpr const char* kPrelude = R"(
from ctypes import *
cu = CDLL("libcuda.so.1")
def made(function, *arguments):
    handle = c_void_p()
    status = function(byref(handle), *arguments)
    assert status == 0, f"{function.__name__}: {status}"
    return handle
def answer_of(kernel):
    data, word = made(cu.cuMemAlloc_v2, 4), c_int()
    assert cu.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, None, byref(pointer(data)), None) == 0
    assert cu.cuMemcpyDtoH_v2(byref(word), data, 4) == 0
    return word.value
cu.cuInit(0)
context = made(cu.cuCtxCreate_v2, 0, 0)
)";

constexpr const char* kPtx = R"(.version 8.0
.target sm_75
.address_size 64
.global .u32 next = 42;
.visible .entry answer(.param .u64 out) {
  .reg .u32 %r;
  .reg .u64 %rd;
  ld.param.u64 %rd, [out];
  atom.global.add.u32 %r, [next], 1;
  st.global.u32 [%rd], %r;
  ret;
}
)";

class Driver : public testing::Test {
 protected:
  // `before` is a command, or the variables for the script.
  Outcome run(const std::string& script, const std::string& before = "") {
    scratch_.write("answer.ptx", kPtx);
    scratch_.write("test.py", kPrelude + script);
    return scratch_.run(before + " LD_LIBRARY_PATH=$ROOT/lib python3 test.py");
  }

 private:
  Scratch scratch_;
};

TEST_F(Driver, LoadsEachKindOfImageFromAFileAndFromMemory) {
  const Outcome outcome = run(R"(
for path in b"answer.ptx", b"lined.cubin", b"answer.fatbin":
    for module in made(cu.cuModuleLoad, path), made(cu.cuModuleLoadData, open(path, "rb").read()):
        print(answer_of(made(cu.cuModuleGetFunction, module, b"answer")), end=" ")
print(cu.cuModuleLoad(byref(c_void_p()), b"bare.cubin"))
)",
                              "ptxas -arch=sm_90 -lineinfo answer.ptx -o lined.cubin;"
                              "ptxas -arch=sm_90 answer.ptx -o bare.cubin;"
                              "nvcc -arch=sm_90 -fatbin answer.ptx;");
  EXPECT_EQ(outcome.out, "42 42 42 42 42 42 209\n") << outcome.err;
  EXPECT_THAT(outcome.err, testing::ContainsRegex("bare.cubin holds no PTX.*-lineinfo"));
}

TEST_F(Driver, GivesEachDeviceItsOwnCopyOfALibraryAndKeepsAModuleToOne) {
  const Outcome outcome = run(R"(
library = made(cu.cuLibraryLoadFromFile, b"answer.ptx", None, None, 0, None, None, 0)
kernel = made(cu.cuLibraryGetKernel, library, b"answer")
function = made(cu.cuModuleGetFunction, made(cu.cuModuleLoad, b"answer.ptx"), b"answer")
print(answer_of(kernel), answer_of(kernel))
made(cu.cuCtxCreate_v2, 0, 1)
print(answer_of(kernel), cu.cuFuncLoad(function))
print([made(cu.cuKernelGetAttribute, 6, kernel, device).value for device in (0, 1)])
)",
                              "WARPSIM_GPU=t4,h100");
  EXPECT_EQ(outcome.out, "42 43\n42 400\n[75, 90]\n") << outcome.err;
}

TEST_F(Driver, RefusesTheHandlesOfADestroyedContextAndGivesItsMemoryBack) {
  const Outcome outcome = run(R"(
free = made(cu.cuMemGetInfo_v2, None).value
other = made(cu.cuCtxCreate_v2, 0, 0)
module, stream = made(cu.cuModuleLoad, b"answer.ptx"), made(cu.cuStreamCreate, 0)
function = made(cu.cuModuleGetFunction, module, b"answer")
made(cu.cuMemAlloc_v2, 1 << 30)
print(cu.cuCtxDestroy_v2(other), cu.cuCtxDestroy_v2(other), cu.cuCtxSetCurrent(module))
print(cu.cuModuleUnload(module), cu.cuFuncLoad(function), cu.cuStreamQuery(stream))
print(free - made(cu.cuMemGetInfo_v2, None).value)
)");
  EXPECT_EQ(outcome.out, "0 201 201\n400 400 400\n0\n") << outcome.err;
}

TEST_F(Driver, LetsAnUrgentKernelOvertakeTheWaitingBlocksOfAnother) {
  const Outcome outcome = run(R"(
kernel = made(cu.cuModuleGetFunction, made(cu.cuModuleLoad, b"answer.ptx"), b"answer")
crowded, usual, urgent = (made(cu.cuStreamCreateWithPriority, 1, each) for each in (0, 0, -1))
words = [made(cu.cuMemAllocHost_v2, 4) for _ in range(2)]
def launch(stream, word=words[1], blocks=1):
    assert cu.cuLaunchKernel(kernel, blocks, 1, 1, 1, 1, 1, 0, stream, byref(pointer(word)), None) == 0
def replay(captured_in, flags, launched_in):
    cu.cuStreamBeginCapture_v2(captured_in, 2)
    launch(captured_in)
    graph = made(lambda out: cu.cuStreamEndCapture(captured_in, out))
    assert cu.cuGraphLaunch(made(cu.cuGraphInstantiateWithFlags, graph, c_uint64(flags)), launched_in) == 0
def overtakes(work, *arguments):
    launch(crowded, words[0], 2000)
    work(*arguments)
    cu.cuCtxSynchronize()
    crowd_ticket, own_ticket = (c_int.from_address(word.value).value for word in words)
    return crowd_ticket - own_ticket > 500
node_priority = 8
print(overtakes(launch, usual), overtakes(launch, urgent), overtakes(replay, usual, 0, urgent),
      overtakes(replay, urgent, 0, usual), overtakes(replay, urgent, node_priority, usual))
)",
                              "WARPSIM_SET=sm.count=2");
  EXPECT_EQ(outcome.out, "False True True False True\n") << outcome.err;
}

TEST_F(Driver, NamesAFunctionThatIsNotSimulatedOnce) {
  const Outcome outcome = run("print(cu.cuGreenCtxCreate(), cu.cuGreenCtxCreate())");
  EXPECT_EQ(outcome.out, "801 801\n");
  EXPECT_EQ(outcome.err, "warpsim: error: cuGreenCtxCreate is not supported\n");
}

TEST_F(Driver, FindsEveryFunctionThatTheToolkitDeclares) {
  const Outcome outcome = run(R"(
import re
declared = open(")" TOOLKIT_FOLDER R"(/../include/cudaTypedefs.h").read()
revisions = re.findall(r"PFN_(cu[A-Za-z0-9]+)_v(\d+)(_pt..)?[)]", declared)
found = {made(lambda out: cu.cuGetProcAddress_v2(name.encode(), out, int(version),
                                                 c_uint64(2 if own else 1), None)).value
         for name, version, own in revisions}
print(len(revisions) > 600, None in found)
)");
  EXPECT_EQ(outcome.out, "True False\n") << outcome.err;
}

TEST_F(Driver, SaysThatAClosedLibraryCannotRun) {
  if (!std::filesystem::exists(TOOLKIT_FOLDER "/../lib64/libcusparse.so"))
    GTEST_SKIP() << "this toolkit has no cuSPARSE";
  const Outcome outcome = run(R"(
sparse = CDLL(")" TOOLKIT_FOLDER R"(/../lib64/libcusparse.so")
print(sparse.cusparseCreate(byref(c_void_p())) != 0)
)");
  EXPECT_EQ(outcome.out, "True\n");
  EXPECT_THAT(outcome.err, testing::ContainsRegex("libcusparse.* closed libraries"));
}

}  // namespace
}  // namespace warpsim::test
