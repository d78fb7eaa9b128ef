#include "debugger/values/value.h"

#include <bit>
#include <cmath>
#include <cstring>

#include "base/narrow_floats.h"
#include "base/text.h"

namespace warpsim::debugger {
namespace {

using Kind = Type::Kind;

u64 bits_of(std::string_view bytes) {
  u64 bits = 0;
  std::memcpy(&bits, bytes.data(), std::min(bytes.size(), sizeof bits));
  return bits;
}

Value of_bits(const Type& type, u64 bits) {
  Value value{&type, std::string(type.bytes, '\0')};
  std::memcpy(value.bytes.data(), &bits, std::min<u64>(type.bytes, sizeof bits));
  return value;
}

// The low `count` bits, as a number of the type.
u64 extended(u64 bits, u64 count, const Type& type) {
  if (count == 0 || count >= 64) return bits;
  const u64 top = bits << (64 - count);
  return type.kind == Kind::kSigned ? static_cast<s64>(top) >> (64 - count) : top >> (64 - count);
}

[[noreturn]] void refuse_memory() { refuse("there is no memory, since the program does not run"); }

}  // namespace

Value Value::of_integer(const Type& type, u64 bits) {
  if (type.is_real()) return of_real(type, static_cast<f64>(static_cast<s64>(bits)));
  return of_bits(type, type.kind == Kind::kBool ? u64{bits != 0} : bits);
}

Value Value::of_real(const Type& type, f64 number) {
  if (type.kind == Kind::kBool) return of_bits(type, u64{number != 0});
  if (!type.is_real()) {
    if (std::isnan(number) || number < -0x1p63 || number >= 0x1p64)
      refuse("{} fits in no integer", number);
    return of_bits(type, number < 0 ? static_cast<s64>(number) : static_cast<u64>(number));
  }
  const auto single = static_cast<f32>(number);
  return of_bits(type, type.kind == Kind::kBrainFloat ? float_to_brain(single)
                       : type.bytes == 2              ? float_to_half(single)
                       : type.bytes == 4              ? std::bit_cast<u32>(single)
                                                      : std::bit_cast<u64>(number));
}

Value Environment::find(const std::string& name) {
  if (history != nullptr && name.starts_with('$')) {
    const std::optional<u64> number =
        name == "$" ? history->size() : parse_number<u64>(name.substr(1));
    if (number && *number - 1 < history->size()) return (*history)[*number - 1];
    if (number) refuse("no value has been printed as {}", name);
  }
  refuse("{} has no value, since no kernel is stopped", name);
}

const Type& Environment::find_type(const std::string& name) {
  const Type* type = find_builtin(name);
  if (type == nullptr) refuse("there is no type '{}'", name);
  return *type;
}

std::string Environment::read(u64 /*address*/, u64 /*bytes*/) { refuse_memory(); }
void Environment::write(u64 /*address*/, std::string_view /*bytes*/) { refuse_memory(); }
u64 Environment::generic_of(exec::Space /*space*/, u64 /*address*/) { refuse_memory(); }

std::string Environment::contents_of(const Value& value) {
  constexpr u64 kMostBytes = 16 * kMiB;
  if (value.type->bytes > kMostBytes) refuse("the value has more than {} bytes", kMostBytes);
  return value.address ? read(*value.address, value.type->bytes) : value.bytes;
}

u64 Environment::integer_of(const Value& value) {
  const Type& type = *value.type;
  if (type.kind == Kind::kArray && value.address) return *value.address;
  if (type.is_real()) return integer_of(Value::of_real(builtin("long"), real_of(value)));
  if (!type.is_scalar()) refuse("a value of the type {} is no number", type.text());
  if (type.bytes > sizeof(u64)) refuse("numbers of more than 64 bits can only be printed");
  return extended(bits_of(contents_of(value)), 8 * type.bytes, type);
}

f64 Environment::real_of(const Value& value) {
  const Type& type = *value.type;
  if (type.kind == Kind::kSigned) return static_cast<f64>(static_cast<s64>(integer_of(value)));
  if (!type.is_real()) return static_cast<f64>(integer_of(value));
  const u64 bits = bits_of(contents_of(value));
  return type.kind == Kind::kBrainFloat ? brain_to_float(bits)
         : type.bytes == 2              ? half_to_float(bits)
         : type.bytes == 4              ? std::bit_cast<f32>(static_cast<u32>(bits))
                                        : std::bit_cast<f64>(bits);
}

bool Environment::is_true(const Value& value) { return real_of(value) != 0; }

Value Environment::referent_of(const Value& value) {
  if (value.type->kind != Kind::kReference) return value;
  return Value::at(*value.type->element, bits_of(contents_of(value)));
}

Value Environment::member_of(const Value& record, const Type::Member& member) {
  if (member.bits == 0) return part_of(record, *member.type, member.offset);
  const Type& span = builtin("u8").array(divide_up(member.first_bit + member.bits, 8));
  const u64 bits = bits_of(contents_of(part_of(record, span, member.offset))) >> member.first_bit;
  return of_bits(*member.type, extended(bits, member.bits, *member.type));
}

Value part_of(const Value& whole, const Type& type, u64 offset) {
  if (whole.address) return Value::at(type, *whole.address + offset);
  if (offset > whole.bytes.size() || type.bytes > whole.bytes.size() - offset)
    refuse("that lies outside the value, which is not in memory");
  return {&type, whole.bytes.substr(offset, type.bytes)};
}

}  // namespace warpsim::debugger
