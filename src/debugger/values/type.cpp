#include "debugger/values/type.h"

#include <fmt/format.h>

#include <deque>

#include "base/text.h"

namespace warpsim::debugger {
namespace {

using Kind = Type::Kind;

const Type& derive(const Type& from, Kind kind, u64 count, u64 bytes) {
  std::unique_ptr<Type>& type = from.derived[{kind, count}];
  if (!type) type = std::make_unique<Type>(Type{kind, {}, bytes, &from, count});
  return *type;
}

struct Builtins {
  Builtins() {
    add(Kind::kVoid, 0, "void");
    add(Kind::kBool, 1, "bool,pred");
    add(Kind::kSigned, 1, "char,signed char,int8_t,s8");
    add(Kind::kUnsigned, 1, "unsigned char,uchar,uint8_t,u8,b8");
    add(Kind::kSigned, 2, "short,short int,int16_t,s16");
    add(Kind::kUnsigned, 2, "unsigned short,ushort,uint16_t,u16,b16");
    add(Kind::kSigned, 4, "int,signed,signed int,int32_t,s32,b32");
    add(Kind::kUnsigned, 4, "unsigned int,unsigned,uint,uint32_t,u32");
    add(Kind::kSigned, 8, "long,long int,long long,long long int,ptrdiff_t,int64_t,s64");
    add(Kind::kUnsigned, 8,
        "unsigned long,unsigned long long,ulong,size_t,uintptr_t,uint64_t,u64,b64");
    add(Kind::kFloat, 2, "half,__half,f16");
    add(Kind::kBrainFloat, 2, "bfloat16,nv_bfloat16,__nv_bfloat16,bf16");
    add(Kind::kFloat, 4, "float,f32");
    add(Kind::kFloat, 8, "double,f64");
    for (const std::string& scalar :
         split("char,uchar,short,ushort,int,uint,long,ulong,half,bfloat16,float,double", ',')) {
      for (const u32 count : {2, 3, 4}) add_vector(scalar, count);
    }
    by_name["f16x2"] = by_name["half2"];
    by_name["bf16x2"] = by_name["bfloat162"];
    by_name["dim3"] = by_name["uint3"];
  }

  void add(Kind kind, u64 bytes, std::string_view list) {
    const std::vector<std::string> names = split(list, ',');
    all.push_back({kind, names[0], bytes});
    for (const std::string& name : names) by_name[name] = &all.back();
  }

  void add_vector(const std::string& scalar, u32 count) {
    const Type* element = by_name[scalar];
    add(Kind::kRecord, element->bytes * count, scalar + std::to_string(count));
    for (u32 index = 0; index < count; ++index)
      all.back().members.push_back(
          {std::string(1, "xyzw"[index]), element, index * element->bytes});
  }

  std::deque<Type> all;
  std::map<std::string, const Type*, std::less<>> by_name;
};

}  // namespace

const Type& Type::pointer() const { return derive(*this, Kind::kPointer, 0, sizeof(u64)); }
const Type& Type::reference() const { return derive(*this, Kind::kReference, 0, sizeof(u64)); }
const Type& Type::array(u64 length) const {
  return derive(*this, Kind::kArray, length, length * bytes);
}

std::string Type::text() const {
  std::string declarator;
  const Type* type = this;
  for (; type->element != nullptr; type = type->element) {
    if (type->kind != Kind::kArray) {
      declarator.insert(0, type->kind == Kind::kPointer ? "*" : "&");
      continue;
    }
    const bool binds_first = declarator.starts_with('*') || declarator.starts_with('&');
    declarator = fmt::format(fmt::runtime(binds_first ? "({})[{}]" : "{}[{}]"), declarator,
                             type->count == 0 ? "" : std::to_string(type->count));
  }
  return trimmed(fmt::format("{} {}", type->name.empty() ? "{...}" : type->name, declarator));
}

const Type* find_builtin(std::string_view name) {
  // Never destroyed, since a kernel may still stop while the process ends.
  static const Builtins* const builtins = new Builtins;
  const auto found = builtins->by_name.find(name);
  return found == builtins->by_name.end() ? nullptr : found->second;
}

const Type& builtin(std::string_view name) { return *find_builtin(name); }

}  // namespace warpsim::debugger
