// Gives an expression its value, by the rules of C.
#include <cmath>

#include "base/text.h"
#include "debugger/values/expression.h"

namespace warpsim::debugger {
namespace {

using Kind = Type::Kind;

bool is_address(const Type& type) {
  return type.kind == Kind::kPointer || type.kind == Kind::kArray;
}

Value truth(bool holds) {
  static const Type& boolean = builtin("bool");
  return Value::of_integer(boolean, holds ? 1 : 0);
}

// The usual arithmetic conversions.
const Type& common_type(const Type& a, const Type& b) {
  if (a.is_real() || b.is_real()) {
    const bool is_double = (a.is_real() && a.bytes == 8) || (b.is_real() && b.bytes == 8);
    return builtin(is_double ? "double" : "float");
  }
  if (is_address(a) || is_address(b)) return builtin("u64");
  const u64 bytes = std::max<u64>({a.bytes, b.bytes, 4});
  const bool is_unsigned = (a.bytes == bytes && a.kind == Kind::kUnsigned) ||
                           (b.bytes == bytes && b.kind == Kind::kUnsigned);
  static const Type* const kIntegers[] = {&builtin("s32"), &builtin("u32"), &builtin("s64"),
                                          &builtin("u64")};
  return *kIntegers[(bytes == 4 ? 0 : 2) + (is_unsigned ? 1 : 0)];
}

template <class T>
std::optional<bool> compare(std::string_view sign, T a, T b) {
  if (sign == "==") return a == b;
  if (sign == "!=") return a != b;
  if (sign == "<") return a < b;
  if (sign == ">") return a > b;
  if (sign == "<=") return a <= b;
  if (sign == ">=") return a >= b;
  return std::nullopt;
}

Value real_result(std::string_view sign, const Type& type, f64 a, f64 b) {
  if (const std::optional<bool> holds = compare(sign, a, b)) return truth(*holds);
  if (sign != "+" && sign != "-" && sign != "*" && sign != "/")
    refuse("{} takes only integers", sign);
  return Value::of_real(type, sign == "+"   ? a + b
                              : sign == "-" ? a - b
                              : sign == "*" ? a * b
                                            : a / b);
}

// The operands are twice as wide as their type, so that no case overflows the host's arithmetic.
Value integer_result(std::string_view sign, const Type& type, s128 a, s128 b) {
  if (const std::optional<bool> holds = compare(sign, a, b)) return truth(*holds);
  if ((sign == "/" || sign == "%") && b == 0) refuse("the expression divides by zero");
  const u32 count = std::clamp<s128>(b, 0, 64);
  const auto result = [&]() -> u128 {
    switch (sign[0]) {
      case '+':
        return a + b;
      case '-':
        return a - b;
      case '*':
        return static_cast<u128>(a) * b;
      case '/':
        return a / b;
      case '%':
        return a % b;
      case '&':
        return a & b;
      case '|':
        return a | b;
      case '^':
        return a ^ b;
      case '<':
        return static_cast<u128>(a) << count;
      default:
        return a >> count;
    }
  };
  return Value::of_integer(type, static_cast<u64>(result()));
}

class Evaluator {
 public:
  explicit Evaluator(Environment& environment) : in_(environment) {}

  Value operator()(const Expression& expression) {
    using enum Expression::Kind;
    const std::vector<Expression>& operands = expression.operands;
    switch (expression.kind) {
      case kLiteral:
        return expression.literal;
      case kName:
        return in_.referent_of(in_.find(expression.text));
      case kUnary:
        if (expression.text != "sizeof") return unary(expression.text[0], (*this)(operands[0]));
        return Value::of_integer(builtin("size_t"), operands[0].type(in_).bytes);
      case kBinary:
        return binary(expression.text, (*this)(operands[0]), operands[1]);
      case kChoice:
        return (*this)(operands[in_.is_true((*this)(operands[0])) ? 1 : 2]);
      case kMember:
        return member((*this)(operands[0]), expression.text);
      case kCast:
        return cast(operands[0].type(in_), (*this)(operands[1]), expression.text);
      default:
        refuse("{} is a type, and has no value", expression.type(in_).text());
    }
  }

 private:
  Value convert(const Type& type, const Value& value) {
    if (&type == value.type) return {&type, in_.contents_of(value)};
    if (!type.is_scalar()) refuse("{} does not convert to {}", value.type->text(), type.text());
    if (value.type->is_real() || type.is_real()) return Value::of_real(type, in_.real_of(value));
    return Value::of_integer(type, in_.integer_of(value));
  }

  Value cast(const Type& type, const Value& value, std::string_view space) {
    if (space.empty()) return convert(type, value);
    if (type.kind != Kind::kPointer) refuse("only a pointer can be {}", space);
    return Value::of_integer(
        type, in_.generic_of(space == "shared" ? exec::Space::kShared : exec::Space::kLocal,
                             in_.integer_of(value)));
  }

