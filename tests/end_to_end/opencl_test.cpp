// The OpenCL platform, its compilers and nvopencl_wrapper. What a real H100 prints for the programs
// of ../programs/opencl is in ../expected/opencl.
#include <sstream>

#include "base/system.h"
#include "base/text.h"
#include "support/scratch.h"

#define KERNELS SOURCE_FOLDER "/tests/programs/opencl"

namespace warpsim::test {
namespace {

std::string recorded(const std::string& name) {
  return read_file(SOURCE_FOLDER "/tests/expected/opencl/" + name + ".txt");
}

bool has_program(const std::string& name) {
  return Scratch().run("PATH=$PATH:/usr/sbin command -v " + name).status == 0;
}

class OpenCl : public testing::Test {
 protected:
  // With our libOpenCL, a cache of its own, and no variables of the user's.
  Outcome run(const std::string& command) const {
    return scratch.run(
        "unset OPENCL_REMOTE_GPU_HOST OCL_ICD_VENDORS OCL_ICD_FILENAMES; export "
        "PATH=$PROGRAMS:$PATH "
        "XDG_CACHE_HOME=$PWD/cache LD_LIBRARY_PATH=$ROOT/lib WARPSIM_QUIET=1 "
        "WARPSIM_OPENCL_COMPILER=clang; " +
        command);
  }

  // Builds the source and runs its kernel `k`. `rest` is the rest of the shell's command.
  Outcome build(const std::string& source, const std::string& rest = "") const {
    scratch.write("k.cl", source);
    return run("opencl_build k.cl " + rest);
  }

  // In the folder `vendors`, in this order.
  void install_drivers(const std::vector<std::string>& names) const {
    for (std::size_t i = 0; i < names.size(); ++i) {
      run(
          fmt::format("mkdir -p vendors; cp $PROGRAMS/libfake_opencl_driver.so {0}.so; "
                      "echo $PWD/{0}.so >vendors/{1}.icd",
                      names[i], i));
    }
  }

