// The debugger's expressions, on a few variables in a small memory.
#include "debugger/values/expression.h"

#include <cstring>
#include <random>

#include "debugger/command.h"
#include "debugger/control/breakpoint.h"
#include "debugger/values/format.h"
#include "support/scratch.h"

namespace warpsim::test {
namespace {

using debugger::builtin;
using debugger::Condition;
using debugger::Location;
using debugger::Value;

class Expressions : public testing::Test, public debugger::Environment {
 protected:
  static constexpr u64 kBase = 0x1000;

  Expressions() {
    const float numbers[] = {0.5F, 1.5F, 2.5F, 3.5F};
    std::memcpy(memory_.data(), numbers, sizeof numbers);
  }

  Value find(const std::string& name) override {
    if (name == "array") return Value::at(builtin("float").array(4), kBase);
    if (name == "zeros") return Value::at(builtin("int").array(12), kBase + 16);
    if (name == "pair") return Value::at(builtin("float2"), kBase + 8);
    if (name == "pointer") return Value::of_integer(builtin("float").pointer(), kBase + 4);
    if (name == "half" || name == "%r1") return Value::of_integer(builtin("int"), 7);
    return Environment::find(name);
  }
  std::string read(u64 address, u64 bytes) override {
    if (address - kBase > memory_.size() || bytes > memory_.size() - (address - kBase))
      debugger::refuse("no memory");
    return memory_.substr(address - kBase, bytes);
  }
  void write(u64 address, std::string_view bytes) override {
    read(address, bytes.size());
    memory_.replace(address - kBase, bytes.size(), bytes);
  }

  std::string value(const std::string& text, char format = 0) {
    return debugger::formatted([&] { return debugger::Expression::parse(text).evaluate(*this); },
                               *this, format);
  }

 private:
  std::string memory_ = std::string(64, '\0');
};

TEST_F(Expressions, FollowC) {
  const std::pair<const char*, const char*> cases[] = {
      {"1 + 2 * 3 - 8 / 3 % 2", "7"},
      {"1 << 2 + 1 | 1 ^ 3 & 2", "11"},
      {"-7 / 2", "-3"},
      {"10u - 11", "4294967295"},
      {"-1 < 1u", "false"},
      {"-1 < 1l", "true"},
      {"2147483647 + 1", "-2147483648"},
      {"0xffffffff + 1l", "4294967296"},
      {"-8 >> 1", "-4"},
      {"~0b101 & 017", "10"},
      {"1 / 4.0 + 1e-2f * 0", "0.25"},
      {"(char)321", "65 'A'"},
      {"(half)0.1", "0.099976"},
      {"(unsigned long)-1", "18446744073709551615"},
      {"0 && 1 / 0", "false"},
      {"half > 5 ? 'a' + 0 : 0", "97"},
      {"(half) - 1", "6"},
      {"half %r1", "<r1 has no value, since no kernel is stopped>"},
      {"half % %r1", "0"},
      {"half < 8 && half > 6", "true"},
      {"sizeof(array) / sizeof(float)", "4"},
  };
  for (const auto& [text, expected] : cases) EXPECT_EQ(value(text), expected) << text;
}

TEST_F(Expressions, ReachMemory) {
  EXPECT_EQ(value("array"), "{0.5, 1.5, 2.5, 3.5}");
  EXPECT_EQ(value("*pointer@2"), "{1.5, 2.5}");
  EXPECT_EQ(value("pointer[-1] + *(array + 3)"), "4");
  EXPECT_EQ(value("&array[3] - pointer"), "2");
  EXPECT_EQ(value("(&pair)->y"), "3.5");
  EXPECT_EQ(value("*(float2*)0x1000"), "{x = 0.5, y = 1.5}");
  EXPECT_EQ(value("array[0]", 'x'), "0x3f000000");
  EXPECT_EQ(value("zeros"), "{0 <repeats 12 times>}");
  EXPECT_EQ(value("pair.x = half"), "7");
  EXPECT_EQ(value("array[2]"), "7");
}

TEST_F(Expressions, AreRefusedWithTheCause) {
  EXPECT_THAT(value("1 +"), HasSubstr("ends where a value should be"));
  EXPECT_THAT(value("array[1"), HasSubstr("']'"));
  EXPECT_THAT(value("1 2"), HasSubstr("an operator should be where the expression has '2'"));
  EXPECT_THAT(value("1 % 0"), HasSubstr("divides by zero"));
  EXPECT_THAT(value("pair.z"), HasSubstr("float2 has no member 'z'"));
  EXPECT_THAT(value("half[0]"), HasSubstr("neither a pointer nor an array"));
  EXPECT_THAT(value("&half"), HasSubstr("not in memory"));
  EXPECT_THAT(value("half = 1"), HasSubstr("cannot be changed"));
  EXPECT_THAT(value("99999999999999999999"), HasSubstr("64 bits"));
  for (const char* piece : {"(", "sizeof ", "1+", "!", "(int)"}) {
    std::string deep;
    for (int i = 0; i < 100000; ++i) deep += piece;
    EXPECT_THAT(value(deep + "1"), HasSubstr("more than 500")) << piece;
  }
}

TEST_F(Expressions, OfRandomWordsGiveAValueOrARefusal) {
  const std::vector<std::string> words = {
      "array", "pointer", "pair",     "half",    "%r1",    "0",      "-1", "2.5",
      "(",     ")",       "[",        "]",       "*",      "&",      "+",  "/",
      "%",     "<<",      "<",        ">",       "@",      "=",      "?",  ":",
      ".x",    "->",      "(float*)", "(void*)", "(void)", "sizeof", "'",  "0x8000000000000000"};
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  int values = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    std::string text;
    for (u32 count = 1 + random() % 6; count != 0; --count)
      text += words[random() % words.size()] + ' ';
    values += value(text).starts_with('<') ? 0 : 1;
  }
  EXPECT_GT(values, 500);
}

TEST(DebuggerCommands, AreFoundByAnyStartThatIsTheirOwn) {
  const auto name = [](const char* line) {
    return std::string(debugger::find_command(line).first->name);
  };
  EXPECT_EQ(name("s"), "step");
  EXPECT_EQ(name("  CONT"), "continue");
  EXPECT_EQ(name("i   br"), "info breakpoints");
  EXPECT_EQ(debugger::find_command("p/x i").second, "/x i");
  EXPECT_THAT(error_of([&] { name("st"); }), HasSubstr("start, step, stepi"));
  EXPECT_THAT(error_of([&] { name("brake"); }), HasSubstr("the nearest is"));
}

TEST(DebuggerLocations, AreTakenApartFromTheirConditions) {
  const auto [where, when] = Condition::split("my file.cu:12 block (1, 2) thread 5 if warp > 1");
  EXPECT_EQ(Location::parse(where).name, "my file.cu");
  EXPECT_EQ(Location::parse(where).number, 12);
  const Condition condition = Condition::parse(when);
  EXPECT_EQ(condition.block, (Dim3{1, 2, 0}));
  EXPECT_EQ(condition.thread, (Dim3{5, 0, 0}));
  EXPECT_TRUE(condition.expression && !condition.warp);
  EXPECT_EQ(Condition::split("warp").first, "warp");
  EXPECT_EQ(Location::parse("ns::add<float, 2>").kind, Location::Kind::kFunction);
  EXPECT_EQ(Location::parse("PTX:40").kind, Location::Kind::kPtxLine);
  EXPECT_THAT(error_of([] { Condition::parse("if i = 3"); }), HasSubstr("compare with =="));
}

}  // namespace
}  // namespace warpsim::test
