// The checked syntax tree of a PTX module. Names are views of the module's text.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/types.h"
#include "ptx/assembler_options.h"

namespace warpsim::ptx {

enum class Space : u8 {
  kRegister,
  kSpecial,
  kConstant,
  kGlobal,
  kLocal,
  kParameter,
  kShared,
  kTexture
};
enum class Linkage : u8 { kInternal, kExtern, kVisible, kWeak, kCommon };

// What a name stands for; the checker fills it in.
struct Symbol {
  enum class Kind : u8 {
    kUnresolved,
    kRegister,  // Function::variables[index]; `element` counts its scalar registers
    kVariable,  // Function::variables[index]
    kModuleVariable,
    kFunction,
    kLabel,
    kSpecialRegister,
  };

  Kind kind = Kind::kUnresolved;
  u32 index = 0;
  u32 element = 0;
};

struct Operand {
  enum class Kind : u8 {
    kName,  // with `bits` as an offset in bytes
    kSigned,
    kUnsigned,
    kFloat32,  // `bits` is the encoding
    kFloat64,
    kSink,     // _
    kVector,   // {a, b}
    kList,     // (a, b)
    kPair,     // a|b
    kAddress,  // [a+4], or [texture, {x, y}]
    kElement,  // name[items[0]]
    kGeneric,  // generic(items[0])
    kMasked,   // 0xFF00(items[0]), with the mask in `bits`
  };

  Kind kind = Kind::kSigned;
  bool negated = false;
  Symbol symbol{};
  std::string_view name{};
  u64 bits = 0;
  std::vector<Operand> items{};

  [[nodiscard]] bool is_integer() const { return kind == Kind::kSigned || kind == Kind::kUnsigned; }
  [[nodiscard]] bool is_float() const { return kind == Kind::kFloat32 || kind == Kind::kFloat64; }
};

// From `.loc`; line 0 if there is none.
struct SourceLine {
  u32 file = 0;
  u32 line = 0;
  u32 inlined_at = 0;  // while it is being read: one more than an index in the builder's list
};

struct Instruction {
  std::string opcode;  // with its modifiers: "ld.global.f32"
  std::optional<Operand> guard{};
  std::vector<Operand> operands{};
  u32 line = 0;
  SourceLine source{};
  u32 scope = 0;
};

struct Variable {
  std::string_view name{};
  Space space = Space::kRegister;
  Linkage linkage = Linkage::kInternal;
  std::string_view type{};  // "u32"
  u32 scalar_bytes = 0;     // 0 for predicates
  u32 vector_width = 1;
  u32 stated_alignment = 0;
  u64 range = 0;                  // 10 for %r<10>; only registers keep theirs
  std::vector<u64> dimensions{};  // the first is 0 if it was left open
  std::optional<Operand> initialiser{};
  bool is_managed = false;
  std::optional<Space> pointee{};  // from `.ptr`
  u32 line = 0;
  u32 scope = 0;

  [[nodiscard]] u64 bytes() const;
  [[nodiscard]] u32 alignment() const;
};

// A place in the code, or a named `.branchtargets`, `.calltargets` or `.callprototype`.
struct Label {
  std::string_view name;
  u32 position = 0;  // the index of the instruction after it
  std::vector<Operand> targets{};
  u32 line = 0;
  u32 scope = 0;
};

struct Function {
  std::string_view name{};
  bool is_kernel = false;
  bool has_body = false;
  bool is_unread = false;  // a kernel whose body waits for read_body()
  Linkage linkage = Linkage::kInternal;
  u32 line = 0;
  u32 first_line = 0;  // of `text`

  // Results come first, then parameters, then what the body declares.
  std::vector<Variable> variables{};
  u32 result_count = 0;
  u32 parameter_count = 0;

  std::map<std::string_view, std::vector<u64>> directives{};  // "maxntid" -> {256, 1, 1}
  std::vector<Instruction> code{};
  std::vector<Label> labels{};
  std::vector<u32> no_unroll{};        // positions of `.pragma "nounroll"`
  std::vector<u32> enclosing_scope{};  // for each { }; scope 0 is the function's own

  std::string_view text{};     // all of it
  AssemblerOptions options{};  // of its module
};

struct Module {
  std::shared_ptr<const std::string> text;
  std::string name;  // for messages

  u32 version = 0;  // 90 for PTX 9.0
  std::string_view target{};
  bool is_debug = false;
  bool is_linked = false;
  u32 address_bits = 32;

  std::vector<Variable> variables{};
  std::vector<Function> functions{};
  std::map<u32, std::string_view> files{};
  std::list<std::string> numbered_names{};  // that a range stands for, and the text does not hold

  std::unordered_map<std::string_view, Symbol> symbols{};  // its variables and functions

  [[nodiscard]] const Function* find_kernel(std::string_view symbol) const;
  [[nodiscard]] u32 architecture() const;  // 90 for sm_90a
  // Whether the target has instructions that later GPUs lack, as sm_90a and sm_120f do.
  [[nodiscard]] bool is_specific() const { return target.ends_with('a') || target.ends_with('f'); }
  [[nodiscard]] std::string place(u32 line) const;
};

enum class Bodies : u8 { kAtOnce, kOnDemand };

// Both throw an Error with Status::kInvalidPtx and `name:line: cause`.
Module parse(std::string text, std::string name, Bodies bodies = Bodies::kAtOnce);
// Completes one of the module's kernels in place, if it is unread.
void read_body(Module& module, const Function& kernel);

// Whether a source file is the toolkit's or the system's, and not the program's own.
bool is_system_header(std::string_view path);

// "global" for Space::kGlobal.
std::string_view space_name(Space space);

// The size of a fundamental type such as "f16x2"; nothing if `type` is not one.
std::optional<u32> type_bytes(std::string_view type);

}  // namespace warpsim::ptx