  const Scratch scratch;
};

class WithClang : public OpenCl {
 protected:
  void SetUp() override {
    if (!has_program("clang-19")) GTEST_SKIP() << "clang-19 is not installed";
  }
};

constexpr const char* kStoresValue = "kernel void k(global int* p) { *p = VALUE; }";

TEST_F(WithClang, TheApiAnswersAsOnHardware) {
  for (const std::string part :
       {"platform", "buffers", "maps", "images", "events", "kernels", "programs"}) {
    const Outcome outcome = run("opencl_api " + part);
    EXPECT_EQ(outcome.out, recorded("api_" + part)) << outcome.err;
    EXPECT_EQ(outcome.status, 0) << part;
  }
}

TEST_F(WithClang, TheApiFollowsTheSpecificationWhereTheHardwareDoesNot) {
  EXPECT_EQ(run("opencl_api specification").out, "as specified\n");
}

TEST_F(WithClang, KernelsGiveTheHardwaresResults) {
  for (const std::string part : {"buffers", "images"}) {
    const Outcome outcome =
        run("WARPSIM_FUNCTIONAL=1 opencl_kernels " KERNELS "/kernels.cl " + part);
    EXPECT_EQ(outcome.out, recorded("kernels_" + part)) << outcome.err;
  }
}

TEST_F(OpenCl, NvidiasPtxGivesTheHardwaresResults) {
  for (const std::string part : {"buffers", "images"}) {
    const Outcome outcome =
        run("WARPSIM_STATS=stats opencl_kernels " KERNELS "/kernels.ptx " + part);
    EXPECT_EQ(outcome.out, recorded("kernels_" + part)) << outcome.err;
  }
  EXPECT_THAT(scratch.read("stats"), HasSubstr(R"("compiler":"NVIDIA driver 580)"));
}

TEST_F(WithClang, CompilesWhatProgramsExpectToWork) {
  const Outcome outcome = build(
      "\xEF\xBB\xBFinline __attribute__((noinline)) int one(void) { return 1; }\r\n"
      "kernel void inner(global int* p) { *p += one() + sizeof(TEXT); }\r\n"
      "kernel void k(global int* p) { inner(p); *p += SUM * 100; }",
      R"sh('-cl-opt-disable -g -D SUM="(1 + 2)" -DTEXT=\"abc\"')sh");
  EXPECT_EQ(outcome.out, "status 0\nresult: 305\n") << outcome.err;
  EXPECT_EQ(outcome.err, "");
}

TEST_F(WithClang, HasTheBuiltInsThatLibclcLacksOrHasWrong) {
  const Outcome outcome = build(R"(kernel void k(global int* p) {
      local uchar bytes[32] __attribute__((aligned(16)));
      for (int i = 0; i < 32; ++i) bytes[i] = i;
      *p = mad_hi((int2)(1 << 30), 400, vload16(0, bytes + 1 + *p).sf).y; })");
  EXPECT_EQ(outcome.out, "status 0\nresult: 116\n") << outcome.err;
}

TEST_F(WithClang, ConvertsAsExactArithmeticDoes) {
  EXPECT_EQ(run("WARPSIM_FUNCTIONAL=1 opencl_conversions 1 4").out, "1820 conversions checked\n");
}

TEST_F(WithClang, HeavyConvertsVectorsOfEveryLength) {
  EXPECT_EQ(run("WARPSIM_FUNCTIONAL=1 opencl_conversions 2 3 8 16").out,
            "3640 conversions checked\n");
}

TEST_F(WithClang, TakesInlinePtxAndTheGroupSizeThatAKernelRequires) {
  const Outcome outcome = build(R"(__attribute__((reqd_work_group_size(1, 1, 1)))
      kernel void k(global int* p) { asm volatile("add.u32 %0, %%ntid.x, 4;" : "=r"(*p)); })");
  EXPECT_EQ(outcome.out, "status 0\nresult: 5\n") << outcome.err;
}

TEST_F(WithClang, AlignsTheVariablesOfACalledFunction) {
  const Outcome outcome = build(R"(__attribute__((noinline)) int misalignment(void) {
        volatile long16 wide = 0;
        volatile size_t address = (size_t)&wide;
        return address % sizeof wide; }
      kernel void k(global int* p) { volatile int narrow = 7; *p = narrow + misalignment(); })");
  EXPECT_EQ(outcome.out, "status 0\nresult: 7\n") << outcome.err;
}

TEST_F(WithClang, CompilesVersionThree) {
  const Outcome outcome = build(R"(kernel void k(global atomic_int* p) {
      int expected = ctz(8 + (int)get_global_linear_id());
      atomic_fetch_add_explicit(p, 3, memory_order_relaxed, memory_scope_work_group);
      work_group_barrier(CLK_GLOBAL_MEM_FENCE);
      atomic_compare_exchange_strong_explicit(p, &expected, 9, memory_order_relaxed,
                                              memory_order_relaxed, memory_scope_work_group); })",
                                "-cl-std=CL3.0");
  EXPECT_EQ(outcome.out, "status 0\nresult: 9\n") << outcome.err;
}

TEST_F(WithClang, FlushesSubnormalsOnlyOnRequest) {
  const std::string source = R"(kernel void k(global float* p) { *p += as_float(64); })";
  EXPECT_EQ(build(source).out, "status 0\nresult: 64\n");
  EXPECT_EQ(build(source, "-cl-denorms-are-zero").out, "status 0\nresult: 0\n");
}

TEST_F(WithClang, FailedBuildsSayWhy) {
  Outcome outcome = build("\n\nkernel void k() { misspelt = 1; }");
  EXPECT_EQ(outcome.out, "status -11\n");
  EXPECT_THAT(outcome.err, HasSubstr(":3:19: error: use of undeclared identifier 'misspelt'"));

  outcome = build(kStoresValue, "'-DVALUE=1 -o stray'");
  EXPECT_EQ(outcome.out, "status -43\n");
  EXPECT_THAT(outcome.err, HasSubstr("'-o' is not a build option"));

  scratch.write("crasher", "#!/bin/sh\necho last words; kill -SEGV $$\n");
  outcome = run("chmod +x crasher; WARPSIM_CLANG=./crasher opencl_build k.cl");
  EXPECT_EQ(outcome.out, "status -11\n");
  EXPECT_THAT(outcome.err, testing::ContainsRegex("last words\n.*crasher, crashed"));
}

