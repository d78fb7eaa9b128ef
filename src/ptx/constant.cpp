#include "ptx/constant.h"

#include <bit>
#include <charconv>

#include "base/error.h"

namespace warpsim::ptx {
namespace {

using Kind = Operand::Kind;

Operand unwrapped(Operand operand) {
  while (operand.kind == Kind::kList && operand.items.size() == 1) {
    Operand inner = std::move(operand.items[0]);
    operand = std::move(inner);
  }
  return operand;
}

Operand truth(bool value) { return {.kind = Kind::kSigned, .bits = value ? 1U : 0U}; }

Operand real(f64 value) { return {.kind = Kind::kFloat64, .bits = std::bit_cast<u64>(value)}; }

f64 real_value(const Operand& number) {
  switch (number.kind) {
    case Kind::kFloat32:
      return std::bit_cast<f32>(static_cast<u32>(number.bits));
    case Kind::kFloat64:
      return std::bit_cast<f64>(number.bits);
    case Kind::kSigned:
      return static_cast<f64>(static_cast<s64>(number.bits));
    case Kind::kUnsigned:
      return static_cast<f64>(number.bits);
    default:
      fail(Status::kInvalidPtx, "expected a constant");
  }
}

u64 digits(std::string_view text, int base) {
  u64 value = 0;
  const auto result = std::from_chars(text.begin(), text.end(), value, base);
  if (result.ec != std::errc{} || result.ptr != text.end()) {
    fail(Status::kInvalidPtx, "'{}' is not a 64-bit number in base {}", text, base);
  }
  return value;
}

template <class T>
std::optional<Operand> compare(T a, std::string_view operation, T b) {
  if (operation == "<") return truth(a < b);
  if (operation == ">") return truth(a > b);
  if (operation == "<=") return truth(a <= b);
  if (operation == ">=") return truth(a >= b);
  if (operation == "==") return truth(a == b);
  if (operation == "!=") return truth(a != b);
  return std::nullopt;
}

Operand fold_reals(f64 a, std::string_view operation, f64 b) {
  if (operation == "+") return real(a + b);
  if (operation == "-") return real(a - b);
  if (operation == "*") return real(a * b);
  if (operation == "/") return real(a / b);
  if (std::optional<Operand> result = compare(a, operation, b)) return *result;
  fail(Status::kInvalidPtx, "'{}' needs integers", operation);
}

Operand fold_integers(const Operand& left, std::string_view operation, const Operand& right) {
  const bool is_signed = left.kind == Kind::kSigned && right.kind == Kind::kSigned;
  const u64 a = left.bits;
  const u64 b = right.bits;
  const s128 wide_a = is_signed ? s128{static_cast<s64>(a)} : s128{a};
  const s128 wide_b = is_signed ? s128{static_cast<s64>(b)} : s128{b};
  const auto number = [is_signed](u64 bits) {
    return Operand{.kind = is_signed ? Kind::kSigned : Kind::kUnsigned, .bits = bits};
  };
  if ((operation == "/" || operation == "%") && b == 0) {
    fail(Status::kInvalidPtx, "division by zero in a constant");
  }
  if (operation == "+") return number(a + b);
  if (operation == "-") return number(a - b);
  if (operation == "*") return number(a * b);
  if (operation == "/") return number(static_cast<u64>(wide_a / wide_b));
  if (operation == "%") return {.kind = Kind::kSigned, .bits = a % b};
  if (operation == "&") return number(a & b);
  if (operation == "|") return number(a | b);
  if (operation == "^") return number(a ^ b);
  if (operation == "&&") return truth(a != 0 && b != 0);
  if (operation == "||") return truth(a != 0 || b != 0);
  if (operation == "<<") return {.kind = left.kind, .bits = a << (b % 64)};
  if (operation == ">>") {
    const u64 arithmetic = static_cast<s64>(a) >> (b % 64);
    return {.kind = left.kind, .bits = left.kind == Kind::kSigned ? arithmetic : a >> (b % 64)};
  }
  return compare(wide_a, operation, wide_b).value();
}

bool takes_offset(const Operand& operand) {
  return operand.kind == Kind::kName || operand.kind == Kind::kGeneric;
}

}  // namespace

Operand integer_literal(std::string_view text) {
  const bool marked_unsigned = text.ends_with('U');
  if (marked_unsigned) text.remove_suffix(1);
  const char prefix = text.size() > 1 && text[0] == '0' ? static_cast<char>(text[1] | 0x20) : '\0';
  const u64 value = prefix == 'x'   ? digits(text.substr(2), 16)
                    : prefix == 'b' ? digits(text.substr(2), 2)
                                    : digits(text, prefix == '\0' ? 10 : 8);
  const bool is_unsigned = marked_unsigned || static_cast<s64>(value) < 0;
  return {.kind = is_unsigned ? Kind::kUnsigned : Kind::kSigned, .bits = value};
}

Operand float_literal(std::string_view text) {
  const char prefix = text[0] == '0' ? static_cast<char>(text[1] | 0x20) : '\0';
  if (prefix == 'f') return {.kind = Kind::kFloat32, .bits = digits(text.substr(2), 16)};
  if (prefix == 'd') return {.kind = Kind::kFloat64, .bits = digits(text.substr(2), 16)};
  f64 value = 0;
  if (std::from_chars(text.begin(), text.end(), value).ec != std::errc{}) {
    fail(Status::kInvalidPtx, "{} is out of range", text);
  }
  return real(value);
}

u64 integer_value(Operand operand) {
  operand = unwrapped(std::move(operand));
  if (!operand.is_integer()) fail(Status::kInvalidPtx, "expected an integer constant");
  return operand.bits;
}

Operand fold(std::string_view operation, Operand operand) {
  operand = unwrapped(std::move(operand));
  if (operation == "+") return operand;
  if (operand.kind == Kind::kName && (operation == "!" || operation == "-")) {
    operand.negated = !operand.negated;
    return operand;
  }
  if (operation == "-" && operand.is_float()) {
    operand.bits ^= u64{1} << (operand.kind == Kind::kFloat32 ? 31 : 63);
    return operand;
  }
  const u64 bits = integer_value(operand);
  if (operation == "-") return {.kind = operand.kind, .bits = -bits};
  if (operation == "!") return truth(bits == 0);
  if (operation == "~") return {.kind = Kind::kUnsigned, .bits = ~bits};
  if (operation == "s64") return {.kind = Kind::kSigned, .bits = bits};
  if (operation == "u64") return {.kind = Kind::kUnsigned, .bits = bits};
  fail(Status::kInvalidPtx, "a constant can be cast to .s64 or .u64, not .{}", operation);
}

Operand fold(Operand left, std::string_view operation, Operand right) {
  left = unwrapped(std::move(left));
  right = unwrapped(std::move(right));
  if (operation == "|" &&
      (left.kind == Kind::kName || left.kind == Kind::kSink || left.kind == Kind::kVector)) {
    return {.kind = Kind::kPair, .items = {std::move(left), std::move(right)}};
  }
  if (operation == "+" && takes_offset(right)) std::swap(left, right);
  if (takes_offset(left) && (operation == "+" || operation == "-")) {
    const u64 offset = integer_value(right);
    left.bits += operation == "+" ? offset : -offset;
    return left;
  }
  if (left.is_integer() && right.is_integer()) return fold_integers(left, operation, right);
  return fold_reals(real_value(left), operation, real_value(right));
}

Operand fold_choice(Operand condition, Operand if_true, Operand if_false) {
  return unwrapped(std::move(integer_value(std::move(condition)) != 0 ? if_true : if_false));
}

u64 encode_constant(const Operand& number, std::string_view type) {
  if (type == "f64" || (number.kind == Kind::kFloat64 && type.ends_with("64"))) {
    return number.kind == Kind::kFloat64 ? number.bits : std::bit_cast<u64>(real_value(number));
  }
  if (number.kind == Kind::kFloat64 || (type == "f32" && number.kind != Kind::kFloat32)) {
    return std::bit_cast<u32>(static_cast<f32>(real_value(number)));
  }
  return number.bits;
}

}  // namespace warpsim::ptx
