// The runtime, where a recording cannot say what is right.
#include "base/system.h"
#include "support/scratch.h"

namespace warpsim::test {
namespace {

std::string output_of(const std::string& program, const std::string& options = "") {
  return Scratch()
      .run(fmt::format("warpsim run --quiet {} -- \"$PROGRAMS/{}\"", options, program))
      .out;
}

TEST(Runtime, GivesEachOfSeveralDevicesItsOwnVariablesFaultsAndReset) {
  EXPECT_EQ(output_of("runtime_several", "--gpu t4,h100,a100"),
            "7.5 9.0 8.0 sum 15, chosen 1\n"
            "cudaDeviceSynchronize(): cudaErrorIllegalAddress\n"
            "cudaDeviceReset(): cudaSuccess\n"
            "cudaEventQuery(previous): cudaErrorInvalidResourceHandle\n"
            "cudaFree(values.back()): cudaErrorInvalidValue\n"
            "cudaFree(values[0]): cudaSuccess\n");
}

TEST(Runtime, RefusesStaleHandlesAndFreedMemory) {
  EXPECT_EQ(output_of("runtime_stale"), "400 400 400 400 1 1 1 0 1 700");
}

TEST(Runtime, ServesManyHostThreadsAtOnce) {
  EXPECT_EQ(output_of("runtime_threads"), "200 400 600 800 1000 1200 and 30 callbacks\n");
}

TEST(Runtime, ReportsTheMembersThatDifferOnAnH200) {
  const std::string properties = output_of("runtime_properties", "--gpu h200");
  for (const char* line :
       {"name NVIDIA H200\n", "totalGlobalMem 150109880320\n", "memoryBusWidth 6016\n",
        "l2CacheSize 62914560\n", "persistingL2CacheMaxSize 39321600\n",
        "attribute 36: cudaSuccess 3201000\n"}) {
    EXPECT_THAT(properties, HasSubstr(line));
  }
}

TEST(Runtime, WritesOneRecordForEachKernelOfEachLaunchOfAGraph) {
  const Outcome outcome = Scratch().run(
      "warpsim run --quiet --stats stats -- \"$PROGRAMS/runtime_versions\" >/dev/null; "
      "grep -c '\"type\":\"kernel\"' stats");
  EXPECT_EQ(outcome.out, "3\n");
}

TEST(Runtime, HasTheStructuresAndParametersOfOlderVersions) {
  const auto probe = [](const char* arguments) {
    return Scratch()
        .run(fmt::format("warpsim run -- \"$PROGRAMS/runtime_older\" {}", arguments))
        .out;
  };
  EXPECT_EQ(probe("libcudart.so.12 cudaGetDeviceProperties_v2"),
            "12090: 1032 bytes, 1980000 132 1024; 0 9 0\n");
  EXPECT_EQ(probe("libcudart.so.11.0 cudaGetDeviceProperties"),
            "11080: 728 bytes, 1980000 132 1024; 0 9 0\n");
}

TEST(Runtime, FindsTextureReferencesByTheirNamesInThePtxAndFollowsTheirFields) {
  EXPECT_EQ(Scratch().run("warpsim run -- \"$PROGRAMS/texture_references\"").out,
            "0 0 0: 0 4 3 2, 4, 0");
}

TEST(ApiPage, SaysWhatTheLibrariesDo) {
  if (std::string_view(TOOLKIT_VERSION) != "13.0")
    GTEST_SKIP() << "the page lists the functions of CUDA 13.0";
  EXPECT_TRUE(read_file(SOURCE_FOLDER "/docs/api.md") == read_file(API_PAGE))
      << "docs/api.md is stale: run 'cmake --build build --target api_page'";
}

TEST(ApiPage, TellsStubsFromFunctions) {
  const std::string page = read_file(API_PAGE);
  EXPECT_THAT(page, HasSubstr("| `cudaMalloc` | yes |"));
  EXPECT_THAT(page, HasSubstr("| `cudaThreadSynchronize` | yes |"));
  EXPECT_THAT(page, HasSubstr("| `cudaGraphicsMapResources` | no |"));
}

}  // namespace
}  // namespace warpsim::test