TEST_F(OpenCl, AMissingCompilerSaysWhatToDo) {
  scratch.write("k.cl", kStoresValue);
  const Outcome outcome = run("WARPSIM_CLANG=./none opencl_build k.cl");
  EXPECT_EQ(outcome.out, "status -11\n");
  EXPECT_THAT(outcome.err, HasSubstr("Install clang-19 and libclc-19"));
  EXPECT_THAT(run("WARPSIM_OPENCL_COMPILER=gcc opencl_build k.cl").err,
              HasSubstr("must be auto, nvidia or clang"));
}

TEST_F(WithClang, TheCacheFollowsTheSourceItsIncludesAndTheOptions) {
  scratch.write("counter", "#!/bin/sh\necho >>runs; exec clang-19 \"$@\"\n");
  scratch.write("my headers/outer.h", "#include \"inner.h\"\n");
  scratch.write("my headers/inner.h", "#define VALUE (1 + MORE)\n");
  scratch.write("k.cl", std::string("#include <outer.h>\n") + kStoresValue);
  const auto result_with = [this](int more) {
    return run(fmt::format("chmod +x counter; : >runs; WARPSIM_CLANG=./counter opencl_build k.cl "
                           "'-I \"my headers\" -DMORE={}' | tail -1; test -s runs || echo cached",
                           more))
        .out;
  };
  EXPECT_EQ(result_with(10), "result: 11\n");
  EXPECT_EQ(result_with(10), "result: 11\ncached\n");
  EXPECT_EQ(result_with(20), "result: 21\n");
  scratch.write("my headers/inner.h", "#define VALUE (2 + MORE)\n");
  EXPECT_EQ(result_with(20), "result: 22\n");
  scratch.write("my headers/outer.h", "#define NAME \"inner.h\"\n#include NAME\n");
  EXPECT_EQ(result_with(20) + result_with(20), "result: 22\nresult: 22\n");
}

TEST_F(WithClang, ConcurrentRunsShareACache) {
  scratch.write("k.cl", kStoresValue);
  EXPECT_EQ(
      run("(for i in 1 2 3; do opencl_build k.cl -DVALUE=5 & done; wait) | grep -c ': 5'").out,
      "3\n");
}

TEST_F(OpenCl, AKernelsFaultEndsItsWork) {
  scratch.write("k.ptx",
                "\n.version 8.0\n.target sm_90\n.address_size 64\n"
                ".entry k(.param .u64 .ptr .global p) { st.global.u32 [8], 1; ret; }");
  const Outcome outcome = run("opencl_build k.ptx");
  EXPECT_THAT(outcome.out, HasSubstr("failed with -5"));
  EXPECT_THAT(outcome.err, HasSubstr("unmapped address"));
}

TEST_F(OpenCl, TheWrapperPassesOverForeignPlatformsAndOurOwn) {
  install_drivers({"foreign", "nvidia"});
  scratch.write("k.cl", kStoresValue);
  const Outcome outcome =
      run("echo $ROOT/lib/libOpenCL.so.1 >vendors/00.icd; "
          "OCL_ICD_VENDORS=vendors nvopencl_wrapper k.cl k.ptx -DA=1 -I 'a b' && cat k.ptx");
  EXPECT_THAT(outcome.out, HasSubstr("// by NVIDIA CUDA\n// options -DA=1 -I \"a b\""))
      << outcome.err;
}

TEST_F(OpenCl, TheWrapperSaysWhatIsWrong) {
  install_drivers({"nvidia"});
  scratch.write("k.cl", "a mistake");
  Outcome outcome = run("OCL_ICD_VENDORS=vendors nvopencl_wrapper k.cl k.ptx");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.err, "<kernel>:3:1: error: a mistake\n");
  outcome = run("nvopencl_wrapper none.cl k.ptx");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("cannot read none.cl: No such file"));
  EXPECT_THAT(run("nvopencl_wrapper k.cl ./k.cl").err, HasSubstr("would overwrite"));

  if (run("nvopencl_wrapper --identify").status == 0) return;  // this machine has a real GPU
  outcome = run("nvopencl_wrapper k.cl k.ptx");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, testing::ContainsRegex("no NVIDIA .* warpsim.*OPENCL_REMOTE_GPU_HOST"));
}

