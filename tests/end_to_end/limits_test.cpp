// The limits that docs/support.md states. Each command runs under a cap on memory and CPU time.
#include "base/types.h"
#include "support/scratch.h"

namespace warpsim::test {
namespace {

const std::string kHeader = ".version 9.0\n.target sm_90\n.address_size 64\n";

std::string repeated(const std::string& text, u32 count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

class Limits : public testing::Test, public Scratch {
 protected:
  Outcome capped(const std::string& command, u32 mebibytes = 512) const {
    return run(fmt::format("ulimit -t 20 -v {}; {}", mebibytes * 1024, command));
  }

  Outcome check(const std::string& text) const {
    write("k.ptx", kHeader + text);
    return capped("warpsim check k.ptx");
  }

  static void expect_refusal(const Outcome& outcome, const std::string& message) {
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr(message));
    EXPECT_LT(outcome.err.size(), 2000);
  }
};

TEST_F(Limits, OfNesting) {
  const auto nested = [](u32 depth) {
    return ".entry k()" + std::string(depth, '{') + std::string(depth, '}');
  };
  EXPECT_EQ(check(nested(256)).status, 0);
  expect_refusal(check(nested(257)), "k.ptx:4: brackets nest more than 256 deep");
  expect_refusal(check(".global .b8 v = " + std::string(1000000, '(')), "nest more than 256");
  EXPECT_EQ(check(".global .b8 v = " + std::string(100000, '-') + "1;").status, 0);
}

TEST_F(Limits, OfRegistersAndVariables) {
  EXPECT_EQ(
      check(".entry k() {" + repeated("{.reg .b64 r<16777216>; mov.b64 r16777215, 0;}", 1000) + "}")
          .status,
      0);
  expect_refusal(check(".entry k() {.reg .b32 r<16777217>;}"), "more than 16777216 registers");
  expect_refusal(check(".global .b8 v[1048576][1048577];"), "'v' is over 1 TiB");
  expect_refusal(
      check(".entry k() {.reg .b32 r<2>; mov.b32 r" + std::string(1000000, '1') + ", 0;}"),
      "is not declared");
}

TEST_F(Limits, OfAnInputWithoutEnd) {
  expect_refusal(capped("warpsim config --gpu <(yes '# note')"), "the limit is 1 MiB");
  expect_refusal(capped("warpsim config --gpu /dev/zero"), "the limit is 1 MiB");
  expect_refusal(capped("warpsim check /dev/zero"), "the host is out of memory");
}

TEST_F(Limits, HeavyOfTheSizeOfPtx) {
  expect_refusal(capped("warpsim check /dev/zero", 3072), "File too large");
  expect_refusal(capped("head -c 1G /dev/zero | tr '\\0' ' ' >k.ptx; warpsim check k.ptx", 4096),
                 "more than 1 GiB of PTX");
}

TEST_F(Limits, OfWhatAFatbinaryClaimsToHold) {
  const auto claiming = [this](u64 size) {
    std::string bytes;
    const auto append = [&bytes](auto... fields) {
      (bytes.append(reinterpret_cast<char*>(&fields), sizeof fields), ...);
    };
    append(0xBA55ED50U, u16{1}, u16{16}, u64{72});
    append(u16{1}, u16{}, 64U, u64{8}, u64{}, 0U, 90U, u64{}, u64{0x8000}, u64{}, size, u64{});
    write("k.fatbin", bytes);
    return capped("warpsim check k.fatbin");
  };
  expect_refusal(claiming(kGiB), "does not decompress");
  expect_refusal(claiming(kGiB + 1), "over 1 GiB when uncompressed");
}

TEST_F(Limits, OfAConfigFile) {
  const auto read_config = [this](const std::string& text) {
    write("c", text);
    return capped("warpsim config --gpu ./c");
  };
  write("empty", "");
  EXPECT_EQ(read_config("include = t4\n" + repeated("sm.count = 1\n", 80000)).status, 0);
  EXPECT_EQ(read_config("include = h100\n" + repeated("include = empty\n", 63)).status, 0);
  expect_refusal(read_config(repeated("include = empty\n", 65)), "c:65: more than 64 includes");
  expect_refusal(read_config("-config ./c"), "more than 64 uses of -config");
  expect_refusal(read_config(std::string(kMiB + 1, '\n')), "the limit is 1 MiB");
  expect_refusal(read_config(std::string(kMiB - 2, 'k') + "=1"), "c:1: unknown key");
  expect_refusal(read_config("device.name=" + std::string(1000000, 'n')), "1 to 255 characters");
  expect_refusal(read_config("l2.size=" + std::string(400, '9')), "c:1: l2.size must be a size");
}

}  // namespace
}  // namespace warpsim::test
