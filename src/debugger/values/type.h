// The types of the values that the debugger shows. A type never moves, and lasts for the session.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/types.h"

namespace warpsim::debugger {

struct Type {
  enum class Kind : u8 {
    kVoid,
    kBool,
    kSigned,
    kUnsigned,
    kFloat,
    kBrainFloat,
    kPointer,
    kReference,
    kArray,
    kRecord,
  };

  struct Member {
    std::string name;  // empty for a base class, or for a union without a name
    const Type* type = nullptr;
    u64 offset = 0;
    u32 first_bit = 0;  // these two of a bit field
    u32 bits = 0;
  };

  [[nodiscard]] bool is_integer() const { return kind >= Kind::kBool && kind <= Kind::kUnsigned; }
  [[nodiscard]] bool is_real() const { return kind == Kind::kFloat || kind == Kind::kBrainFloat; }
  [[nodiscard]] bool is_scalar() const { return kind >= Kind::kBool && kind <= Kind::kPointer; }

  [[nodiscard]] const Type& pointer() const;
  [[nodiscard]] const Type& reference() const;
  [[nodiscard]] const Type& array(u64 length) const;
  // As C writes it: "float *".
  [[nodiscard]] std::string text() const;

  Kind kind = Kind::kVoid;
  std::string name{};
  u64 bytes = 0;
  const Type* element = nullptr;  // of a pointer, a reference or an array
  u64 count = 0;
  std::vector<Member> members{};
  std::map<s64, std::string> enumerators{};
  mutable std::map<std::pair<Kind, u64>, std::unique_ptr<Type>> derived{};
};

// By a name of C, CUDA or PTX, such as "unsigned long", "uint8_t", "float4" or "f16"; else null.
const Type* find_builtin(std::string_view name);
// For a name that is known to be one.
const Type& builtin(std::string_view name);

}  // namespace warpsim::debugger