TEST_F(OpenCl, NvidiasCompilerIsTakenWhereThereIsOne) {
  install_drivers({"foreign", "nvidia"});
  const auto build_under_run = [this](const char* source) {
    scratch.write("k.cl", source);
    return run(
        "unset WARPSIM_OPENCL_COMPILER; OCL_ICD_VENDORS=$PWD/vendors warpsim run --stats "
        "stats -- opencl_build k.cl");
  };
  EXPECT_EQ(build_under_run(kStoresValue).out, "status 0\nresult: 77\n");
  EXPECT_THAT(scratch.read("stats"), HasSubstr(R"("compiler":"NVIDIA driver fake for fake")"));
  EXPECT_THAT(build_under_run("a mistake").err, HasSubstr("<kernel>:3:1: error: a mistake"));
  const Outcome outcome = build_under_run("crash");
  EXPECT_EQ(outcome.out, "status -11\n");
  EXPECT_THAT(outcome.err, HasSubstr("NVIDIA's compiler crashed"));
}

TEST_F(OpenCl, AnUnreachableHostSaysWhatToDo) {
  scratch.write("k.cl", kStoresValue);
  scratch.write("tools/ssh", "#!/bin/sh\necho 'ssh: no route' >&2; exit 255\n");
  const Outcome outcome =
      run("chmod +x tools/ssh; unset WARPSIM_OPENCL_COMPILER; "
          "PATH=$PWD/tools:$PATH OPENCL_REMOTE_GPU_HOST=gpu opencl_build k.cl");
  EXPECT_EQ(outcome.out, "status -11\n");
  EXPECT_THAT(outcome.err, testing::ContainsRegex("no route\n.*cannot reach gpu. Check that ssh"));
}

TEST_F(OpenCl, HeavyBuildsThroughSshWithEveryTextIntact) {
  if (!has_program("sshd")) GTEST_SKIP() << "sshd is not installed";
  install_drivers({"foreign", "nvidia"});
  scratch.write("it's $(here)/value.h", "#define VALUE 1\n");
  scratch.write("k.cl", std::string("#include \"value.h\"\n") + kStoresValue);
  scratch.write("session", R"sh(
    export OPENCL_REMOTE_GPU_HOST=gpu OPENCL_REMOTE_DIRECTORY="$PWD/far; 'away'"
    nvopencl_wrapper k.cl k.ptx -I "$PWD/it's \$(here)" '-DA=$(touch planted);`id`' && cat k.ptx
    WARPSIM_OPENCL_COMPILER=auto opencl_build k.cl
    echo a mistake >bad.cl; nvopencl_wrapper bad.cl bad.ptx 2>&1; echo "failed with $?"
    echo "left behind: $(ls -A "$OPENCL_REMOTE_DIRECTORY")."
  )sh");
  const Outcome outcome = run(KERNELS "/with_sshd.sh $PWD/vendors bash session");
  for (const char* part : {"// by NVIDIA CUDA\n", "-DA=$(touch planted);`id`",
                           "// header it's $(here): #define VALUE 1", "result: 77\n",
                           "a mistake\nfailed with 1\n", "left behind: .\n"}) {
    EXPECT_THAT(outcome.out, HasSubstr(part)) << outcome.err;
  }
}

// The lines of `clinfo --raw` for the first device, by name.
std::map<std::string, std::string> device_facts(const std::string& text) {
  std::map<std::string, std::string> facts;
  for (const std::string& line : split(text, '\n')) {
    std::istringstream words(line);
    std::string place;
    std::string name;
    words >> place >> name >> std::ws;
    if (place.ends_with("/0]")) std::getline(words, facts[name]);
  }
  return facts;
}

