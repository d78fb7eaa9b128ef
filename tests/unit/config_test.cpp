#include "config/gpu.h"
#include "config/reader.h"
#include "support/scratch.h"

namespace warpsim::test {
namespace {

using config::read_gpu;

std::string error_in(const std::string& text) {
  const Scratch scratch;
  const std::string file = scratch.write("my.config", text);
  const std::string message = error_of([&] { read_gpu(file); });
  return message.starts_with(file) ? message.substr(file.size()) : message;
}

TEST(Config, LaterValuesWinOverAnIncludeAndOverridesOverAll) {
  const Scratch scratch;
  scratch.write("base/small.config", "include = t4\n[sm]\ncount = 2\nclock_mhz = 500");
  const std::string file = scratch.write(
      "my.config", "include = base/small.config\n[sm]\ncount = 3\n[l2]\nsize = 1.5MiB");
  const config::Config config = read_gpu(file, {"sm.clock_mhz = 600.5"});
  EXPECT_EQ(config[gpu::kName], "Tesla T4");
  EXPECT_EQ(config[gpu::kSms], 3);
  EXPECT_EQ(config[gpu::kSmClock], 600.5);
  EXPECT_EQ(config[gpu::kL2Size].count, 1536 * kKiB);
}

TEST(Config, ReadsFilesAsPeopleSaveThem) {
  const Scratch scratch;
  const std::string clean =
      scratch.write("clean", "include = h100\n[sm]\ncount = 66\n[l2]\nsize = 25MiB\n");
  const std::string typed = scratch.write("typed",
                                          "\xEF\xBB\xBFInclude=H100\r\n\r\n; note\r\n\t[ SM ]  # "
                                          "half\r\nCount\t=\t66 # SMs\r\n[l2]\r\nsize = 25 mib");
  const std::string pasted = scratch.write(
      "pasted", "# half\rinclude = h100\rsm.count\u00A0= 66\rl2.size = 25\u00A0MiB\r");
  const std::string quoted = scratch.write(
      "quoted",
      "include = \"h100\" ; the base\n[sm]\t; half\ncount = '66'\n[l2]\nsize = \"25 MiB\"\n");
  EXPECT_EQ(read_gpu(quoted).to_file(), read_gpu(clean).to_file());
  EXPECT_EQ(read_gpu(typed).to_file(), read_gpu(clean).to_file());
  EXPECT_EQ(read_gpu(pasted).to_file(), read_gpu(clean).to_file());
}

TEST(Config, PrintsAFileThatGivesTheSameGpu) {
  const Scratch scratch;
  for (const std::string& name : config::shipped_gpus()) {
    const std::string text = read_gpu(name).to_file();
    EXPECT_EQ(read_gpu(scratch.write("printed", text)).to_file(), text);
  }
  EXPECT_THAT(config::shipped_gpus(), testing::IsSupersetOf({"a100", "h100", "h200", "t4"}));
}

TEST(Config, RefusesToPrintANameThatWouldBeReadAsAComment) {
  for (const std::string name : {";a", "a ;b", "a\t;b"}) {
    const config::Config config = read_gpu("h100", {"device.name=" + name});
    EXPECT_THAT(error_of([&] { return config.to_file(); }), HasSubstr("would start a comment"));
  }
  EXPECT_THAT(read_gpu("h100", {"device.name=a; b"}).to_file(), HasSubstr("name = a; b\n"));
}

TEST(Config, NamesThePlaceAndTheCause) {
  const std::pair<std::string, std::string> cases[] = {
      {"[sm]\ncount = 8O", ":3: sm.count must be a whole number from 1 to 1024, not '8O'"},
      {"[sm]\ncount = 0", ":3: sm.count must be"},
      {"[sm]\ncount = -4", ":3: sm.count must be"},
      {"[sm]\nclock_mhz = nan", ":3: sm.clock_mhz must be"},
      {"[sm]\ncuont = 8", ":3: unknown key 'sm.cuont'; the nearest is 'sm.count'"},
      {"[sm]\ncount", ":3: expected '[section]' or 'key = value'"},
      {"[sm\ncount = 1", ":2: expected '[section]' or 'key = value'"},
      {"[l2]\nsize = 25MB", ":3: '25MB' could count in powers of 1000 or of 1024; write 25MiB"},
      {"[sm]\nwarp_scheduler = best", ":3: sm.warp_scheduler must be one of greedy_oldest, "},
      {"[l2]\nslices = 81", ":3: the partitions must have equally many slices"},
      {"\n[shared]\nsize = 1MiB", ":4: the largest shared memory must leave L1"},
      {"include = h1000", ":2: 'h1000' is neither a file nor a shipped GPU"},
      {"include = my.config", "my.config includes itself"}};
  for (const auto& [lines, message] : cases)
    EXPECT_THAT(error_in("include = h100\n" + lines), HasSubstr(message));
  EXPECT_THAT(error_in("[sm]\ncount = 1"), HasSubstr(":1: no value for device.compute_capability"));
  EXPECT_THAT(error_in(std::string("i\0n\0", 4)), HasSubstr("save it as UTF-8"));
  EXPECT_EQ(error_of([] { read_gpu("h100", {"sm.count"}); }), "--set sm.count: expected KEY=VALUE");
}

}  // namespace
}  // namespace warpsim::test