  s128 wide(const Type& type, const Value& value) {
    const u64 bits = in_.integer_of(convert(type, value));
    return type.kind == Kind::kSigned ? s128{static_cast<s64>(bits)} : s128{bits};
  }

  Value unary(char sign, const Value& value) {
    const Type& type = *value.type;
    switch (sign) {
      case '!':
        return truth(!in_.is_true(value));
      case '*':
        // A bare address stands for an int, as in gdb.
        return type.is_integer() ? Value::at(builtin("int"), in_.integer_of(value))
                                 : element(value, 0);
      case '&':
        if (!value.address) refuse("that value is not in memory, so it has no address");
        return Value::of_integer(type.pointer(), *value.address);
      case '+':
        return convert(common_type(type, type), value);
      default:
        return arithmetic(sign == '-' ? "*" : "^", value, Value::of_integer(builtin("int"), -1));
    }
  }

  Value element(const Value& whole, u64 index) {
    const Type& type = *whole.type;
    if (!is_address(type)) refuse("{} is neither a pointer nor an array", type.text());
    if (type.element->kind == Kind::kVoid) refuse("a void * needs a cast, such as (float *)");
    const u64 offset = index * type.element->bytes;
    return type.kind == Kind::kArray ? part_of(whole, *type.element, offset)
                                     : Value::at(*type.element, in_.integer_of(whole) + offset);
  }

  std::optional<Value> find_member(const Value& record, const std::string& name) {
    for (const Type::Member& each : record.type->members) {
      if (each.name == name) return in_.referent_of(in_.member_of(record, each));
    }
    for (const Type::Member& each : record.type->members) {
      if (!each.name.empty()) continue;
      if (std::optional<Value> found = find_member(in_.member_of(record, each), name)) return found;
    }
    return std::nullopt;
  }

  Value member(const Value& value, const std::string& name) {
    const Value record = value.type->kind == Kind::kPointer ? element(value, 0) : value;
    const std::optional<Value> found = find_member(record, name);
    if (!found) refuse("{} has no member '{}'", record.type->text(), name);
    return *found;
  }

  Value binary(const std::string& sign, const Value& left, const Expression& unevaluated) {
    if (sign == "&&") return truth(in_.is_true(left) && in_.is_true((*this)(unevaluated)));
    if (sign == "||") return truth(in_.is_true(left) || in_.is_true((*this)(unevaluated)));
    const Value right = (*this)(unevaluated);
    if (sign == "=") return assign(left, right);
    if (sign != "[" && sign != "@") return arithmetic(sign, left, right);
    if (!right.type->is_integer()) refuse("an index or a count must be an integer");
    const u64 number = in_.integer_of(right);
    if (sign == "[") return element(left, number);
    constexpr u64 kMostElements = 1 << 20;
    if (!left.address) refuse("what stands before @ must be in memory");
    if (number - 1 >= kMostElements) refuse("@ takes from 1 to {} elements", kMostElements);
    return Value::at(left.type->array(number), *left.address);
  }

  Value assign(const Value& target, const Value& source) {
    Value value = convert(*target.type, source);
    if (!target.address && !target.store) refuse("what stands before = cannot be changed");
    target.address ? in_.write(*target.address, value.bytes) : target.store(value.bytes);
    return value;
  }

  Value arithmetic(std::string_view sign, const Value& a, const Value& b) {
    if (sign == "+" && is_address(*b.type) && a.type->is_integer()) return arithmetic(sign, b, a);
    if ((sign == "+" || sign == "-") && is_address(*a.type)) return move_pointer(sign[0], a, b);
    const Type& type = common_type(*a.type, sign == "<<" || sign == ">>" ? *a.type : *b.type);
    if (type.is_real())
      return real_result(sign, type, in_.real_of(convert(type, a)), in_.real_of(convert(type, b)));
    return integer_result(sign, type, wide(type, a), wide(type, b));
  }

  Value move_pointer(char sign, const Value& pointer, const Value& other) {
    const Type& pointee = *pointer.type->element;
    const auto size = static_cast<s64>(std::max<u64>(pointee.bytes, 1));
    const u64 a = in_.integer_of(pointer);
    const u64 b = in_.integer_of(other);
    if (sign == '-' && is_address(*other.type))
      return Value::of_integer(builtin("long"), static_cast<s64>(a - b) / size);
    if (!other.type->is_integer()) refuse("only an integer can move a pointer");
    return Value::of_integer(pointee.pointer(), sign == '+' ? a + b * size : a - b * size);
  }

  Environment& in_;
};

}  // namespace

Value Expression::evaluate(Environment& environment) const { return Evaluator(environment)(*this); }

const Type& Expression::type(Environment& environment) const {
  if (kind == Kind::kType)
    return operands.empty() ? environment.find_type(text) : operands[0].type(environment).pointer();
  if (assigns()) refuse("this would change a value");
  return *evaluate(environment).type;
}

bool Expression::assigns() const {
  return (kind == Kind::kBinary && text == "=") ||
         std::ranges::any_of(operands, &Expression::assigns);
}

}  // namespace warpsim::debugger