TEST_F(WithClang, HeavyClinfoIsCleanByEveryWayInAndAgreesWithTheHardware) {
  if (!has_program("clinfo")) GTEST_SKIP() << "clinfo is not installed";
  Outcome outcome;
  for (const std::string way :
       {"", "unset LD_LIBRARY_PATH; warpsim run --",
        "unset LD_LIBRARY_PATH; source $ROOT/setup_environment >/dev/null 2>&1;",
        "unset LD_LIBRARY_PATH; OCL_ICD_VENDORS=$ROOT/lib/libOpenCL.so.1"}) {
    outcome = run(way + " clinfo --raw");
    EXPECT_THAT(outcome.out, testing::ContainsRegex("^#PLATFORMS +1\n +CL_PLATFORM_NAME +warpsim"));
    EXPECT_THAT(outcome.out, Not(HasSubstr("error"))) << way;
    EXPECT_EQ(outcome.err, "") << way;
  }
  const auto hardware = device_facts(recorded("clinfo"));
  const auto ours = device_facts(outcome.out);
  EXPECT_GT(ours.size(), 100);
  for (const auto& [name, value] : ours) {
    const bool is_our_own = name == "CL_DEVICE_VERSION" || name == "CL_DRIVER_VERSION" ||
                            name.starts_with("CL_DEVICE_EXTENSIONS") ||
                            name.starts_with("CL_DEVICE_LATEST_CONFORMANCE");
    if (!is_our_own && hardware.contains(name)) {
      EXPECT_EQ(value, hardware.at(name)) << name;
    }
  }
}

TEST_F(WithClang, HeavyPyOpenClComputesWithArrays) {
  if (run("/usr/bin/python3 -c 'import pyopencl'").status != 0)
    GTEST_SKIP() << "python3-pyopencl is not installed";
  const Outcome outcome = run(R"(WARPSIM_FUNCTIONAL=1 /usr/bin/python3 -c '
import numpy, pyopencl, pyopencl.array as array
queue = pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
a = array.to_device(queue, numpy.arange(10000, dtype=numpy.int64))
print(queue.device.platform.name, array.sum(a * a + 1).get())')");
  EXPECT_EQ(outcome.out, "warpsim 333283345000\n") << outcome.err;
}

TEST_F(WithClang, HeavyClblastMultipliesMatrices) {
  if (run(R"(/usr/bin/python3 -c 'import ctypes, pyopencl; ctypes.CDLL("libclblast.so.1")')")
          .status != 0)
    GTEST_SKIP() << "python3-pyopencl or libclblast1 is not installed";
  scratch.write("gemm.py", R"(
from ctypes import *
import numpy, pyopencl, pyopencl.array
queue = pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
m, n, k, by_rows, as_it_is = 67, 45, 129, 101, 111
random = numpy.random.default_rng(1)
a, b, c = (random.integers(-4, 5, shape).astype("f4") for shape in ((m, k), (k, n), (m, n)))
x, y, z = (pyopencl.array.to_device(queue, each) for each in (a, b, c))
def matrix(array): return c_void_p(array.data.int_ptr), c_size_t(0), c_size_t(array.shape[1])
status = CDLL("libclblast.so.1").CLBlastSgemm(
    by_rows, as_it_is, as_it_is, *map(c_size_t, (m, n, k)), c_float(2), *matrix(x), *matrix(y),
    c_float(3), *matrix(z), byref(c_void_p(queue.int_ptr)), None)
print(queue.device.platform.name, status, (z.get() == 2 * a @ b + 3 * c).all())
)");
  const Outcome outcome = run("/usr/bin/python3 gemm.py");
  EXPECT_EQ(outcome.out, "warpsim 0 True\n") << outcome.err;
}

TEST_F(WithClang, HeavyKernelsTakeTheHardwaresTime) {
  for (const std::string file : {"timing.ptx", "timing.cl"}) {
    // The first launch finds the caches as no later one does.
    std::istringstream simulated(run("opencl_timing " KERNELS "/" + file + " 3").out);
    std::istringstream measured(recorded("timing"));
    std::string name;
    for (double real = 0, ours = 0; measured >> name >> real;) {
      simulated >> name >> ours;
      EXPECT_NEAR(ours / real, 1, 0.15) << file << ' ' << name;
    }
  }
}

}  // namespace
}  // namespace warpsim::test
