// Images, linking, and the cache on disk.
#include <thread>

#include "base/disk_cache.h"
#include "device/code.h"
#include "support/scratch.h"

namespace warpsim::test {
namespace {

using Kind = ptx::Symbol::Kind;

std::string module_of(const std::string& body) {
  return ".version 9.0\n.target sm_90\n.address_size 64\n" + body;
}

device::Code linked(const std::vector<std::string>& bodies) {
  ptx::Linker linker(90);
  for (const std::string& body : bodies) linker.add(module_of(body), "input");
  return device::Code::from_memory(linker.complete().c_str(), 90, "linked");
}

// What the last operand of the first instruction of `kernel` names.
u32 index_used_by(const device::Code& code, const char* kernel, Kind kind) {
  const ptx::Symbol symbol = code.syntax().find_kernel(kernel)->code[0].operands.back().symbol;
  EXPECT_EQ(symbol.kind, kind);
  return symbol.index;
}

const ptx::Variable& variable_used_by(const device::Code& code, const char* kernel) {
  return code.syntax().variables.at(index_used_by(code, kernel, Kind::kModuleVariable));
}

std::string kernel_using_x(const std::string& name) {
  return ".visible .entry " + name + "() { .reg .u64 a; mov.u64 a, x; }";
}

TEST(Link, ADeclarationFindsItsDefinitionButNoPrivateNamesake) {
  const device::Code code =
      linked({".global .u32 x = 1;" + kernel_using_x("own"),
              ".extern .global .u32 x;" + kernel_using_x("other"), ".visible .global .u32 x = 3;"});
  EXPECT_EQ(variable_used_by(code, "own").initialiser->bits, 1);
  EXPECT_EQ(variable_used_by(code, "other").initialiser->bits, 3);
  EXPECT_EQ(code.syntax().variables.size(), 2);
}

TEST(Link, PtxasGivesAKernelItsOwnFrameAndNotItsCallees) {
  const auto with_array = [](const std::string& head, int bytes, const std::string& more) {
    return fmt::format(
        ".visible {} {{ .local .align 4 .b8 a[{}]; .reg .u64 p, q; mov.u64 p, a; mov.u64 q, "
        "%clock64;"
        "add.u64 p, p, q; st.local.u32 [p], 1; ld.local.u64 q, [p+8]; st.u64 [q], p; {} ret; }}",
        head, bytes, more);
  };
  const device::Code code =
      linked({with_array(".func f()", 256, "") + with_array(".entry k()", 64, "call f;"),
              ".visible .global .u32 x;"});
  const auto resources =
      ptx::resources_from_ptxas(code.syntax(), *code.syntax().find_kernel("k"), 90);
  ASSERT_TRUE(resources.has_value());
  EXPECT_EQ(resources->local_bytes, 64);
}

TEST(Link, StrongBeatsWeakAndTheLargestCommonWins) {
  const std::string weak = ".weak .func x() { ret; } .weak .entry k() { call x; }";
  const device::Code code = linked({weak, ".visible .func x() { trap; }", weak});
  EXPECT_EQ(code.kernels().size(), 1);
  EXPECT_EQ(code.syntax().functions[index_used_by(code, "k", Kind::kFunction)].code[0].opcode,
            "trap");
  const device::Code common =
      linked({".common .global .b8 x[4];" + kernel_using_x("k"), ".common .global .b8 x[8];"});
  EXPECT_EQ(variable_used_by(common, "k").bytes(), 8);
}

TEST(Link, EachModuleKeepsItsSourceFiles) {
  const device::Code code = linked({".file 1 \"a.cu\" .entry a() { .loc 1 5 0 ret; }",
                                    ".file 1 \"b.cu\" .entry b() { .loc 1 6 0 ret; }"});
  for (const ptx::Function* kernel : code.kernels())
    EXPECT_EQ(code.syntax().files.at(kernel->code[0].source.file),
              std::string(kernel->name) + ".cu");
}

TEST(Link, NamesWhatIsDefinedTwiceOrIsNotPtx) {
  EXPECT_THAT(error_of([] {
                linked({".visible .func f() {}", "", ".visible .func f() {}"});
              }),
              HasSubstr("modules 1 and 3 both define 'f'"));
  EXPECT_THAT(error_of([] { linked({"", "nonsense"}); }), HasSubstr("input:4: syntax error"));
}

TEST(Image, TextMayHaveAByteOrderMarkAndItsTerminator) {
  const std::string text = "\xEF\xBB\xBF" + module_of(".entry k() {}") + '\0';
  EXPECT_EQ(device::Code::from_image(text, 90, "t").kernels().size(), 1);
}

TEST(Image, ADamagedOneIsRefused) {
  for (const char* image : {"\177ELF\2\1", "\x50\xED\x55\xBA\1"}) {
    EXPECT_THAT(error_of([image] { device::Code::from_image(image, 90, "t"); }),
                HasSubstr("cut short"));
  }
  EXPECT_THAT(error_of([] { device::Code::from_image("!<arch>\njunk", 90, "t"); }),
              HasSubstr("t holds no PTX"));
}

DiskCache cache_in(const std::string& folder) {
  setenv("XDG_CACHE_HOME", folder.c_str(), 1);
  DiskCache cache("test");
  unsetenv("XDG_CACHE_HOME");
  return cache;
}

TEST(DiskCache, ReadersSeeOnlyWholeValues) {
  const Scratch scratch;
  const DiskCache cache = cache_in(scratch.write("file", "") + "-folder");
  EXPECT_EQ(cache.find("key"), std::nullopt);
  const std::string value(1 << 18, 'v');
  const auto store_and_find = [&] {
    for (int i = 0; i < 20; ++i) {
      cache.store("key", value);
      EXPECT_TRUE(cache.find("key") == value);
    }
  };
  const std::jthread other(store_and_find);
  store_and_find();
  EXPECT_EQ(cache.find("another key"), std::nullopt);
}

TEST(DiskCache, KeepsNothingWhereItCannotWrite) {
  const Scratch scratch;
  const DiskCache cache = cache_in(scratch.write("file", ""));
  cache.store("key", "value");
  EXPECT_EQ(cache.find("key"), std::nullopt);
}

}  // namespace
}  // namespace warpsim::test
